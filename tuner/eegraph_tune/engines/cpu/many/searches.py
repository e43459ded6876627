"""A search for each source, whose cost follows what it reaches: by levels, or Dijkstra's."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Listed, Totals, joined_total
from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.engines.cpu.many.base import Searcher, arrays_of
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
    """Between two searches every value is unreached, and every level and place is NO_VERTEX."""

    values: np.ndarray
    settled: np.ndarray
    heap: np.ndarray
    places: np.ndarray
    parents: np.ndarray
    is_goal: np.ndarray


class Apart(Searcher):
    bytes_a_vertex = 41

    def __init__(self, problem: Problem, batch: int) -> None:
        self._arrays, query, count = arrays_of(problem), Query.of(problem), problem.graph.vertices
        self._scratch = _scratch(np.full(count, query.unreached))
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


def tree_of(problem: Problem, query: Query, values: np.ndarray) -> np.ndarray:
    """Each vertex's predecessor, given the values of a search from all the query's sources."""
    scratch, arrays = _scratch(values), arrays_of(problem)
    scratch.parents.fill(NO_VERTEX)
    _grow_tree(*arrays, np.array(query.sources), Terms.of(query), scratch)
    return scratch.parents


def _scratch(values: np.ndarray) -> Scratch:
    settled, heap, parents = (np.empty(len(values), np.uint32) for _ in range(3))
    places = np.full(len(values), NO_VERTEX, np.uint32)
    return Scratch(values, settled, heap, places, parents, np.zeros(len(values), bool))


@partial(cached_jit, inline="always")
def _beats(value: Any, other: Any, widest: bool) -> bool:
    return bool(value > other if widest else value < other)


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
            _grow_tree(offsets, targets, weights, starts[done], terms, scratch)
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
    values, heap, places, widest = scratch.values, scratch.heap, scratch.places, terms.widest
    size = count = arcs = goals = 0
    worst, kind = terms.worst, values.dtype.type
    for start in starts:
        values[start], heap[size], places[start], size = terms.start, start, size, size + 1
    while size and not _beats(worst, values[heap[0]], widest):
        vertex, size = heap[0], size - 1
        _sink(heap, places, values, heap[size], size, widest)
        places[vertex], scratch.settled[count], count = NO_VERTEX, vertex, count + 1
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
            if _beats(offer, values[other], widest) and not _beats(worst, offer, widest):
                values[other], place = offer, np.int64(places[other]).item()
                if place == NO_VERTEX:
                    place, size = size, size + 1
                while place and _beats(offer, values[heap[(place - 1) // 2]], widest):
                    heap[place] = heap[(place - 1) // 2]
                    places[heap[place]], place = place, (place - 1) // 2
                heap[place], places[other] = other, place
    for vertex in heap[:size]:
        values[vertex], places[vertex] = terms.unreached, NO_VERTEX
    return count, arcs


@partial(cached_jit, inline="always")
def _sink(
    heap: np.ndarray, places: np.ndarray, values: np.ndarray, vertex: Any, size: int, widest: bool
) -> None:
    """Put a vertex at the top of the heap, and let it sink to its place."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _beats(values[heap[child + 1]], values[heap[child]], widest):
            child += 1
        if not _beats(values[heap[child]], values[vertex], widest):
            break
        heap[place], places[heap[child]] = heap[child], place
        place = child
    heap[place], places[vertex] = vertex, place


@cached_jit
def _grow_tree(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: Any,
    starts: np.ndarray,
    terms: Terms,
    scratch: Scratch,
) -> None:
    """By levels along the arcs that attain the values: fewest hops, and then the lowest parent."""
    values, queue, levels, parents = scratch.values, scratch.heap, scratch.places, scratch.parents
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
