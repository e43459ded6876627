"""Triangles: one round lists each vertex's later neighbours, and the others intersect the lists.

A thread tallies one vertex's triangles by their other corners, and then adds the tallies to the
result. The method `marks` flags a vertex's neighbours in a bitmap, which stays in the cache.
"""

import math
from typing import NamedTuple

import numpy as np

from eegraph_tune.engines.cpu.atomics import fetch_add, prefetch
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows, degree
from eegraph_tune.engines.cpu.rounds import ACTIVE, PHASE, thread_of
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.windows import FIRST, next_window, open_windows

_LIST, _INTERSECT = range(2)
_METHODS = ("marks", "merge", "bisect")
_MARKS, _MERGE, _BISECT = range(3)
_ONE, _WORD = np.uint64(1), np.uint64(64)


class Lists(NamedTuple):
    rows: Rows
    later: Array
    """Each list starts where the vertex's row does, and keeps its order."""
    ends: Array
    tallies: Array
    marks: Array
    """For each thread, tallies and bits that are all 0 between two vertices."""
    common: Array
    """For each thread, room for any list: k later neighbours have k arcs or more each."""
    triangles: Array
    method: int


@inlined
def _list_later(state: Lists, vertex: np.uint32) -> None:
    rows, end = state.rows, state.rows.offsets[vertex]
    for other in rows.targets[end : rows.offsets[vertex + 1]]:
        state.later[end] = other  # kept only if it is later: no branch to miss
        end += np.uint64(degree(rows, other) + (other > vertex) > degree(rows, vertex))
    state.ends[vertex], state.triangles[vertex] = end, 0


@inlined
def _intersect(own: Array, others: Array, marks: Array, common: Array, method: int) -> np.uint64:
    """Put the vertices that are in both lists first in `common`, and count them."""
    found = np.uint64(0)
    if method == _MARKS:
        for third in others:
            common[found] = third
            found += marks[third // _WORD] >> (third % _WORD) & _ONE
    elif method == _MERGE:
        i = j = np.uint64(0)
        while i < len(own) and j < len(others):
            third, other = own[i], others[j]
            common[found] = third
            found += np.uint64(third == other)
            i, j = i + np.uint64(third <= other), j + np.uint64(other <= third)
    else:
        few, many = (own, others) if len(own) < len(others) else (others, own)
        for third in few:
            low, size = 0, len(many)
            while size > 1:
                low += (size >> 1) * (many[low + (size >> 1)] <= third)
                size -= size >> 1
            common[found] = third
            found += np.uint64(many[low] == third)
    return found


@compiled
def _work(
    rule: None, state: Lists, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, thread = state.rows.offsets, thread_of(buffers)
    tallies, marks, common = state.tallies[thread], state.marks[thread], state.common[thread]
    for vertex in range(np.uint32(counters[FIRST] + begin), np.uint32(counters[FIRST] + end)):
        if counters[PHASE] == _LIST:
            _list_later(state, np.uint32(vertex))
            continue
        own, total = state.later[offsets[vertex] : state.ends[vertex]], np.uint64(0)
        for other in own:
            marks[other // _WORD] |= _ONE << (other % _WORD)
            prefetch(state.later, offsets[other])
            prefetch(state.ends, other)
        for other in own:
            others = state.later[offsets[other] : state.ends[other]]
            found = _intersect(own, others, marks, common, state.method)
            for third in common[:found]:
                tallies[third] += 1
            tallies[other] += found
            total += found
        for other in own:
            if tallies[other]:
                fetch_add(state.triangles, other, tallies[other], shared)
            tallies[other] = marks[other // _WORD] = 0
        fetch_add(state.triangles, vertex, total, shared)
    fetch_add(counters, ACTIVE, end - begin, shared)


@compiled
def _advance(rule: None, state: Lists, counters: Array) -> None:
    if counters[PHASE] == _INTERSECT:
        next_window(counters)
    else:
        counters[PHASE], vertices = _INTERSECT, len(state.ends)
        effort = (1 + len(state.later) // vertices) ** 2
        open_windows(counters, vertices, effort, len(state.tallies))


class Intersect(Schedule[Lists]):
    work, advance = _work, _advance
    output = "triangles"

    def allocate(self, arcs: CpuArcs, vertices: int) -> Lists:
        return Lists(
            rows=arcs.outward,
            later=np.empty(self.problem.graph.edges, np.uint32),
            ends=np.empty(vertices, np.uint64),
            tallies=np.zeros((self.threads, vertices), np.uint32),
            marks=np.zeros((self.threads, vertices // 64 + 1), np.uint64),
            common=np.empty((self.threads, math.isqrt(self.problem.graph.edges) + 1), np.uint32),
            triangles=np.empty(vertices, np.uint64),
            method=_METHODS.index(self.config.method),
        )


schedule = Intersect
