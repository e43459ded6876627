"""BC by Brandes's algorithm: count shortest paths outwards, then sum dependencies inwards.

`async` gives each thread a source and arrays of its own, and the method says which queue orders the
vertices. `sync` takes the sources in turn and shares each level, so it suits a few pivots or little
memory.

On the way in, a vertex's count of paths is replaced by its *share*: (1 + dependency) / paths.
Once a count nears the end of float64, all of that source's counts and shares become logarithms.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import DIAL_SPREAD, pivot_count, pivots_of, result_of
from eegraph_tune.algorithms.queries import NO_VERTEX
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.atomics import compare_exchange, exchange, fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, function_bundle, inlined
from eegraph_tune.engines.cpu.heap import Heap, drop_best, offer_to
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, FOUND, ITEMS, OWN, PHASE, flush, thread_of
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.queues import gather, look_ahead, plan_round
from eegraph_tune.engines.cpu.schedules.windows import FIRST, advance_window, open_windows

_MOST_PATHS = 1e250  # two more levels, each 2^31 times as many, still fit
_NO_HOPS = np.int32(2**31 - 1)
_BUCKETS = 1 << DIAL_SPREAD.bit_length()
_BUCKET_SHARE = 0.99
"""A bucket's width over the lightest weight. Even after rounding, no arc stays within one."""

_OUTWARDS, _INWARDS = range(2)
_PIVOT, _LEVEL, _REACHED, _TOO_MANY, _LOGS = range(OWN, OWN + 5)


class Searches(NamedTuple):
    """From `order` on, the arrays have a row for each search that runs at once."""

    rows: Rows
    weights: Array | None
    """In float64, so that one kernel serves every type."""
    unreached: Any
    buckets_a_unit: float
    pivots: Array
    levels: Array
    """Where each level starts in `order`. Empty unless levels are shared."""
    by_arc: Array
    """The totals of the arcs. Empty unless they are wanted."""
    order: Array
    distances: Array
    paths: Array
    totals: Array
    links: Array
    keys: Array
    places: Array
    """A heap's three arrays. Dial's buckets are rings, with `links` onwards and `places` back."""


@function_bundle
class Queue(NamedTuple):
    """Both take the state, the thread, and how many vertices are settled and how many wait."""

    put: Callable[..., None]
    """Also takes a vertex, which counts as waiting, and whether it was not before."""
    take: Callable[..., np.uint32]


@inlined
def _append(state: Searches, row: int, settled: int, waiting: int, vertex: Any, new: bool) -> None:
    state.order[row, settled + waiting - 1] = vertex


@inlined
def _oldest(state: Searches, row: int, settled: int, waiting: int) -> np.uint32:
    look_ahead(state.rows, state.order[row], settled, settled + waiting)
    return state.order[row, settled]


@inlined
def _push(state: Searches, row: int, settled: int, waiting: int, vertex: Any, new: bool) -> None:
    heap = Heap(state.links[row], state.keys[row], state.places[row])
    offer_to(heap, waiting - new, vertex, state.distances[row, vertex], False)


@inlined
def _pop(state: Searches, row: int, settled: int, waiting: int) -> np.uint32:
    nearest = state.links[row, 0]
    drop_best(Heap(state.links[row], state.keys[row], state.places[row]), waiting, False)
    return nearest


@inlined
def _ring_of(state: Searches, row: int, vertex: Any, later: Any) -> np.uint32:
    """The head of the vertex's bucket, or of a later one. The heads follow the vertices."""
    bucket = int(state.distances[row, vertex] * state.buckets_a_unit) + later
    return np.uint32(state.order.shape[1] + (bucket & _BUCKETS - 1))


@inlined
def _unlink(onward: Array, back: Array, vertex: Any) -> None:
    onward[back[vertex]], back[onward[vertex]] = onward[vertex], back[vertex]


@inlined
def _link(state: Searches, row: int, settled: int, waiting: int, vertex: Any, new: bool) -> None:
    onward, back, head = state.links[row], state.places[row], _ring_of(state, row, vertex, 0)
    if not new:
        _unlink(onward, back, vertex)
    onward[vertex], back[vertex] = onward[head], head
    back[onward[head]] = vertex
    onward[head] = vertex


@inlined
def _next_linked(state: Searches, row: int, settled: int, waiting: int) -> np.uint32:
    onward, last, later = state.links[row], state.order[row, max(settled - 1, 0)], np.int64(0)
    head = _ring_of(state, row, last, later)
    while onward[head] == head:
        later += 1
        head = _ring_of(state, row, last, later)
    nearest = onward[head]
    _unlink(onward, state.places[row], nearest)
    return nearest


_QUEUES = {
    "brandes": Queue(_append, _oldest),
    "dijkstra": Queue(_push, _pop),
    "dial": Queue(_link, _next_linked),
}


@compiled
def _log_sum(one: float, other: float) -> float:
    return max(one, other) + math.log1p(math.exp(-abs(one - other)))


@inlined
def _length(weights: Array | None, arc: Any) -> Any:
    return 1 if weights is None else weights[arc]


@inlined
def _settle(state: Searches, row: Any, near: np.uint32, logs: bool, shared: bool) -> None:
    """Sum a vertex's dependency from the shares beyond it, and leave its own share in `paths`."""
    rows, distances, paths = state.rows, state.distances[row], state.paths[row]
    here, mine, total = distances[near], paths[near], 0.0
    for arc in range(rows.offsets[near], rows.offsets[near + 1]):
        far = rows.targets[arc]
        if distances[far] == here + _length(state.weights, arc):
            owed = math.exp(mine + paths[far]) if logs else mine * paths[far]
            total += owed
            if len(state.by_arc):
                fetch_add(state.by_arc, arc, owed, shared)
    paths[near] = math.log1p(total) - mine if logs else (1 + total) / mine
    if here:
        state.totals[row, near] += total


@compiled
def _search(
    rule: Any, state: Searches, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    rows, row = state.rows, thread_of(buffers)
    order, distances, paths = state.order[row], state.distances[row], state.paths[row]
    for source in state.pivots[counters[FIRST] + begin : counters[FIRST] + end]:
        order[0], distances[source], paths[source] = source, 0, 1.0
        settled, waiting, logs = np.int64(0), np.int64(1), False
        rule.put(state, row, settled, waiting, source, np.bool_(True))
        while waiting:
            near = order[settled] = rule.take(state, row, settled, waiting)
            settled, waiting = settled + 1, waiting - 1
            if paths[near] > _MOST_PATHS:  # no logarithm is this large
                for vertex in range(len(paths)):  # an unreached vertex's count is never read
                    paths[vertex] = np.log(paths[vertex])
                logs = True
            here, mine = distances[near], paths[near]
            for arc in range(rows.offsets[near], rows.offsets[near + 1]):
                far, offer = rows.targets[arc], here + _length(state.weights, arc)
                known = distances[far]
                if offer < known:
                    distances[far], paths[far] = offer, mine
                    waiting += known == state.unreached
                    rule.put(state, row, settled, waiting, far, known == state.unreached)
                elif offer == known:
                    paths[far] = _log_sum(paths[far], mine) if logs else paths[far] + mine
        for place in range(settled - 1, -1, -1):
            _settle(state, row, order[place], logs, shared)
        for vertex in order[:settled]:
            distances[vertex] = state.unreached
        most = counters[ACTIVE]
        while most < settled:
            most = compare_exchange(counters, ACTIVE, most, settled, shared)


@compiled
def _visit_level(
    rule: None, state: Searches, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    rows, hops, paths, order = state.rows, state.distances[0], state.paths[0], state.order[0]
    level, found = order[state.levels[counters[_LEVEL]] :], order[counters[_REACHED] :]
    onward, logs, held = counters[_LEVEL] + 1, counters[_LOGS] != 0, 0
    for item in range(begin, end):
        look_ahead(rows, level, item, end)
        near = level[item]
        if counters[PHASE] == _INWARDS:
            _settle(state, 0, near, logs, shared)
            continue
        mine = paths[near]
        if mine > _MOST_PATHS:
            counters[_TOO_MANY] = 1
        for arc in range(rows.offsets[near], rows.offsets[near + 1]):
            far = rows.targets[arc]
            if hops[far] == _NO_HOPS:
                if exchange(hops, far, onward, shared) == _NO_HOPS:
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
    if counters[_LEVEL] >= (0 if len(state.by_arc) else 1):  # the source itself gets no credit
        first, last = levels[counters[_LEVEL]], levels[counters[_LEVEL] + 1]
        plan_round(state.rows, order[first:last], counters)
        return
    for vertex in order[: counters[_REACHED]]:
        state.distances[0, vertex], paths[vertex] = _NO_HOPS, 0.0
    for vertex in range(len(paths) if counters[_LOGS] else 0):
        paths[vertex] = 0.0
    counters[_PIVOT] += 1
    _start_search(state, counters)


@compiled
def _start_search(state: Searches, counters: Array) -> None:
    counters[ITEMS] = counters[_LEVEL] = counters[_TOO_MANY] = counters[_LOGS] = 0
    if counters[_PIVOT] < len(state.pivots):
        source = state.pivots[counters[_PIVOT]]
        state.order[0, 0], state.distances[0, source], state.paths[0, source] = source, 0, 1.0
        state.levels[0], state.levels[1] = 0, 1
        counters[PHASE], counters[_REACHED] = _OUTWARDS, 1
        plan_round(state.rows, state.order[0, :1], counters)


class _Brandes(Schedule[Searches]):
    def allocate(self, arcs: CpuArcs, vertices: int) -> Searches:
        problem, method, by_level = self.problem, self.config.method, self.config.update == "sync"
        weighted, searches = method != "brandes", 1 if by_level else self.threads
        unreached = np.float64(np.inf) if weighted else _NO_HOPS
        lightest = problem.graph.weight_range.low if weighted else 1
        shape, queued = (searches, vertices), (searches, (vertices + _BUCKETS) * weighted)
        return Searches(
            rows=arcs.outward,
            weights=np.empty(problem.graph.edges) if weighted else None,
            unreached=unreached,
            buckets_a_unit=1 / (_BUCKET_SHARE * lightest),
            pivots=np.empty(pivot_count(problem), np.uint32),
            levels=np.empty(vertices + 1 if by_level else 0, np.uint32),
            by_arc=np.empty(problem.graph.edges * problem.parameter("edges")),
            order=np.empty(shape, np.uint32),
            distances=np.empty(shape, unreached.dtype),
            paths=np.empty(shape),
            totals=np.empty(shape),
            links=np.empty(queued, np.uint32),
            keys=np.empty((searches, vertices * (method == "dijkstra"))),
            places=np.empty(queued, np.uint32),
        )

    def prepare(self, state: Searches) -> None:
        self.load(state, pivots_of(self.problem))
        if state.weights is not None:
            state.weights[:] = self.problem.graph.weights
            state.links[:] = np.arange(state.links.shape[1])  # empty rings
            state.places[:] = state.links if self.config.method == "dial" else NO_VERTEX

    def load(self, state: Searches, vector: Array) -> None:
        state.pivots[:] = vector

    def reset(self, state: Searches, counters: Array, source: int | None) -> None:
        state.distances.fill(state.unreached)
        for sums in (state.paths, state.totals, state.by_arc):
            sums.fill(0)

    def result(self, state: Searches, counters: Array) -> Array:
        by_arc = self.problem.parameter("edges")
        return result_of(self.problem, state.by_arc if by_arc else state.totals.sum(axis=0))


class SourceEach(_Brandes):
    work, advance = _search, advance_window

    def reset(self, state: Searches, counters: Array, source: int | None) -> None:
        super().reset(state, counters, source)
        graph = self.problem.graph
        open_windows(counters, len(state.pivots), 2 * (graph.vertices + graph.edges), self.threads)


class SharedLevels(_Brandes):
    work, advance = _visit_level, _next_level

    def reset(self, state: Searches, counters: Array, source: int | None) -> None:
        super().reset(state, counters, source)
        _start_search(state, counters)


def schedule(problem: Problem, config: Config) -> Schedule:
    if config.update == "sync":
        return SharedLevels(problem, config)
    return SourceEach(problem, config, _QUEUES[config.method])
