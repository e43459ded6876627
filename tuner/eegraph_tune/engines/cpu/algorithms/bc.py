"""BC by Brandes's algorithm: count shortest paths outwards, then sum dependencies inwards.

`async` gives each thread a source and arrays of its own. `sync` takes the sources in turn and
shares each level, so it suits a few pivots or little memory.

On the way in, a vertex's count of paths is replaced by its *share*: (1 + dependency) / paths.
Once a count nears the end of float64, all of that source's counts and shares become logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import pivot_count, pivots_of, scale_of
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.atomics import compare_exchange, exchange, fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, FOUND, ITEMS, OWN, PHASE, flush, thread_of
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.queues import gather, look_ahead, plan_round
from eegraph_tune.engines.cpu.schedules.windows import FIRST, next_window, open_windows

_MOST_PATHS = 1e250  # two more levels, each 2^31 times as many, still fit
_UNREACHED = -1

_OUTWARDS, _INWARDS = range(2)
_PIVOT, _LEVEL, _REACHED, _TOO_MANY, _LOGS = range(OWN, OWN + 5)


class Searches(NamedTuple):
    """The last four have a row for each search that runs at once."""

    rows: Rows
    pivots: Array
    levels: Array
    """Where each level starts in `order`. Empty unless levels are shared."""
    order: Array
    hops: Array
    paths: Array
    totals: Array


@compiled
def _log_sum(one: float, other: float) -> float:
    return max(one, other) + math.log1p(math.exp(-abs(one - other)))


@inlined
def _settle(rows: Rows, hops: Array, paths: Array, near: np.uint32, logs: bool) -> float:
    """A vertex's dependency, from the next level's shares. Leaves its own share in `paths`."""
    onward, mine, total = hops[near] + 1, paths[near], 0.0
    for arc in range(rows.offsets[near], rows.offsets[near + 1]):
        far = rows.targets[arc]
        if hops[far] == onward:
            total += math.exp(mine + paths[far]) if logs else mine * paths[far]
    paths[near] = math.log1p(total) - mine if logs else (1 + total) / mine
    return total


@compiled
def _search(
    rule: None, state: Searches, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    rows, thread = state.rows, thread_of(buffers)
    order, hops = state.order[thread], state.hops[thread]
    paths, totals = state.paths[thread], state.totals[thread]
    for source in state.pivots[counters[FIRST] + begin : counters[FIRST] + end]:
        order[0], hops[source], paths[source] = source, 0, 1.0
        head, reached, logs = 0, 1, False
        while head < reached:
            look_ahead(rows, order, head, reached)
            near = order[head]
            head += 1
            if paths[near] > _MOST_PATHS:  # no logarithm is this large
                for vertex in order[:reached]:
                    paths[vertex] = math.log(paths[vertex])
                logs = True
            onward, mine = hops[near] + 1, paths[near]
            for arc in range(rows.offsets[near], rows.offsets[near + 1]):
                far = rows.targets[arc]
                if hops[far] == _UNREACHED:
                    order[reached], hops[far], paths[far] = far, onward, mine
                    reached += 1
                elif hops[far] == onward:
                    paths[far] = _log_sum(paths[far], mine) if logs else paths[far] + mine
        for place in range(reached - 1, 0, -1):
            totals[order[place]] += _settle(rows, hops, paths, order[place], logs)
        for vertex in order[:reached]:
            hops[vertex] = _UNREACHED
        most = counters[ACTIVE]
        while most < reached:
            most = compare_exchange(counters, ACTIVE, most, reached, shared)


@compiled
def _next_sources(rule: None, state: Searches, counters: Array) -> None:
    next_window(counters)


@compiled
def _visit_level(
    rule: None, state: Searches, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    rows, hops, paths, totals = state.rows, state.hops[0], state.paths[0], state.totals[0]
    level, found = (
        state.order[0, state.levels[counters[_LEVEL]] :],
        state.order[0, counters[_REACHED] :],
    )
    onward, logs, held = counters[_LEVEL] + 1, counters[_LOGS] != 0, 0
    for item in range(begin, end):
        look_ahead(rows, level, item, end)
        near = level[item]
        if counters[PHASE] == _INWARDS:
            totals[near] += _settle(rows, hops, paths, near, logs)
            continue
        mine = paths[near]
        if mine > _MOST_PATHS:
            counters[_TOO_MANY] = 1
        for arc in range(rows.offsets[near], rows.offsets[near + 1]):
            far = rows.targets[arc]
            if hops[far] == _UNREACHED:
                if exchange(hops, far, onward, shared) == _UNREACHED:
                    held = gather(far, buffers[0], held, found, counters, shared)
            elif hops[far] != onward:
                continue
            if logs:
                _add_log(paths, far, mine, shared)
            else:
                fetch_add(paths, far, mine, shared)
    flush(buffers[0], held, found, counters, FOUND, shared)
    fetch_add(counters, ACTIVE, end - begin, shared)


@compiled
def _add_log(paths: Array, vertex: np.uint32, term: float, shared: bool) -> None:
    held = paths[vertex]
    while True:
        before = compare_exchange(paths, vertex, held, _log_sum(held, term), shared)
        if before == held:
            return
        held = before


@compiled
def _next_level(rule: None, state: Searches, counters: Array) -> None:
    order, paths, levels = state.order[0], state.paths[0], state.levels
    if counters[PHASE] == _INWARDS:
        counters[_LEVEL] -= 1
    elif counters[FOUND]:
        counters[_LEVEL] += 1
        counters[_REACHED] += counters[FOUND]
        levels[counters[_LEVEL] + 1] = counters[_REACHED]
        if counters[_TOO_MANY] and not counters[_LOGS]:
            for vertex in range(len(paths)):  # the 0 of an unreached vertex becomes -inf
                paths[vertex] = np.log(paths[vertex])
            counters[_LOGS] = 1
    else:
        counters[PHASE] = _INWARDS
    if counters[_LEVEL]:
        plan_round(
            state.rows, order[levels[counters[_LEVEL]] : levels[counters[_LEVEL] + 1]], counters
        )
        return
    for vertex in order[: counters[_REACHED]]:
        state.hops[0, vertex], paths[vertex] = _UNREACHED, 0.0
    for vertex in range(len(paths) if counters[_LOGS] else 0):
        paths[vertex] = 0.0
    counters[_PIVOT] += 1
    _start_search(state, counters)


@compiled
def _start_search(state: Searches, counters: Array) -> None:
    counters[ITEMS] = counters[_LEVEL] = counters[_TOO_MANY] = counters[_LOGS] = 0
    if counters[_PIVOT] < len(state.pivots):
        source = state.pivots[counters[_PIVOT]]
        state.order[0, 0], state.hops[0, source], state.paths[0, source] = source, 0, 1.0
        state.levels[0], state.levels[1] = 0, 1
        counters[PHASE], counters[_REACHED] = _OUTWARDS, 1
        plan_round(state.rows, state.order[0, :1], counters)


class _Brandes(Schedule[Searches]):
    def allocate(self, arcs: CpuArcs, vertices: int) -> Searches:
        by_level = self.config.update == "sync"
        shape = 1 if by_level else self.threads, vertices
        return Searches(
            rows=arcs.outward,
            pivots=np.empty(pivot_count(self.problem), np.uint32),
            levels=np.empty(vertices + 1 if by_level else 0, np.uint32),
            order=np.empty(shape, np.uint32),
            hops=np.empty(shape, np.int32),
            paths=np.empty(shape),
            totals=np.empty(shape),
        )

    def prepare(self, state: Searches) -> None:
        state.pivots[:] = pivots_of(self.problem)

    def result(self, state: Searches, counters: Array) -> Array:
        totals = state.totals.sum(axis=0)
        totals *= scale_of(self.problem)
        return totals


class SourceEach(_Brandes):
    work, advance = _search, _next_sources

    def reset(self, state: Searches, counters: Array, source: int | None) -> None:
        state.hops.fill(_UNREACHED)
        state.totals.fill(0)
        graph = self.problem.graph
        open_windows(counters, len(state.pivots), 2 * (graph.vertices + graph.edges), self.threads)


class SharedLevels(_Brandes):
    work, advance = _visit_level, _next_level

    def reset(self, state: Searches, counters: Array, source: int | None) -> None:
        state.hops.fill(_UNREACHED)
        state.paths.fill(0)
        state.totals.fill(0)
        _start_search(state, counters)


def schedule(problem: Problem, config: Config) -> Schedule:
    return (SharedLevels if config.update == "sync" else SourceEach)(problem, config)
