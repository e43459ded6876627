"""Friend recommendation: a thread counts the ends of one vertex's wedges in an array of its own.

With `queue` it lists the ends as it meets them. With `flags`, a vertex whose wedges outnumber the
vertices skips the list, and scans all the counts instead.
"""

from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.friends import top_of
from eegraph_tune.engines.cpu.atomics import fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows, degree
from eegraph_tune.engines.cpu.rounds import ACTIVE, thread_of
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.windows import FIRST, advance_window, open_windows


class Wedges(NamedTuple):
    rows: Rows
    best: Array
    common: Array
    """For each thread, counts that are all 0 between two vertices."""
    met: Array
    scans: bool


@compiled
def _wedges(rows: Rows, vertex: np.uint32) -> int:
    count = 0
    for neighbour in rows.targets[rows.offsets[vertex] : rows.offsets[vertex + 1]]:
        count += int(degree(rows, neighbour))
    return count


@compiled
def _count(rows: Rows, vertex: np.uint32, common: Array, met: Array, lists: bool) -> int:
    """Count the common neighbours of every candidate. Returns how many ends `met` lists."""
    neighbours, listed = rows.targets[rows.offsets[vertex] : rows.offsets[vertex + 1]], np.uint64(0)
    for neighbour in neighbours:
        arcs = range(rows.offsets[neighbour], rows.offsets[neighbour + 1])
        if lists:
            for arc in arcs:
                other = met[listed] = rows.targets[arc]  # kept only if it is new: no branch to miss
                listed += np.uint64(common[other] == 0)
                common[other] += 1
        else:
            for arc in arcs:
                common[rows.targets[arc]] += 1
    common[vertex] = 0
    for neighbour in neighbours:
        common[neighbour] = 0
    return int(listed)


@compiled
def _insert(best: Array, other: np.uint32, count: np.uint32) -> None:
    """Put a candidate in its place, if it has one, at the cost of the last."""
    place = len(best)
    while place and (best[place - 1, 1], other) < (count, best[place - 1, 0]):
        place -= 1
        if place + 1 < len(best):
            best[place + 1, 0], best[place + 1, 1] = best[place, 0], best[place, 1]
    if place < len(best):
        best[place, 0], best[place, 1] = other, count


@compiled
def _work(
    rule: None, state: Wedges, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    common, met = state.common[thread_of(buffers)], state.met[thread_of(buffers)]
    for item in range(counters[FIRST] + begin, counters[FIRST] + end):
        vertex, best = np.uint32(item), state.best[item]
        for place in range(len(best)):
            best[place, 0] = best[place, 1] = 0
        lists = not state.scans or _wedges(state.rows, vertex) < len(common)
        listed = _count(state.rows, vertex, common, met, lists)
        last, least = best[-1, 0], best[-1, 1]
        for place in range(np.uint32(listed if lists else len(common))):
            other = met[place] if lists else np.uint32(place)
            count, common[other] = common[other], 0
            if (count > least) | ((count == least) & (other < last)):
                _insert(best, other, count)
                last, least = best[-1, 0], best[-1, 1]
    fetch_add(counters, ACTIVE, end - begin, shared)


class Recommend(Schedule[Wedges]):
    work, advance = _work, advance_window
    output = "best"

    def allocate(self, arcs: CpuArcs, vertices: int) -> Wedges:
        return Wedges(
            rows=arcs.outward,
            best=np.empty((vertices, top_of(self.problem), 2), np.uint32),
            common=np.empty((self.threads, vertices), np.uint32),
            met=np.empty((self.threads, vertices + 1), np.uint32),
            scans=self.config.activation == "flags",
        )

    def reset(self, state: Wedges, counters: Array, source: int | None) -> None:
        state.common.fill(0)
        degrees = self.problem.graph.degrees()
        wedges = int(np.einsum("i,i", degrees, degrees, dtype=np.float64))
        effort = wedges // len(degrees) + top_of(self.problem)
        open_windows(counters, len(degrees), effort, self.threads)


schedule = Recommend
