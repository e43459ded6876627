"""APSP, by a search from each vertex or by blocked Floyd-Warshall.

The searches are Dijkstra's, from the largest degree down. One that meets a vertex whose row is
finished takes that row whole instead of going on from there (Peng et al., 2012).

Floyd-Warshall takes `tile` pivots at a time. It closes their own square, then finishes their rows,
then sends every other row through them, a panel of columns at a time so that they stay in cache.
"""

from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.queries import NO_VERTEX
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.atomics import fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.heap import Heap, drop_best, offer_to
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, EFFORT, ITEMS, PHASE, thread_of
from eegraph_tune.engines.cpu.schedules import windows
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.windows import FIRST, next_window, open_windows
from eegraph_tune.graph import parallel

_SEARCHES_A_THREAD = 16  # in a round: a search can use only the rows of earlier rounds

_FILL, _SQUARE, _PIVOT_ROWS, _OTHER_ROWS = range(4)
_PIVOT = windows.FREE  # the tile's first
_STRIP = 16  # rows that a thread takes at a time
_PANEL = 1024
_STEPS_AN_ARC = 16  # vectorised steps that take the time of an arc
_DOWNLOAD_BLOCK = 1 << 16


class Table(NamedTuple):
    rows: Rows
    weights: Array
    """In the type of the distances."""
    distances: Array
    far: Any
    """Stands for `inf`. Two of it can be added."""
    sources: Array
    turns: Array
    """Each vertex's place among the sources."""
    heaps: Array
    keys: Array
    places: Array
    """For each thread, the three arrays of a `Heap`."""
    tile: int
    threads: int


@compiled
def _shorten(row: Array, lead: Any, onward: Array) -> None:
    """Shorten a row by the paths through a vertex that is `lead` away and has the row `onward`."""
    for column in range(len(row)):
        offer = row.dtype.type(lead + onward[column])
        row[column] = offer if offer < row[column] else row[column]


@compiled
def _clear(row: Array, vertex: Any, far: Any) -> None:
    for column in range(len(row)):
        row[column] = far
    row[vertex] = 0


@compiled
def _search(
    rule: None, state: Table, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, targets = state.rows
    thread, finished = thread_of(buffers), counters[FIRST]
    heap = Heap(state.heaps[thread], state.keys[thread], state.places[thread])
    for source in state.sources[finished + begin : finished + end]:
        row = state.distances[source]
        _clear(row, source, state.far)
        size = offer_to(heap, 0, source, row[source], False)
        while size:
            near, distance = heap.vertices[0], heap.values[0]
            size = drop_best(heap, size, False)
            if row[near] < distance:  # a finished row has reached it, and all beyond it
                continue
            if state.turns[near] < finished:
                _shorten(row, distance, state.distances[near])
                continue
            for arc in range(offsets[near], offsets[near + 1]):
                target, offer = targets[arc], row.dtype.type(distance + state.weights[arc])
                if offer < row[target]:
                    row[target], size = offer, offer_to(heap, size, target, offer, False)
    fetch_add(counters, ACTIVE, end - begin, shared)


@inlined
def _through_pivots(state: Table, vertex: int, pivots: range, left: int, right: int) -> None:
    for pivot in pivots:
        lead = state.distances[vertex, pivot]
        if lead != state.far and pivot != vertex:
            _shorten(state.distances[vertex, left:right], lead, state.distances[pivot, left:right])


@compiled
def _pivot(
    rule: None, state: Table, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, targets = state.rows
    vertices, phase, low = len(state.distances), counters[PHASE], counters[_PIVOT]
    high = min(low + state.tile, vertices)
    first = _STRIP * (counters[FIRST] + begin)
    last = min(_STRIP * (counters[FIRST] + end), vertices)
    if phase == _FILL:
        for vertex in range(first, last):
            row = state.distances[vertex]
            _clear(row, vertex, state.far)
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                row[targets[arc]] = state.weights[arc]
    elif phase == _SQUARE:
        first, last = low, high
        for pivot in range(low, high):
            for vertex in range(low, high):
                _through_pivots(state, vertex, range(pivot, pivot + 1), low, high)
    elif phase == _PIVOT_ROWS:  # the items are panels
        first, last = low, high if begin == 0 else low
        for left in range(begin * _PANEL, end * _PANEL, _PANEL):
            for vertex in range(low, high):
                _through_pivots(state, vertex, range(low, high), left, left + _PANEL)
    else:
        for left in range(0, vertices, _PANEL):
            for vertex in range(first, last):
                if not low <= vertex < high:
                    _through_pivots(state, vertex, range(low, high), left, left + _PANEL)
    fetch_add(counters, ACTIVE, last - first, shared)


@compiled
def _next_phase(rule: None, state: Table, counters: Array) -> None:
    vertices, phase = len(state.distances), counters[PHASE]
    row_effort = state.tile * vertices // _STEPS_AN_ARC + 1
    if phase == _SQUARE:
        counters[PHASE], counters[ITEMS] = _PIVOT_ROWS, -(-vertices // _PANEL)
        counters[EFFORT] = state.tile * row_effort
    elif phase == _PIVOT_ROWS:
        counters[PHASE] = _OTHER_ROWS
        open_windows(counters, -(-vertices // _STRIP), _STRIP * row_effort, state.threads)
    else:
        next_window(counters)
        if not counters[ITEMS]:
            counters[_PIVOT] += state.tile if phase == _OTHER_ROWS else 0
            counters[PHASE], counters[ITEMS] = _SQUARE, counters[_PIVOT] < vertices


class _AllPairs(Schedule[Table]):
    def allocate(self, arcs: CpuArcs, vertices: int) -> Table:
        graph = self.problem.graph
        value_type = self.problem.algorithm.value_type(graph)
        inf = infinity(value_type).item()
        searched = 0 if self.config.tile else vertices
        return Table(
            rows=arcs.outward,
            weights=np.empty(len(arcs.outward.targets), value_type),
            distances=np.empty((vertices, vertices), value_type),
            far=value_type.type(inf if value_type.kind == "f" else inf // 2),
            sources=np.empty(searched, np.uint32),
            turns=np.empty(searched, np.uint32),
            heaps=np.empty((self.threads, searched), np.uint32),
            keys=np.empty((self.threads, searched), value_type),
            places=np.empty((self.threads, searched), np.uint32),
            tile=self.config.tile,
            threads=self.threads,
        )

    def state_bytes(self) -> int:
        graph = self.problem.graph
        size = self.problem.algorithm.value_type(graph).itemsize
        beside = self.stand_in_bytes(1) - size
        return size * (graph.vertices**2 + graph.edges) + beside * graph.vertices

    def prepare(self, state: Table) -> None:
        weights = self.problem.graph.weights
        state.weights[:] = 1 if weights is None else weights

    def result(self, state: Table, counters: Array) -> Array:
        values = state.distances.copy()
        if values.dtype.kind != "f":
            for span in parallel.spans(values.size, _DOWNLOAD_BLOCK):
                block = values.reshape(-1)[span]
                np.putmask(block, block == state.far, infinity(values.dtype))
        return values


class Dijkstra(_AllPairs):
    work, advance = _search, windows.advance_window

    def prepare(self, state: Table) -> None:
        super().prepare(state)
        state.sources[:] = np.argsort(self.problem.graph.degrees(), kind="stable")[::-1]
        state.turns[state.sources] = np.arange(len(state.sources))

    def reset(self, state: Table, counters: Array, source: int | None) -> None:
        state.places.fill(NO_VERTEX)
        graph = self.problem.graph
        effort = graph.vertices + graph.edges
        open_windows(counters, graph.vertices, effort, self.threads, _SEARCHES_A_THREAD)


class FloydWarshall(_AllPairs):
    work, advance = _pivot, _next_phase

    def reset(self, state: Table, counters: Array, source: int | None) -> None:
        vertices = len(state.distances)
        open_windows(counters, -(-vertices // _STRIP), _STRIP * vertices, self.threads)


def schedule(problem: Problem, config: Config) -> Schedule:
    return (Dijkstra if config.method == "dijkstra" else FloydWarshall)(problem, config)
