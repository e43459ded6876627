"""PageRank by pushing signed residuals.

A push moves a vertex's residual into its rank x, and a damped share to each out-neighbour's
residual. Teleporting and sinks would add the same to every residual, and Gx - x sums to 0 for the
Google matrix G, so taking the mean off the residuals after a round makes them exactly Gx - x. Then
x / sum(x) is within |Gx - x| / ((1 - d) * sum(x)) of the true vector in L1, which ends the query.
"""

from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.pr import damping_of
from eegraph_tune.engines.cpu.atomics import THREADS_FOR_ATOMIC_SUMS, exchange, fetch_add
from eegraph_tune.engines.cpu.compiler import compiled, vectorised
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows, degree
from eegraph_tune.engines.cpu.rounds import ACTIVE, ITEMS
from eegraph_tune.engines.cpu.schedules.base import Schedule

_THRESHOLD, _TOTAL = range(2)

_WORTHWHILE = 0.5
"""A data-driven push needs this share of the mean residual an arc. Under 1, some vertex has it."""


class Residuals(NamedTuple):
    rows: Rows
    ranks: np.ndarray
    residuals: np.ndarray
    seen: np.ndarray
    """What a round reads: `residuals` if async, and their copy from its start if sync."""
    sums: np.ndarray
    sync: bool
    worthwhile: float
    damping: float
    tolerance: float


@compiled
def _work(
    rule: None,
    state: Residuals,
    counters: np.ndarray,
    begin: int,
    end: int,
    buffers: np.ndarray,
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
        share = state.damping * amount / max(arcs, 1)
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            fetch_add(state.residuals, targets[arc], share, shared)
    fetch_add(counters, ACTIVE, active, shared)


@vectorised
def _advance(rule: None, state: Residuals, counters: np.ndarray) -> None:
    residuals, vertices = state.residuals, len(state.ranks)
    total, excess, norm = 0.0, 0.0, 0.0
    for vertex in range(vertices):
        total += state.ranks[vertex]
        excess += residuals[vertex]
    mean = excess / vertices
    for vertex in range(vertices):
        residuals[vertex] -= mean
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
            damping=damping_of(self.problem),
            tolerance=float(self.problem.parameter("tolerance")),
        )

    def reset(self, state: Residuals, counters: np.ndarray, source: int | None) -> None:
        """The first round pushes the uniform vector whole."""
        state.ranks.fill(0)
        state.sums.fill(0)
        state.residuals.fill(1 / len(state.ranks))
        state.seen.fill(1 / len(state.ranks))
        self.plan_sweep(counters)

    def result(self, state: Residuals, counters: np.ndarray) -> np.ndarray:
        return state.ranks / state.sums[_TOTAL]
