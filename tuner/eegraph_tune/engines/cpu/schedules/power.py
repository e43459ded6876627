"""PageRank by power iteration: by push, by pull, or by pull in place (Gauss-Seidel).

A sweep applies the column-stochastic Google matrix G to a mix of old and new ranks. Whatever the
mix, the new ranks x satisfy |Gx - x| <= d * change + (1 - d) * |drift of their sum| in L1, and
x / sum(x) is within |Gx - x| / ((1 - d) * sum(x)) of the true vector. That bound ends the query.

In place the sum drifts from 1. Teleporting in proportion to it and dividing at the end spares the
many sweeps that pulling it back would take.
"""

from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.pr import damping_of, is_weighted
from eegraph_tune.engines.cpu.atomics import THREADS_FOR_ATOMIC_SUMS, fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, ITEMS, PHASE, ROUNDS
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.ranks import (
    RandomWalk,
    RankRule,
    aim_jumps,
    load_jumps,
    walk_of,
)

_START, _SCATTER, _GATHER = range(3)
_TOTAL, _IN_SINKS, _CHANGE, _LAST_TOTAL, _TELEPORT = range(5)


class Ranks(NamedTuple):
    outward: Rows
    inward: Rows
    ranks: Array
    shares: Array
    """What a vertex gives each out-arc. A sync pull has two rows, used by the round's parity."""
    received: Array
    """The sums that pushing builds up."""
    sums: Array
    pushes: bool
    walk: RandomWalk
    damping: float
    tolerance: float
    steps: int
    """How many to take, or -1 for as many as the tolerance needs."""


@compiled
def _work(
    rule: RankRule,
    state: Ranks,
    counters: Array,
    begin: int,
    end: int,
    buffers: Array,
    shared: bool,
) -> None:
    phase, rows = counters[PHASE], len(state.shares)
    shares = state.shares[counters[ROUNDS] % rows]
    next_shares = shares if phase == _START else state.shares[(counters[ROUNDS] + 1) % rows]
    if phase == _SCATTER:
        offsets, targets = state.outward
        for item in range(begin, end):
            share = shares[item]
            for arc in range(offsets[item], offsets[item + 1]):
                fetch_add(
                    state.received, targets[arc], rule.carried(state.walk, arc, share), shared
                )
        return
    offsets, sources = state.inward
    teleport, total, in_sinks, change = state.sums[_TELEPORT], 0.0, 0.0, 0.0
    for item in range(begin, end):
        vertex, received = np.uint32(item), 0.0
        if state.pushes:
            received, state.received[vertex] = state.received[vertex], 0.0
        elif phase == _GATHER:
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                received += rule.carried(state.walk, arc, shares[sources[arc]])
        rank = rule.landing(state.walk, vertex, teleport) + received
        out = rule.outflow(state.walk, state.outward, vertex)
        change += abs(rank - state.ranks[vertex])
        total += rank
        in_sinks += 0.0 if out else rank
        state.ranks[vertex], next_shares[vertex] = rank, state.damping * rank / (out or 1.0)
    fetch_add(state.sums, _TOTAL, total, shared)
    fetch_add(state.sums, _IN_SINKS, in_sinks, shared)
    fetch_add(state.sums, _CHANGE, change, shared)
    fetch_add(counters, ACTIVE, end - begin, shared)


@compiled
def _advance(rule: RankRule, state: Ranks, counters: Array) -> None:
    sums, phase = state.sums, counters[PHASE]
    if phase != _GATHER:
        counters[ROUNDS] -= 1  # only a finished step counts
    if phase == _SCATTER:
        counters[PHASE] = _GATHER
        return
    total = sums[_TOTAL]
    residual = state.damping * sums[_CHANGE] + (1 - state.damping) * abs(total - sums[_LAST_TOTAL])
    close = phase == _GATHER and residual <= state.tolerance * (1 - state.damping) * total
    if counters[ROUNDS] == state.steps or (close and state.steps < 0):
        counters[ITEMS] = 0
    sums[_TELEPORT] = ((1 - state.damping) * total + state.damping * sums[_IN_SINKS]) / len(
        state.ranks
    )
    sums[_LAST_TOTAL] = total
    sums[_TOTAL] = sums[_IN_SINKS] = sums[_CHANGE] = 0.0
    counters[PHASE] = _SCATTER if state.pushes else _GATHER


class PowerIteration(Schedule[Ranks]):
    work, advance = _work, _advance

    def layout(self) -> CpuLayout:
        turned = self.config.direction == "pull" and self.problem.graph.directed
        return CpuLayout(transposed=turned, weighted=is_weighted(self.problem))

    def least_threads(self) -> int:
        pushes = self.config.direction == "push"
        return THREADS_FOR_ATOMIC_SUMS if pushes else super().least_threads()

    def allocate(self, arcs: CpuArcs, vertices: int) -> Ranks:
        pushes, steps = self.config.direction == "push", self.problem.parameter("iterations")
        return Ranks(
            outward=arcs.outward,
            inward=arcs.inward,
            ranks=np.empty(vertices),
            shares=np.empty((1 if pushes or self.config.update == "async" else 2, vertices)),
            received=np.empty(vertices if pushes else 0),
            sums=np.empty(_TELEPORT + 1),
            pushes=pushes,
            walk=walk_of(self.problem, arcs, vertices),
            damping=damping_of(self.problem),
            tolerance=float(self.problem.parameter("tolerance")),
            steps=-1 if steps is None else int(steps),
        )

    def load(self, state: Ranks, vector: Array) -> None:
        load_jumps(state.walk, vector)

    def reset(self, state: Ranks, counters: Array, source: int | None) -> None:
        aim_jumps(state.walk, source)
        for array in (state.ranks, state.received, state.sums):
            array.fill(0)
        state.sums[_TELEPORT] = 1 / len(state.ranks)  # all that the starting phase hands out
        self.plan_sweep(counters)

    def result(self, state: Ranks, counters: Array) -> Array:
        return state.ranks / state.sums[_LAST_TOTAL]
