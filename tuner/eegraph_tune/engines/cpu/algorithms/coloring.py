"""Greedy colouring in parallel: a vertex chooses once its earlier neighbours have (Jones and
Plassmann, 1993).

`countdown` counts those neighbours down, and queues the vertex at zero. `luby` needs no atomics:
every round, each waiting vertex looks again at the neighbour that last held it up.
"""

import math
from typing import NamedTuple

import numpy as np

from eegraph_tune.engines.cpu.atomics import fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, FOUND, PHASE, ROUNDS, flush, thread_of
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.queues import gather, look_ahead, plan_round, turn_of

_ORDER, _COUNT, _CHOOSE = range(3)
_NONE = 2**32 - 1
_CACHE_LINE = 16  # entries that keep two threads' rows apart


class Palette(NamedTuple):
    rows: Rows
    turns: Array
    colours: Array
    waits: Array
    """Counting down, the earlier neighbours yet to choose. Otherwise, the arcs already cleared."""
    queues: Array
    """This round's vertices and the next one's, by the round's parity."""
    barred_to: Array
    """For each thread and colour, the last vertex that found it taken."""
    counts_down: bool


@inlined
def _earlier_neighbours(state: Palette, vertex: np.uint32) -> int:
    offsets, targets = state.rows
    turn, count = state.turns[vertex], 0
    for arc in range(offsets[vertex], offsets[vertex + 1]):
        count += state.turns[targets[arc]] < turn
    return count


@inlined
def _is_held_up(state: Palette, vertex: np.uint32) -> bool:
    offsets, targets = state.rows
    for arc in range(offsets[vertex] + state.waits[vertex], offsets[vertex + 1]):
        if state.colours[targets[arc]] == _NONE and state.turns[targets[arc]] < state.turns[vertex]:
            state.waits[vertex] = arc - offsets[vertex]
            return True
    return False


@compiled
def _work(
    rule: None, state: Palette, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, targets = state.rows
    colours, waits, barred_to = state.colours, state.waits, state.barred_to[thread_of(buffers)]
    queue, next_queue = state.queues[counters[ROUNDS] & 1], state.queues[1 - (counters[ROUNDS] & 1)]
    phase, held = counters[PHASE], 0
    for item in range(begin, end):
        if phase == _ORDER:
            state.turns[item] = turn_of(state.rows, item, True)
            colours[item], waits[item], next_queue[item] = _NONE, 0, item
            continue
        look_ahead(state.rows, queue, item, end)
        vertex = queue[item]
        if phase == _COUNT:
            waits[vertex] = _earlier_neighbours(state, vertex)
            if not waits[vertex]:
                held = gather(vertex, buffers[0], held, next_queue, counters, shared)
        elif not state.counts_down and _is_held_up(state, vertex):
            held = gather(vertex, buffers[0], held, next_queue, counters, shared)
        else:
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                other = targets[arc]
                if colours[other] != _NONE:
                    barred_to[colours[other]] = vertex
                elif state.counts_down and fetch_add(waits, other, -1, shared) == 1:
                    held = gather(other, buffers[0], held, next_queue, counters, shared)
            colour = 0
            while barred_to[colour] == vertex:
                colour += 1
            colours[vertex] = colour
    flush(buffers[0], held, next_queue, counters, FOUND, shared)
    fetch_add(counters, ACTIVE, end - begin, shared)


@compiled
def _advance(rule: None, state: Palette, counters: Array) -> None:
    ordered = counters[PHASE] == _ORDER
    count = len(state.colours) if ordered else counters[FOUND]
    counters[PHASE] = _COUNT if ordered and state.counts_down else _CHOOSE
    plan_round(state.rows, state.queues[counters[ROUNDS] & 1, :count], counters)


class Colouring(Schedule[Palette]):
    work, advance = _work, _advance
    output = "colours"

    def allocate(self, arcs: CpuArcs, vertices: int) -> Palette:
        most_colours = math.isqrt(self.problem.graph.edges) + 1  # an edge joins every two
        return Palette(
            rows=arcs.outward,
            turns=np.empty(vertices, np.int64),
            colours=np.empty(vertices, np.uint32),
            waits=np.empty(vertices, np.uint32),
            queues=np.empty((2, vertices), np.uint32),
            barred_to=np.empty((self.threads, most_colours + _CACHE_LINE), np.uint32),
            counts_down=self.config.method == "countdown",
        )

    def reset(self, state: Palette, counters: Array, source: int | None) -> None:
        state.barred_to.fill(_NONE)
        self.plan_sweep(counters)


schedule = Colouring
