"""Checks the answer to a query from many sources. It shares no code with any engine."""

import heapq
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from eegraph_tune.algorithms import answers, ppr
from eegraph_tune.algorithms.answers import Answer, Reached
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.pr import is_weighted, out_weights, steps
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays
from eegraph_tune.support.jit import cached_jit

_KEPT_REFERENCES = 4
_REFERENCE_SLACK = 0.01


class AnswerCheck:
    """Says what is wrong with an answer, or None. It keeps a few references for the next time."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._query = problem, Query.of(problem)
        self._references: dict[int, np.ndarray] = {}
        self._rows = frozen_rows(problem.graph, problem.uses_weights)

    def __call__(self, kept: Any) -> str | None:
        """Checks the first search of the first answer and the last of the last."""
        first, last = answers.searches_in(kept[0])[0], answers.searches_in(kept[-1])[-1]
        if (first, last) != (0, self._query.searches - 1):
            return f"it answers sources {first} to {last} of {self._query.searches}"
        parallel.each(self._reference, sorted({first, last}))
        return self.fault(kept[0], [first]) or self.fault(kept[-1], [last])

    def fault(self, answer: Answer, searches: Iterable[int]) -> str | None:
        for search in searches:
            if fault := self._fault(answer, search):
                source = self._problem.graph.ids.label(int(self._query.sources[search]))
                return fault if self._query.nearest else f"from {source}, {fault}"
        return None

    def _fault(self, answer: Answer, search: int) -> str | None:
        query, true = self._query, self._reference(search)
        wanted = np.arange(len(true)) if query.targets is None else query.targets
        if isinstance(answer, answers.Totals):
            found = [column.item(search - answer.first) for column in answer[1:]]
            right = [column.item() for column in answers.summed(query, 0, true[wanted])[1:]]
            real = query.total_type.kind == "f"
            close = np.allclose(found, right, rtol=1e-9, atol=0) if real else found == right
            return None if close else f"the summary is {found}, not {right}"
        (rows,) = answers.rows_of(query, answer, search)
        values = np.full_like(true, query.unreached)
        values[rows.vertices] = rows.values
        if isinstance(self._problem.algorithm, ppr.PersonalisedPageRank):
            return self._rank_fault(values, true, wanted)
        if len(wrong := wanted[values[wanted] != true[wanted]]):
            label = self._problem.graph.ids.label(int(wrong[0]))
            return f"vertex {label} has the value {values[wrong[0]]}, not {true[wrong[0]]}"
        if query.needs_tree:
            return self._tree_fault(next(answers.tree_rows(query, answer, search)), rows, true)
        return None

    def _rank_fault(self, ranks: np.ndarray, true: np.ndarray, wanted: np.ndarray) -> str | None:
        """Local pushing may fall short by its own bound, and other methods by the tolerance."""
        tolerance, pushed = self._problem.parameter("tolerance"), self._query.epsilon is not None
        tolerance *= 2 * _REFERENCE_SLACK if pushed else 1 + _REFERENCE_SLACK
        least_ranks = true - self._most_unspread(true) if pushed else true
        if top := self._query.top:
            wanted = np.flatnonzero(ranks)
            least = ranks[wanted].min() if len(wanted) == top else 0
            if np.delete(least_ranks, wanted).max(initial=0) > least + tolerance:
                return f"a vertex is missing from the top {top}"
        distance = np.abs(ranks - ranks.clip(least_ranks, true))[wanted].sum()
        return None if distance <= tolerance else f"the ranks are {distance:.3g} from the true ones"

    def _most_unspread(self, true: np.ndarray) -> np.ndarray:
        """The rank that each vertex would gain if the most that pushing may leave were spread.

        That is a PageRank which jumps by what is left. What it takes to sinks goes to the source.
        """
        problem, graph = self._problem, self._problem.graph
        damping, degrees = problem.parameter("damping"), graph.degrees()
        left = np.minimum(self._query.epsilon * np.maximum(degrees, 1.0), true / (1 - damping))
        spread = self._ranks(left / left.sum())
        in_sinks = spread[(out_weights(graph) if is_weighted(problem) else degrees) == 0].sum()
        return left.sum() * (spread + min(1, in_sinks * damping / (1 - damping)) * true)

    def _ranks(self, jumps: np.ndarray) -> np.ndarray:
        return deque(steps(ppr.as_pagerank(self._problem, jumps), _REFERENCE_SLACK), 1)[0]

    def _tree_fault(self, tree: Reached, asked: Reached, true: np.ndarray) -> str | None:
        graph, query = self._problem.graph, self._query
        parents = np.full(graph.vertices, NO_VERTEX, np.uint32)
        assert tree.parents is not None
        parents[tree.vertices] = tree.parents
        ends = asked.vertices, query.sources[asked.places]
        row = _first_without_path(self._rows, true, query.widest, parents, ends)
        return None if row < 0 else f"the path to {graph.ids.label(ends[0][row])} is not a best one"

    def _reference(self, search: int) -> np.ndarray:
        if (found := self._references.get(search)) is None:
            if len(self._references) >= _KEPT_REFERENCES:
                self._references.clear()
            found = self._references[search] = self._solve(search)
        return found

    def _solve(self, search: int) -> np.ndarray:
        problem, query, graph = self._problem, self._query, self._problem.graph
        if isinstance(problem.algorithm, ppr.PersonalisedPageRank):
            return self._ranks(np.bincount(query.starts_of(search), [1.0], graph.vertices))
        starts = query.starts_of(search)
        values = np.full(graph.vertices, query.unreached)
        values[starts] = query.start
        if problem.algorithm.levelled:
            _count_hops(self._rows, values, starts, query.worst)
        else:
            _settle(self._rows, values, starts, query.worst, query.widest)
        return values


@cached_jit
def _count_hops(rows: Arrays, hops: np.ndarray, starts: np.ndarray, most: Any) -> None:
    queue, head, tail = np.empty(len(hops), np.uint32), 0, len(starts)
    queue[:tail] = starts
    while head < tail and hops[queue[head]] < most:
        vertex, head = queue[head], head + 1
        for other in rows.targets[rows.offsets[vertex] : rows.offsets[vertex + 1]]:
            if hops[other] > hops[vertex] + 1:
                hops[other], queue[tail], tail = hops[vertex] + 1, other, tail + 1


@cached_jit
def _offer(values: np.ndarray, vertex: int, weights: Any, arc: int, widest: bool) -> Any:
    kind = values.dtype.type
    weight = kind(weights[arc]) if len(weights) else kind(1)
    return kind(min(values[vertex], weight) if widest else values[vertex] + weight)


@cached_jit
def _settle(rows: Arrays, values: np.ndarray, starts: np.ndarray, worst: Any, widest: bool) -> None:
    """The heap only orders the work: a vertex is expanded whenever its value has improved."""
    offsets, targets, weights = rows
    sign, waiting = -1.0 if widest else 1.0, np.zeros(len(values), np.bool_)
    heap = [(0.0, np.int64(start)) for start in starts]
    waiting[starts] = True
    while heap:
        _, vertex = heapq.heappop(heap)
        if not waiting[vertex]:
            continue
        waiting[vertex] = False
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            offer, other = _offer(values, vertex, weights, arc, widest), np.int64(targets[arc])
            known = values[other]
            if (worst <= offer > known) if widest else (worst >= offer < known):
                values[other], waiting[other] = offer, True
                heapq.heappush(heap, (sign * float(offer), other))


@cached_jit
def _first_without_path(
    rows: Arrays, values: np.ndarray, widest: bool, parents: np.ndarray, ends: tuple
) -> int:
    """The first row of `ends` whose parents do not lead to its source by attaining arcs, or -1."""
    (offsets, targets, weights), (vertices, sources) = rows, ends
    roots, trail = np.full(len(values), -1), np.empty(len(values), np.int64)
    roots[sources] = sources
    for row in range(len(vertices)):
        vertex, steps = np.int64(vertices[row]), 0
        while roots[vertex] < 0:
            parent, attained = np.int64(parents[vertex]), False
            if parent == NO_VERTEX or steps == len(values):
                return row
            begin, end = np.int64(offsets[parent]), np.int64(offsets[parent + 1])
            for arc in range(begin + np.searchsorted(targets[begin:end], vertex), end):
                if targets[arc] != vertex:
                    break
                attained |= _offer(values, parent, weights, arc, widest) == values[vertex]
            if not attained:
                return row
            trail[steps], steps, vertex = vertex, steps + 1, parent
        roots[trail[:steps]] = roots[vertex]
        if roots[vertex] != sources[row]:
            return row
    return -1
