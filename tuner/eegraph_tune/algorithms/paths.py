"""What BFS, SSSP and SSWP share: a best path from a source, checked by certificate.

The values are right exactly when no arc improves on them and every reached vertex can be walked
to from the source along arcs that attain them. One traversal checks both, or on a large graph
with positive integer weights one parallel pass over the arcs.
"""

from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier, infinity
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.jit import cached_jit

_SPAN_ARCS = 1 << 23


class PathAlgorithm(Algorithm):
    takes_source = True
    widest = False
    """Paths are judged by their lightest arc, and larger is better; else by their length."""

    def refusal(self, graph: Graph) -> str | None:
        if self.uses_weights and (low := graph.weight_range.low) < 0:
            return f"{self.title} needs weights of 0 or more, and this graph has {low}"
        return None

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph, value_type = problem.graph, self.value_type(problem.graph)
        weights = graph.weights if self.uses_weights else None
        zero, inf = value_type.type(0), infinity(value_type)
        start, unreached = (inf, zero) if self.widest else (zero, inf)
        positive = weights is None or (weights.dtype.kind != "f" and graph.weight_range.low > 0)
        rising, spans = positive and not self.widest, parallel.spans(graph.edges, _SPAN_ARCS)
        proven: list[np.ndarray] = []

        def verify(values: np.ndarray) -> str | None:
            if values.shape != (graph.vertices,) or values.dtype != value_type:
                return f"the result is not {graph.vertices} values of type {value_type}"
            if proven and np.array_equal(values, proven[0]):
                return None
            vertex = source
            if values[source] == start and rising and len(spans) > 1:
                vertex = _fault_in_parallel(graph, weights, values, source, spans)
            elif values[source] == start:
                vertex = first_fault(
                    graph.offsets, graph.targets, weights, values, source, unreached, self.widest
                )
            if vertex is not None and vertex >= 0:
                return f"vertex {graph.ids.label(vertex)} has the wrong value {values[vertex]}"
            proven[:] = [values.copy()]
            return None

        return verify


def _fault_in_parallel(
    graph: Graph, weights: np.ndarray | None, values: np.ndarray, source: Any, spans: list[slice]
) -> int:
    """Where values rise along every arc, attaining arcs form no cycle, so one a vertex suffices."""
    unreached = infinity(values.dtype)
    attained = values == unreached
    arrays = graph.offsets, graph.targets, weights, values, attained
    faults = parallel.each(lambda at: _improved(*arrays, unreached, at.start, at.stop), spans)
    attained[source] = True
    return max(*faults, -1 if attained.all() else int(attained.argmin()))


@cached_jit
def _improved(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    values: np.ndarray,
    attained: np.ndarray,
    unreached: float,
    first: int,
    last: int,
) -> int:
    """A vertex whose value one of these arcs improves on, or -1. Marks those that they attain."""
    kind = values.dtype.type
    vertex = np.searchsorted(offsets, offsets.dtype.type(first), side="right") - 1
    for arc in range(first, last):
        while np.int64(offsets[vertex + 1]) <= arc:
            vertex += 1
        own, target = values[vertex], targets[arc]
        weight, known = kind(1) if weights is None else kind(weights[arc]), values[target]
        if own != unreached and own < known:  # a difference cannot overflow, as a sum might
            if kind(known - own) > weight or known == unreached:
                return int(target)
            if kind(known - own) == weight and not attained[target]:
                attained[target] = True
    return -1


@cached_jit
def first_fault(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    values: np.ndarray,
    source: int,
    unreached: float,
    widest: bool,
) -> int:
    """A vertex whose value is too bad or too good, or -1."""
    walked = np.zeros(len(values), np.bool_)
    queue = np.empty(len(values), np.uint32)
    walked[source], queue[0], head, tail = True, source, 0, 1
    while head < tail:
        vertex = queue[head]
        head += 1
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            weight = values.dtype.type(1) if weights is None else values.dtype.type(weights[arc])
            offer = min(values[vertex], weight) if widest else values[vertex] + weight
            target = targets[arc]
            if offer == values[target]:
                if not walked[target]:
                    walked[target], queue[tail] = True, target
                    tail += 1
            elif (offer > values[target]) == widest:
                return int(target)
    for index in range(len(values)):
        if not walked[index] and values[index] != unreached:
            return index
    return -1
