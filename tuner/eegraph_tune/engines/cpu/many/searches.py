"""A search for each source, whose cost follows what it reaches: by levels, or Dijkstra's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Listed, Totals, joined_total
from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.engines.cpu.many.base import Searcher, arrays_of
from eegraph_tune.engines.cpu.many.heap import Heap, beats, drop_best, inlined, offer_to
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.support.jit import cached_jit

_CALL_WORK = 1 << 18
"""Vertices and arcs after which a call hands its rows over, and the deadline is looked at."""


class Terms(NamedTuple):
    """What the compiled code needs of a query."""

    start: Any
    unreached: Any
    worst: Any
    endless: Any
    widest: bool
    goals: int
    tree: bool
    summary: bool

    @staticmethod
    def of(query: Query) -> "Terms":
        values = query.start, query.unreached, query.worst, infinity(query.value_type)
        goals = 0 if query.targets is None else len(query.targets)
        return Terms(*values, query.widest, goals, query.needs_tree, query.only_totals)


class Scratch(NamedTuple):
    """Between two searches every value is unreached, and the heap is empty."""

    values: np.ndarray
    settled: np.ndarray
    heap: Heap
    parents: np.ndarray
    hops: np.ndarray
    is_goal: np.ndarray

    @staticmethod
    def empty(query: Query, count: int) -> "Scratch":
        values, heap = np.full(count, query.unreached), Heap.empty(count, query.value_type)
        settled, parents, hops = np.empty((3, count), np.uint32)
        return Scratch(values, settled, heap, parents, hops, np.zeros(count, bool))


class Apart(Searcher):
    def __init__(self, problem: Problem, batch: int) -> None:
        self._arrays, query, count = arrays_of(problem), Query.of(problem), problem.graph.vertices
        self._scratch = Scratch.empty(query, count)
        rows = count + _CALL_WORK
        self._out = np.empty(rows, np.uint32), np.empty(rows, query.value_type)
        self._out_parents = np.empty(rows, np.uint32)

    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        first, goals = span.start, np.zeros(0, int) if query.targets is None else query.targets
        starts = query.sources[None] if query.nearest else query.sources[:, None]
        while first < span.stop:
            deadline.left()
            waiting = np.array(starts[first : min(span.stop, first + _CALL_WORK)], order="C")
            counts, carries = np.zeros((2, len(waiting)), np.int64)
            total = np.zeros(len(waiting), query.total_type)
            largest = np.zeros(len(waiting), query.value_type)
            self._scratch.is_goal[goals] = True
            try:
                done, rows, rounds = _search_many(
                    *(*self._arrays, waiting, Terms.of(query), self._scratch),
                    *(*self._out, self._out_parents, counts, total, carries, largest),
                )
            finally:
                self._scratch.is_goal[goals] = False
            self.rounds = max(self.rounds, rounds)
            if query.only_totals:
                sums = joined_total(total[:done], carries[:done] << 32)
                yield Totals(first, counts[:done].astype(np.uint64), sums, largest[:done])
            else:
                vertices, values = (array[:rows].copy() for array in self._out)
                parents = self._out_parents[:rows].copy() if query.needs_tree else None
                yield Listed(first, counts[:done].copy(), vertices, values, parents)
            first += done


@cached_jit
def _search_many(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: Any,
    starts: np.ndarray,
    terms: Terms,
    scratch: Scratch,
    vertices: np.ndarray,
    values: np.ndarray,
    parents: np.ndarray,
    counts: np.ndarray,
    total: np.ndarray,
    carries: np.ndarray,
    largest: np.ndarray,
) -> tuple[int, int, int]:
    """Returns how many searches it did, their rows, and the most rounds that one took."""
    known, settled = scratch.values, scratch.settled
    done = rows = work = most_rounds = 0
    while done < len(starts) and work < _CALL_WORK:
        if weights is None and not terms.widest:
            count, arcs, rounds = _by_levels(offsets, targets, starts[done], terms, scratch)
        else:
            count, arcs = _by_heap(offsets, targets, weights, starts[done], terms, scratch)
            rounds = count
        if terms.tree:
            grow_tree(offsets, targets, weights, starts[done], terms, scratch)
        in_order = count > len(known) // 16  # a scan then costs less than a sort would
        for index in range(len(known) if in_order else count):
            vertex = np.uint32(index) if in_order else settled[index]
            value, known[vertex] = known[vertex], terms.unreached
            unwanted = terms.goals and not terms.tree and not scratch.is_goal[vertex]
            if value == terms.unreached or unwanted:
                continue
            counts[done] += 1
            if not terms.summary:
                vertices[rows], values[rows] = vertex, value
                if terms.tree:
                    parents[rows] = scratch.parents[vertex]
                rows += 1
            elif value != terms.endless:
                total[done] += value
                carries[done] += total[done] < value  # an integer total has wrapped round
                largest[done] = max(largest[done], value)
        done, work, most_rounds = done + 1, work + count + arcs, max(most_rounds, rounds)
    return done, rows, most_rounds


@cached_jit
def _by_levels(
    offsets: np.ndarray, targets: np.ndarray, starts: np.ndarray, terms: Terms, scratch: Scratch
) -> tuple[int, int, int]:
    values, queue, unreached = scratch.values, scratch.settled, terms.unreached
    tail = head = arcs = level = goals = 0
    for start in starts:
        values[start], queue[tail], tail = 0, start, tail + 1
    while head < tail and level < terms.worst:
        if terms.goals:
            goals += scratch.is_goal[queue[head:tail]].sum()
            if goals == terms.goals:
                break
        level, end = level + 1, tail
        for vertex in queue[head:end]:
            arcs += np.int64(offsets[vertex + 1] - offsets[vertex]).item()
            for other in targets[offsets[vertex] : offsets[vertex + 1]]:
                if values[other] == unreached:
                    values[other], queue[tail], tail = level, other, tail + 1
        head = end
    return tail, arcs, level


@cached_jit
def _by_heap(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: Any,
    starts: np.ndarray,
    terms: Terms,
    scratch: Scratch,
) -> tuple[int, int]:
    """Once the goals are settled it goes on through their ties, which a tree may pass."""
    values, heap, widest = scratch.values, scratch.heap, terms.widest
    size = count = arcs = goals = 0
    worst, kind = terms.worst, values.dtype.type
    for start in starts:
        values[start], size = terms.start, offer_to(heap, size, start, terms.start, widest)
    while size and not beats(worst, heap.values[0], widest):
        vertex = heap.vertices[0]
        size, scratch.settled[count], count = drop_best(heap, size, widest), vertex, count + 1
        if terms.goals and scratch.is_goal[vertex]:
            goals += 1
            if goals == terms.goals:
                worst = values[vertex]
                if not terms.tree:
                    break
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            weight = kind(1) if weights is None else kind(weights[arc])
            offer = kind(min(values[vertex], weight) if widest else values[vertex] + weight)
            other, arcs = targets[arc], arcs + 1
            if beats(offer, values[other], widest) and not beats(worst, offer, widest):
                values[other], size = offer, offer_to(heap, size, other, offer, widest)
    wipe(scratch, 0, size, terms.unreached)
    return count, arcs


@inlined
def wipe(scratch: Scratch, settled: int, waiting: int, unreached: Any) -> None:
    """Forget so many settled vertices, and so many that wait in the heap."""
    for vertex in scratch.settled[:settled]:
        scratch.values[vertex] = unreached
    for vertex in scratch.heap.vertices[:waiting]:
        scratch.values[vertex], scratch.heap.places[vertex] = unreached, NO_VERTEX


@cached_jit
def grow_tree(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: Any,
    starts: np.ndarray,
    terms: Terms,
    scratch: Scratch,
) -> None:
    """The tree of `schedules/tree.py`, at a cost that follows what was reached.

    It borrows the arrays of the empty heap.
    """
    values, parents, (queue, _, levels) = scratch.values, scratch.parents, scratch.heap
    head = tail = 0
    kind = values.dtype.type
    for start in starts:
        levels[start], parents[start], queue[tail], tail = 0, NO_VERTEX, start, tail + 1
    while head < tail:
        vertex, head = queue[head], head + 1
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            weight = kind(1) if weights is None else kind(weights[arc])
            offer = kind(min(values[vertex], weight) if terms.widest else values[vertex] + weight)
            other = targets[arc]
            if offer != values[other] or offer == terms.unreached:
                continue
            if levels[other] == NO_VERTEX:
                levels[other], parents[other] = levels[vertex] + 1, vertex
                queue[tail], tail = other, tail + 1
            elif levels[other] > levels[vertex]:
                parents[other] = min(parents[other], vertex)
    for vertex in queue[:tail]:
        levels[vertex] = NO_VERTEX
