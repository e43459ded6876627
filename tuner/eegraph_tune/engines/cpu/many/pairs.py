"""One pair, searched from both ends. The path is the one that a search from the source gives."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.answers import Answer, path_of
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import NO_VERTEX, Query, backwards, rounding_slack
from eegraph_tune.engines.cpu.atomics import AHEAD, prefetch
from eegraph_tune.engines.cpu.compiler import compiled, inlined
from eegraph_tune.engines.cpu.heap import drop_best, offer_to
from eegraph_tune.engines.cpu.many.base import Searcher
from eegraph_tune.engines.cpu.many.searches import Scratch, Terms, grow_tree, wipe
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays
from eegraph_tune.support.jit import cached_jit

_entry = partial(cached_jit, _nrt=False)  # it allocates nothing, so it counts no references

_LEAD = 1.125
"""A side may read this many times the other's arcs before it is the other's turn."""
_TINY = float(np.finfo(float).smallest_subnormal)
_UNSEEN, _BEHIND = 0, 1 << 31
"""A vertex's mark is 1 more than its hops from the source, or `_BEHIND` plus its place in the
queue of the search from the target."""


class _Side(NamedTuple):
    """How far Dijkstra's algorithm has come from one end."""

    size: int
    """The number of entries in this end's heap."""
    settled: int
    arcs: int
    floor: float
    """The least distance in its heap."""
    flat: bool
    """An arc has added nothing, so a vertex may have been settled before its best parent."""


class BothEnds(Searcher):
    def __init__(self, problem: Problem, batch: int) -> None:
        graph, query, count = problem.graph, Query.of(problem), problem.graph.vertices
        self._path = np.empty(count, np.uint32), np.empty(count, query.value_type)
        self._by_levels = not (problem.uses_weights and graph.weighted)
        one, other = (frozen_rows(way, problem.uses_weights) for way in (graph, backwards(graph)))
        if self._by_levels:  # flat tuples, since Numba takes a microsecond to type a named one
            self._ways: tuple = *one[:2], *other[:2]
            self._state: tuple = np.zeros(count, np.uint32), np.empty((4, count), np.uint32)
        else:
            self._ways, sides = (*one, *other), (Scratch.empty(query, count) for _ in range(2))
            self._state = *sides, float(graph.weight_range.low), rounding_slack(graph)

    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        assert query.targets is not None
        deadline.left()
        given = self._ways, self._state, self._path, query.sources.item(), query.targets.item()
        if self._by_levels:
            rows, self.rounds = _by_levels(*given, min(float(query.worst), 2.0**32))
        else:
            rows, self.rounds = _by_heaps(*given, Terms.of(query))
        yield path_of(query, self._path[0][:rows], self._path[1][:rows])


@_entry
def _by_levels(
    ways: tuple, state: tuple, out: tuple, source: int, target: int, deepest: float
) -> tuple[int, int]:
    """Writes the path from the target back, and the hops to each. Returns its rows, and the rounds.

    Read from the target, the wanted path is the first of the shortest in dictionary order. Rows are
    sorted, so the search from the target queues its vertices in the order of such paths. The two
    halves therefore join at the earliest in that queue which the source's search meets.
    """
    (offsets, targets, in_offsets, in_targets), (marks, lists), (path, hops) = ways, state, out
    ahead, behind, parents, children = lists[0], lists[1], lists[2], lists[3]
    ahead[0], behind[0], marks[source], marks[target] = source, target, 1, _BEHIND
    parents[source], children[0] = NO_VERTEX, NO_VERTEX
    head, tail, in_head, in_tail, level, rounds = 0, 1, 0, 1, 0, 0
    arcs, in_arcs = _arcs_of(offsets, ahead[:1]), _arcs_of(in_offsets, behind[:1])
    joint, before = 0 if source == target else NO_VERTEX, NO_VERTEX
    while joint == NO_VERTEX and head < tail and in_head < in_tail and rounds + 1 <= deepest:
        rounds += 1
        if arcs <= in_arcs:
            level, end = level + 1, tail
            for place in range(head, end):
                vertex = _next_in(offsets, targets, ahead, place, end)
                for arc in range(offsets[vertex], offsets[vertex + 1]):
                    other = targets[arc]
                    mark = marks[other]
                    if mark == _UNSEEN and joint == NO_VERTEX:
                        marks[other], parents[other] = level + 1, vertex
                        ahead[np.uint64(tail)], tail = other, tail + 1
                    elif mark == level + 1:
                        parents[other] = min(parents[other], vertex)
                    elif mark >= _BEHIND and (mark - _BEHIND, vertex) < (joint, before):
                        joint, before = mark - _BEHIND, vertex
            if joint == NO_VERTEX:
                head, arcs = end, _arcs_of(offsets, ahead[end:tail])
            continue
        end = in_tail
        for place in range(in_head, end):
            vertex = _next_in(in_offsets, in_targets, behind, place, end)
            for arc in range(in_offsets[vertex], in_offsets[vertex + 1]):
                other = in_targets[arc]
                mark = marks[other]
                if mark == _UNSEEN:
                    marks[other], children[np.uint64(in_tail)] = _BEHIND + in_tail, place
                    behind[np.uint64(in_tail)], in_tail = other, in_tail + 1
                elif mark < _BEHIND:
                    joint, before = place, other
                    break
            if joint != NO_VERTEX:
                break
        if joint == NO_VERTEX:
            in_head, in_arcs = end, _arcs_of(in_offsets, behind[end:in_tail])
    for vertex in ahead[:tail]:
        marks[vertex] = _UNSEEN
    for vertex in behind[:in_tail]:
        marks[vertex] = _UNSEEN
    if joint == NO_VERTEX:
        return 0, rounds
    row, place = -1, joint
    while place != NO_VERTEX:
        row, place = row + 1, children[place]
    for earlier in range(row, -1, -1):
        path[earlier], joint = behind[joint], children[joint]
    while before != NO_VERTEX:
        path[row + 1] = before
        row, before = row + 1, parents[before]
    for earlier in range(row + 1):
        hops[earlier] = row - earlier
    return row + 1, rounds


@inlined
def _arcs_of(offsets: np.ndarray, vertices: np.ndarray) -> int:
    arcs = 0
    for vertex in vertices:
        arcs += np.int64(offsets[vertex + 1] - offsets[vertex]).item()
    return arcs


@inlined
def _next_in(offsets: Any, targets: Any, queue: np.ndarray, place: int, end: int) -> Any:
    """The vertex at this place, once a later one's row has been asked for."""
    if place + AHEAD < end:
        prefetch(targets, offsets[queue[np.uint64(place + AHEAD)]])
    return queue[np.uint64(place)]


@_entry
def _by_heaps(
    ways: tuple, state: tuple, out: tuple, source: int, target: int, terms: Terms
) -> tuple[int, int]:
    """As `_by_levels`, by Dijkstra's algorithm from each end in turn.

    Once the two have met, the source's search goes on to the target alone, through the vertices
    that the other shows to lie on a best path. So its sums and its tree are those of a plain one.
    Sums of both halves only rule vertices out, and `slack` allows for their rounding.
    """
    forward, backward = Arrays(*ways[:3]), Arrays(*ways[3:])
    (ahead, behind, lightest, slack), (path, distances) = state, out
    one, other = _start(ahead, source, terms), _start(behind, target, terms)
    bound = (0.0 if source == target else np.float64(terms.worst)) * slack + _TINY
    fixed = lightest, slack, terms.unreached
    while one.floor + other.floor + lightest < bound:
        arcs = one.arcs + _arcs_of(forward.offsets, ahead.heap.vertices[:1])
        in_arcs = other.arcs + _arcs_of(backward.offsets, behind.heap.vertices[:1])
        allowed = max(arcs, in_arcs) * _LEAD
        if arcs <= in_arcs:
            one, bound = _settle(forward, ahead, behind, one, other.floor, bound, allowed, fixed)
        else:
            other, bound = _settle(backward, behind, ahead, other, one.floor, bound, allowed, fixed)
    size = 0
    for vertex in ahead.heap.vertices[: one.size]:  # a scan is quicker than popping them all
        value, ahead.heap.places[vertex] = ahead.values[vertex], NO_VERTEX
        if value + min(_left(behind, vertex, terms.unreached), other.floor + lightest) < bound:
            size = offer_to(ahead.heap, size, vertex, value, False)
        else:
            ahead.values[vertex] = terms.unreached
    one = _Side(size, one.settled, one.arcs, one.floor, one.flat)
    one, bound = _settle(forward, ahead, behind, one, other.floor, bound, np.inf, fixed)
    if one.flat:
        grow_tree(forward, ahead.settled[:1], terms, ahead)
    rows, vertex = 0, np.uint32(target if ahead.values[target] <= terms.worst else NO_VERTEX)
    while vertex != NO_VERTEX:
        path[rows], distances[rows] = vertex, ahead.values[vertex]
        rows, vertex = rows + 1, ahead.parents[vertex]
    wipe(ahead, one.settled, one.size, terms.unreached)
    wipe(behind, other.settled, other.size, terms.unreached)
    return rows, one.settled + other.settled


@inlined
def _start(own: Scratch, vertex: int, terms: Terms) -> _Side:
    own.values[vertex], own.parents[vertex], own.hops[vertex] = terms.start, NO_VERTEX, 0
    return _Side(offer_to(own.heap, 0, vertex, terms.start, False), 0, 0, 0.0, False)


@inlined
def _left(far: Scratch, vertex: Any, unreached: Any) -> Any:
    """The length of the best path that the other side knows from a vertex."""
    return np.inf if far.values[vertex] == unreached else np.float64(far.values[vertex])


@compiled
def _settle(
    rows: Arrays,
    own: Scratch,
    far: Scratch,
    side: _Side,
    far_floor: float,
    bound: float,
    allowed: float,
    fixed: tuple[float, float, Any],
) -> tuple[_Side, float]:
    """Settle vertices until the side has read the `allowed` arcs, or has met the other.

    No path of `bound` or longer is of use. Returns the side, and the bound as it then stands.
    """
    (offsets, targets, weights), (lightest, slack, unreached) = rows, fixed
    values, heap, parents, hops = own.values, own.heap, own.parents, own.hops
    size, count, arcs, _, flat = side
    while size:
        vertex, value = heap.vertices[0], heap.values[0]
        begin, end = offsets[vertex], offsets[vertex + 1]
        met = value + far_floor + lightest >= bound and allowed < np.inf
        if met or arcs + np.int64(end - begin) > allowed:
            break
        size, own.settled[np.uint64(count)], count = drop_best(heap, size, False), vertex, count + 1
        left = _left(far, vertex, unreached)
        if value + min(left, far_floor + lightest) >= bound:
            continue
        # Only a vertex on a known path has an arc of use to one that the other side has settled.
        on_path, depth = value + left < bound, hops[vertex] + np.uint32(1)
        arcs += np.int64(end - begin).item()
        for arc in range(begin, end):
            other, offer = targets[arc], values.dtype.type(value + values.dtype.type(weights[arc]))
            if offer + far_floor >= bound and not (
                on_path and offer + _left(far, other, unreached) < bound
            ):
                continue
            if offer < values[other]:
                values[other], parents[other], hops[other] = offer, vertex, depth
                size = offer_to(heap, size, other, offer, False)
                bound = min(bound, (offer + _left(far, other, unreached)) * slack + _TINY)
                prefetch(offsets, other)
            elif offer == values[other] and (depth, vertex) < (hops[other], parents[other]):
                parents[other], hops[other] = vertex, depth
            flat |= offer == value
    return _Side(size, count, arcs, np.float64(heap.values[0]) if size else np.inf, flat), bound
