"""The greedy independent set in parallel: a vertex joins once its earlier neighbours are all out,
and puts its other neighbours out (Luby, 1986, with priorities that never change).

`async` puts them out at once, which the same round sees. `sync` does so in a round of its own.
"""

from typing import NamedTuple

import numpy as np

from eegraph_tune.engines.cpu.atomics import fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, FOUND, PHASE, ROUNDS, flush
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.queues import gather, plan_round, turn_of

_ORDER, _JOIN, _EXCLUDE = range(3)
_OUT, _IN, _UNDECIDED = range(3)


class Members(NamedTuple):
    rows: Rows
    turns: Array
    standing: Array
    queues: Array
    """This round's vertices and the next one's, by the round's parity."""
    sync: bool


@inlined
def _may_join(state: Members, vertex: np.uint32) -> bool:
    offsets, targets = state.rows
    for arc in range(offsets[vertex], offsets[vertex + 1]):
        if state.standing[targets[arc]] != _OUT and state.turns[targets[arc]] < state.turns[vertex]:
            return False
    return True


@compiled
def _work(
    rule: None, state: Members, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, targets = state.rows
    queue, next_queue = state.queues[counters[ROUNDS] & 1], state.queues[1 - (counters[ROUNDS] & 1)]
    standing, phase, held = state.standing, counters[PHASE], 0
    excludes = phase == _EXCLUDE or not state.sync
    for item in range(begin, end):
        if phase == _ORDER:
            state.turns[item] = turn_of(state.rows, item, False)
            standing[item], next_queue[item] = _UNDECIDED, item
            continue
        vertex = queue[item]
        if phase == _JOIN:
            if standing[vertex] == _OUT:
                continue
            if _may_join(state, vertex):
                standing[vertex] = _IN
        if excludes and standing[vertex] == _IN:
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                if standing[targets[arc]] != _OUT:  # a needless write would cost other cores a miss
                    standing[targets[arc]] = _OUT
        else:
            held = gather(vertex, buffers[0], held, next_queue, counters, shared)
    flush(buffers[0], held, next_queue, counters, FOUND, shared)
    fetch_add(counters, ACTIVE, end - begin, shared)


@compiled
def _advance(rule: None, state: Members, counters: Array) -> None:
    count = len(state.standing) if counters[PHASE] == _ORDER else counters[FOUND]
    counters[PHASE] = _EXCLUDE if state.sync and counters[PHASE] == _JOIN else _JOIN
    plan_round(state.rows, state.queues[counters[ROUNDS] & 1, :count], counters)


class Luby(Schedule[Members]):
    work, advance = _work, _advance

    def allocate(self, arcs: CpuArcs, vertices: int) -> Members:
        return Members(
            rows=arcs.outward,
            turns=np.empty(vertices, np.int64),
            standing=np.empty(vertices, np.uint8),
            queues=np.empty((2, vertices), np.uint32),
            sync=self.config.update == "sync",
        )

    def result(self, state: Members, counters: Array) -> Array:
        return state.standing.astype(np.uint32)


schedule = Luby
