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
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays, Graph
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
        graph, rows = problem.graph, frozen_rows(problem.graph, self.uses_weights)
        fault = partial(_fault_in_parallel, rows, source, self.widest)
        return certifying(graph, self.value_type(graph), fault)


def _fault_in_parallel(rows: Arrays, source: Any, widest: bool, values: np.ndarray) -> int:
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
        fault = over_rows(rows, _walk, values, marks, (widest, mode, longest))
        if fault >= 0 or marks.all():
            return fault
        if _PROVEN not in marks:
            return int(marks.argmin())
        mode, longest = _FOLLOW, min(longest * _WALK_GROWTH, len(values))


def first_fault(rows: Arrays, values: np.ndarray, source: int, unreached: Any) -> int:
    """A vertex whose value is too bad or too good, or -1, by one walk. Weights may be negative."""
    marks, count = _first_marks(values, source, unreached), len(values)
    fault = _walk(rows, values, marks, (False, _FOLLOW_AND_CHECK, count), 0, count)
    return fault if fault >= 0 or marks.all() else int(marks.argmin())


def _first_marks(values: np.ndarray, source: Any, unreached: Any) -> np.ndarray:
    """An unreached vertex needs no proof, and its arcs offer nothing."""
    marks = (values == unreached) * np.uint8(_WALKED)
    marks[source] = _PROVEN
    return marks


@cached_jit
def _walk(
    rows: Arrays, values: np.ndarray, marks: np.ndarray, manner: tuple, first: int, last: int
) -> int:
    """Walks over up to `longest` vertices from each start, and marks those that it proves.

    Returns a vertex that an arc improves on, or -1. Threads that race only read a row twice.
    """
    (offsets, targets, weights), (widest, mode, longest) = rows, manner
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
                weight = kind(weights[arc]) if len(weights) else kind(1)
                offer, known = min(own, weight) if widest else own + weight, values[target]
                if offer > known if widest else offer < known:
                    return int(target)
                vouches = proven | (known < own if widest else known > own)
                if offer == known and vouches & (marks[target] == _UNPROVEN):
                    marks[target] = _PROVEN
                    if tail < longest:
                        queue[tail], tail = target, tail + 1
    return -1
