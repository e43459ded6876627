"""PageRank by pushing signed residuals.

A push moves a vertex's residual into its rank x, and a damped share to each out-neighbour's
residual. Jumps and sinks would add a multiple of the jumps' vector, and Gx - x sums to 0 for the
Google matrix G, so taking that multiple off after a round makes the residuals exactly Gx - x. Then
x / sum(x) is within |Gx - x| / ((1 - d) * sum(x)) of the true vector in L1, which ends the query.
"""

from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.pr import damping_of, is_weighted
from eegraph_tune.engines.cpu.atomics import THREADS_FOR_ATOMIC_SUMS, exchange, fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, vectorised
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows, degree
from eegraph_tune.engines.cpu.rounds import ACTIVE, ITEMS
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.ranks import (
    RandomWalk,
    RankRule,
    aim_jumps,
    load_jumps,
    walk_of,
)

_THRESHOLD, _TOTAL = range(2)

_WORTHWHILE = 0.5
"""A data-driven push needs this share of the mean residual an arc. Under 1, some vertex has it."""


class Residuals(NamedTuple):
    rows: Rows
    ranks: Array
    residuals: Array
    seen: Array
    """What a round reads: `residuals` if async, and their copy from its start if sync."""
    sums: Array
    sync: bool
    worthwhile: float
    walk: RandomWalk
    damping: float
    tolerance: float


@compiled
def _work(
    rule: RankRule,
    state: Residuals,
    counters: Array,
    begin: int,
    end: int,
    buffers: Array,
    shared: bool,
) -> None:
    offsets, targets = state.rows
    threshold, active = state.sums[_THRESHOLD], 0
    for item in range(begin, end):
        vertex = np.uint32(item)
        amount, arcs = state.seen[vertex], degree(state.rows, vertex)
        if abs(amount) < threshold * (arcs + 1):
            continue
        active += 1
        if state.sync:
            fetch_add(state.residuals, vertex, -amount, shared)
        else:
            amount = exchange(state.residuals, vertex, 0.0, shared)
        state.ranks[vertex] += amount
        share = state.damping * amount / (rule.outflow(state.walk, state.rows, vertex) or 1.0)
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            fetch_add(state.residuals, targets[arc], rule.carried(state.walk, arc, share), shared)
    fetch_add(counters, ACTIVE, active, shared)


@vectorised
def _advance(rule: RankRule, state: Residuals, counters: Array) -> None:
    residuals, vertices = state.residuals, len(state.ranks)
    total, excess, norm = 0.0, 0.0, 0.0
    for vertex in range(vertices):
        total += state.ranks[vertex]
        excess += residuals[vertex]
    mean = excess / vertices
    for vertex in range(vertices):
        residuals[vertex] -= rule.landing(state.walk, np.uint32(vertex), mean)
        norm += abs(residuals[vertex])
    if state.sync:
        for vertex in range(vertices):
            state.seen[vertex] = residuals[vertex]
    state.sums[_THRESHOLD] = state.worthwhile * norm / (vertices + len(state.rows.targets))
    state.sums[_TOTAL] = total
    if norm <= state.tolerance * (1 - state.damping) * total:
        counters[ITEMS] = 0


class Residual(Schedule[Residuals]):
    work, advance = _work, _advance

    def layout(self) -> CpuLayout:
        return CpuLayout(weighted=is_weighted(self.problem))

    def least_threads(self) -> int:
        return THREADS_FOR_ATOMIC_SUMS

    def allocate(self, arcs: CpuArcs, vertices: int) -> Residuals:
        residuals, sync = np.empty(vertices), self.config.update == "sync"
        return Residuals(
            rows=arcs.outward,
            ranks=np.empty(vertices),
            residuals=residuals,
            seen=np.empty(vertices) if sync else residuals,
            sums=np.empty(2),
            sync=sync,
            worthwhile=0.0 if self.config.activation == "topology" else _WORTHWHILE,
            walk=walk_of(self.problem, arcs, vertices),
            damping=damping_of(self.problem),
            tolerance=float(self.problem.parameter("tolerance")),
        )

    def load(self, state: Residuals, vector: Array) -> None:
        load_jumps(state.walk, vector)

    def reset(self, state: Residuals, counters: Array, source: int | None) -> None:
        """The first round pushes the jumps' vector whole."""
        aim_jumps(state.walk, source)
        state.ranks.fill(0)
        state.sums.fill(0)
        jumps = state.walk.jumps
        state.residuals[:] = state.seen[:] = jumps if len(jumps) else 1 / len(state.ranks)
        self.plan_sweep(counters)

    def result(self, state: Residuals, counters: Array) -> Array:
        ranks = state.ranks / state.sums[_TOTAL]
        return ranks.clip(min=0, out=ranks)  # a signed residual can overshoot
