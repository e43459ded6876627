"""A search for each source, whose cost follows what it reaches: by levels, or Dijkstra's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Listed, Totals, joined_total
from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.engines.cpu.compiler import compiled, inlined
from eegraph_tune.engines.cpu.heap import Heap, beats, drop_best, offer_to
from eegraph_tune.engines.cpu.many.base import Searcher
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays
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
        self._rows, query = frozen_rows(problem.graph, problem.uses_weights), Query.of(problem)
        self._scratch = Scratch.empty(query, problem.graph.vertices)
        types = np.uint32, query.value_type, np.uint32
        self._out = tuple(np.empty(problem.graph.vertices + _CALL_WORK, kind) for kind in types)
        """Vertices, values and parents."""

    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        first, goals = span.start, np.zeros(0, int) if query.targets is None else query.targets
        starts = query.sources[None] if query.nearest else query.sources[:, None]
        while first < span.stop:
            deadline.left()
            waiting = np.array(starts[first : min(span.stop, first + _CALL_WORK)], order="C")
            types = np.int64, query.total_type, np.int64, query.value_type
            sums = counts, total, carries, largest = tuple(np.zeros(len(waiting), t) for t in types)
            self._scratch.is_goal[goals] = True
            try:
                done, rows, rounds = _search_many(
                    self._rows, waiting, Terms.of(query), self._scratch, self._out, sums
                )
            finally:
                self._scratch.is_goal[goals] = False
            self.rounds = max(self.rounds, rounds)
            if query.only_totals:
                exact = joined_total(total[:done], carries[:done] << 32)
                yield Totals(first, counts[:done].astype(np.uint64), exact, largest[:done])
            else:
                vertices, values = (array[:rows].copy() for array in self._out[:2])
                parents = self._out[2][:rows].copy() if query.needs_tree else None
                yield Listed(first, counts[:done].copy(), vertices, values, parents)
            first += done


@cached_jit
def _search_many(
    graph: Arrays, starts: np.ndarray, terms: Terms, scratch: Scratch, out: tuple, sums: tuple
) -> tuple[int, int, int]:
    """Returns how many searches it did, their rows, and the most rounds that one took."""
    (vertices, values, parents), (counts, total, carries, largest) = out, sums
    known, settled = scratch.values, scratch.settled
    done = rows = work = most_rounds = 0
    while done < len(starts) and work < _CALL_WORK:
        if not (len(graph.weights) or terms.widest):
            count, arcs, rounds = _by_levels(graph, starts[done], terms, scratch)
        else:
            count, arcs = _by_heap(graph, starts[done], terms, scratch)
            rounds = count
        if terms.tree:
            grow_tree(graph, starts[done], terms, scratch)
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


@compiled
def _by_levels(
    graph: Arrays, starts: np.ndarray, terms: Terms, scratch: Scratch
) -> tuple[int, int, int]:
    offsets, targets, _ = graph
    values, queue, unreached = scratch.values, scratch.settled, terms.unreached
    tail = head = arcs = level = goals = 0
    for start in starts:
        values[start], queue[tail], tail = 0, start, tail + 1
    while head < tail and level < terms.worst:
        if terms.goals:
            for vertex in queue[head:tail]:
                goals += scratch.is_goal[vertex]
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


@inlined
def _offer(graph: Arrays, arc: int, values: np.ndarray, vertex: Any, widest: bool) -> Any:
    weight = values.dtype.type(graph.weights[arc] if len(graph.weights) else np.uint8(1))
    return values.dtype.type(min(values[vertex], weight) if widest else values[vertex] + weight)


@compiled
def _by_heap(graph: Arrays, starts: np.ndarray, terms: Terms, scratch: Scratch) -> tuple[int, int]:
    """Once the goals are settled it goes on through their ties, which a tree may pass."""
    values, heap, widest = scratch.values, scratch.heap, terms.widest
    size = count = arcs = goals = 0
    (offsets, targets, _), worst = graph, terms.worst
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
            other, arcs = targets[arc], arcs + 1
            offer = _offer(graph, arc, values, vertex, widest)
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


@compiled
def grow_tree(graph: Arrays, starts: np.ndarray, terms: Terms, scratch: Scratch) -> None:
    """The tree of `trees.py`, at the cost of what was reached. It borrows the empty heap."""
    values, parents, (queue, _, levels) = scratch.values, scratch.parents, scratch.heap
    (offsets, targets, _), head, tail = graph, 0, 0
    for start in starts:
        levels[start], parents[start], queue[tail], tail = 0, NO_VERTEX, start, tail + 1
    while head < tail:
        vertex, head = queue[head], head + 1
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            other, offer = targets[arc], _offer(graph, arc, values, vertex, terms.widest)
            if offer != values[other] or offer == terms.unreached:
                continue
            if levels[other] == NO_VERTEX:
                levels[other], parents[other] = levels[vertex] + 1, vertex
                queue[tail], tail = other, tail + 1
            elif levels[other] > levels[vertex]:
                parents[other] = min(parents[other], vertex)
    for vertex in queue[:tail]:
        levels[vertex] = NO_VERTEX
