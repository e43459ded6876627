"""What BFS, SSSP and SSWP share: a best path from a source, checked by certificate.

The values are right exactly when no arc improves on them and every reached vertex can be walked
to from the source along arcs that attain them. Values only worsen along such arcs, so a cycle of
them keeps one value. An attaining arc from a better vertex therefore proves its target with no
walk, and one parallel pass finds those. Only vertices that inherit an equal value are walked to.
"""

from functools import partial
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier, infinity
from eegraph_tune.algorithms.row_passes import certifying, over_rows
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.jit import cached_jit

_UNPROVEN, _PROVEN, _WALKED = range(3)
_SWEEP, _FOLLOW, _FOLLOW_AND_CHECK = range(3)
"""A sweep reads and checks every reached row. The others read only the rows of proven vertices."""
_WALK_GROWTH = 8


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
        fault = partial(_fault_in_parallel, graph, weights, source, self.widest)
        return certifying(graph, value_type, fault)


def _fault_in_parallel(
    graph: Graph, weights: np.ndarray | None, source: Any, widest: bool, values: np.ndarray
) -> int:
    """A vertex whose value is too bad or too good, or -1. No weight may be negative.

    Walks start short, so that their ends spread among the threads, and grow, so that a long
    chain takes few passes.
    """
    zero, inf = values.dtype.type(0), infinity(values.dtype)
    start, unreached = (inf, zero) if widest else (zero, inf)
    if values[source] != start:
        return source
    marks, mode, longest = _first_marks(values, source, unreached), _SWEEP, 1
    while True:
        fault = over_rows(graph, _walk, weights, values, widest, marks, mode, longest)
        if fault >= 0 or marks.all():
            return fault
        if _PROVEN not in marks:
            return int(marks.argmin())
        mode, longest = _FOLLOW, min(longest * _WALK_GROWTH, graph.vertices)


def first_fault(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    values: np.ndarray,
    source: int,
    unreached: Any,
    widest: bool,
) -> int:
    """A vertex whose value is too bad or too good, or -1, by one walk. Weights may be negative."""
    marks, count = _first_marks(values, source, unreached), len(values)
    fault = _walk(
        offsets, targets, weights, values, widest, marks, _FOLLOW_AND_CHECK, count, 0, count
    )
    return fault if fault >= 0 or marks.all() else int(marks.argmin())


def _first_marks(values: np.ndarray, source: Any, unreached: Any) -> np.ndarray:
    """An unreached vertex needs no proof, and its arcs offer nothing."""
    marks = (values == unreached) * np.uint8(_WALKED)
    marks[source] = _PROVEN
    return marks


@cached_jit
def _walk(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    values: np.ndarray,
    widest: bool,
    marks: np.ndarray,
    mode: int,
    longest: int,
    first: int,
    last: int,
) -> int:
    """Walks over up to `longest` vertices from each start, and marks those that it proves.

    Returns a vertex that an arc improves on, or -1. Threads that race only read a row twice.
    """
    kind, queue = values.dtype.type, np.empty(longest, np.uint32)
    for start in range(first, last):
        if marks[start] == _WALKED or (marks[start] == _UNPROVEN and mode != _SWEEP):
            continue
        queue[0], head, tail = start, 0, 1
        while head < tail:
            vertex, head = queue[head], head + 1
            own, proven = values[vertex], marks[vertex] != _UNPROVEN
            if proven:
                marks[vertex] = _WALKED
            for arc in range(offsets[vertex], offsets[vertex + np.uint32(1)]):
                target = targets[arc]
                if mode == _FOLLOW and marks[target] != _UNPROVEN:
                    continue
                weight = kind(1) if weights is None else kind(weights[arc])
                offer, known = min(own, weight) if widest else own + weight, values[target]
                if offer > known if widest else offer < known:
                    return int(target)
                vouches = proven | (known < own if widest else known > own)
                if vouches & (offer == known) & (marks[target] == _UNPROVEN):
                    marks[target] = _PROVEN
                    if tail < longest:
                        queue[tail], tail = target, tail + 1
    return -1
