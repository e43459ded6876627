"""Personalised PageRank: by power iteration, with an entry for each source in a vertex's row, or by
local pushing, whose cost follows what it touches.

In pushing, a vertex's rank is 1 - damping times all that it has received. It waits in a queue while
what it has not passed on is over epsilon times its arcs. A sink passes it back to the source.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, Listed, best_of
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.pr import is_weighted, out_weights
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.cpu.atomics import AHEAD, prefetch
from eegraph_tune.engines.cpu.many.base import Searcher
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.support.jit import cached_jit

_CALL_ARCS = 1 << 22
"""Arcs after which a call returns, so that the deadline is looked at."""
_RECEIVED, _SENT = 0, 1


class Ranks(Searcher):
    def __init__(self, problem: Problem, batch: int) -> None:
        graph, self._batch = problem.graph, batch
        self._outflow = out_weights(graph) if is_weighted(problem) else graph.degrees() * 1.0
        self._damping = float(problem.parameter("damping"))
        self._walk = *frozen_rows(graph, problem.uses_weights), self._outflow, self._damping
        self._enough = problem.parameter("tolerance") * (1 - self._damping)

    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        for first in span[:: self._batch]:
            sources = np.array(query.sources[first : min(span.stop, first + self._batch)])
            ranks, later = np.zeros((2, len(self._outflow), len(sources)))
            ranks[sources, np.arange(len(sources))] = 1
            change, steps = np.inf, 0
            while not change * self._damping <= self._enough:
                deadline.left()
                change = _step(self._walk, sources, ranks, later)
                ranks, later, steps = later, ranks, steps + 1
            self.rounds = max(self.rounds, steps)
            if query.top:
                yield from (best_of(at, own, query.top) for at, own in enumerate(ranks.T, first))
            else:
                yield Dense(first, (ranks if query.targets is None else ranks[query.targets]).T)


@cached_jit
def _step(walk: tuple, sources: np.ndarray, ranks: np.ndarray, later: np.ndarray) -> float:
    """Returns the largest L1 change of any source's ranks."""
    (offsets, targets, weights, outflow, damping), slots = walk, len(sources)
    shares, in_sinks, change = np.empty(slots), np.zeros(slots), np.zeros(slots)
    later[:] = 0
    for vertex in range(len(ranks)):
        held = 0.0
        for slot in range(slots):
            held += ranks[vertex, slot]
            if outflow[vertex]:
                shares[slot] = damping * ranks[vertex, slot] / outflow[vertex]
            else:
                in_sinks[slot] += ranks[vertex, slot]
        if held and outflow[vertex]:
            for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
                other, weight = targets[arc], np.float64(weights[arc]) if len(weights) else 1.0
                for slot in range(slots):
                    later[other, slot] += shares[slot] * weight
    for slot in range(slots):
        later[sources[slot], slot] += 1 - damping + damping * in_sinks[slot]
    for vertex in range(len(ranks)):
        for slot in range(slots):
            change[slot] += abs(later[vertex, slot] - ranks[vertex, slot])
    return change.max()


class Pushes(Searcher):
    def __init__(self, problem: Problem, batch: int) -> None:
        graph, damping = problem.graph, float(problem.parameter("damping"))
        totals = out_weights(graph) if is_weighted(problem) else np.zeros(0)
        self._walk = *frozen_rows(graph, problem.uses_weights), totals, damping
        self._cells = np.zeros((graph.vertices, 2))
        self._touched, self._queue = np.empty((2, graph.vertices), np.uint32)

    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        for place in span:
            vertices, ranks = self._push(query.sources.item(place), query.epsilon, deadline)
            if query.top:
                yield best_of(place, ranks, query.top, vertices)
                continue
            kept = ranks > 0 if query.targets is None else np.isin(vertices, query.targets)
            yield Listed(place, np.array([kept.sum()]), vertices[kept], ranks[kept])

    def _push(self, source: int, epsilon: Any, deadline: Deadline) -> tuple[np.ndarray, np.ndarray]:
        state = self._cells, self._touched, self._queue
        self._cells[source, _RECEIVED], self._touched[0], self._queue[0] = 1, source, source
        touched, head, tail = 1, 0, 1
        try:
            while head < tail:
                deadline.left()
                touched, head, tail = _push(self._walk, state, epsilon, touched, head, tail)
        finally:
            ranks = _taken(self._cells, self._touched[:touched], 1 - self._walk[-1])
        self.rounds = max(self.rounds, tail)
        return self._touched[:touched], ranks


@cached_jit
def _push(
    walk: tuple, state: tuple, epsilon: float, count: int, head: int, tail: int
) -> tuple[int, int, int]:
    """The queue is a ring, which holds a vertex at most once. `touched[0]` is the source."""
    (offsets, targets, weights, totals, damping), (cells, touched, queue), arcs = walk, state, 0
    while head < tail and arcs < _CALL_ARCS:
        vertex, head = queue[head % len(queue)], head + 1
        amount = damping * (cells[vertex, _RECEIVED] - cells[vertex, _SENT])
        cells[vertex, _SENT] = cells[vertex, _RECEIVED]
        begin, end = np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])
        outflow = totals[vertex] if len(weights) else float(end - begin)
        each, arcs = amount / (outflow or 1.0), arcs + 1 + (end - begin).item()
        if head + AHEAD < tail:
            prefetch(targets, offsets[queue[(head + AHEAD) % len(queue)]])
        for arc in range(begin, end if outflow else begin + 1):
            other, share = targets[arc] if outflow else touched[0], each
            if len(weights) and outflow:
                share *= weights[arc]
            before = cells[other, _RECEIVED]
            cells[other, _RECEIVED] = after = before + share
            if not before and after:
                touched[count], count = other, count + 1
            most = epsilon * max(1, np.int64(offsets[other + 1] - offsets[other]).item())
            if before - cells[other, _SENT] <= most < after - cells[other, _SENT]:
                queue[tail % len(queue)], tail = other, tail + 1
    return count, head, tail


@cached_jit
def _taken(cells: np.ndarray, vertices: np.ndarray, share: float) -> np.ndarray:
    """The ranks of these vertices, whose cells are cleared."""
    ranks = np.empty(len(vertices))
    for place, vertex in enumerate(vertices):
        ranks[place] = share * cells[vertex, _RECEIVED]
        cells[vertex, _RECEIVED] = cells[vertex, _SENT] = 0
    return ranks
