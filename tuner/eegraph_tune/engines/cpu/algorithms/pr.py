"""PageRank, by power iteration or by pushing signed residuals.

Power iteration goes by push, by pull, or by pull in place (Gauss-Seidel). A sweep applies the
column-stochastic Google matrix G to a mix of old and new ranks. Whatever the mix, the new ranks x
satisfy |Gx - x| <= d * change + (1 - d) * |drift of their sum| in L1. In place the sum drifts from
1. Teleporting in proportion to it and dividing at the end spares the many sweeps that pulling it
back would take.

A push moves a vertex's residual into its rank x, and a damped share to each out-neighbour's
residual. Jumps and sinks would add a multiple of the jumps' vector, and Gx - x sums to 0, so taking
that multiple off after a round makes the residuals exactly Gx - x.

Either way, x / sum(x) is within |Gx - x| / ((1 - d) * sum(x)) of the true vector in L1. That bound
ends the query.
"""

from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms import pr
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.atomics import THREADS_FOR_ATOMIC_SUMS, exchange, fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined, vectorised
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows, degree
from eegraph_tune.engines.cpu.rounds import ACTIVE, ITEMS, PHASE, ROUNDS
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.errors import InputError
from eegraph_tune.graph.parallel import frozen

_START, _SCATTER, _GATHER = range(3)
_TOTAL, _IN_SINKS, _CHANGE, _LAST_TOTAL, _TELEPORT, _THRESHOLD, _SUMS = range(7)

_WORTHWHILE = 0.5
"""A data-driven push needs this share of the mean residual an arc. Under 1, some vertex has it."""


class RandomWalk(NamedTuple):
    """An array is None where all of its entries would be equal, and is then compiled away."""

    weights: Array | None
    out_weights: Array | None
    jumps: Array | None
    damping: float
    tolerance: float


@inlined
def outflow(out_weights: Array | None, rows: Rows, vertex: np.uint32) -> Any:
    """What a vertex's rank is divided by. It is 0 for a sink."""
    return degree(rows, vertex) if out_weights is None else out_weights[vertex]


@inlined
def carried(weights: Array | None, arc: int, share: float) -> float:
    """What arrives at the end of an arc."""
    return share if weights is None else share * weights[arc]


@inlined
def landing(jumps: Array | None, vertex: np.uint32, mean: float) -> float:
    """A vertex's part of the jumps, given the mean part."""
    return mean if jumps is None else mean * len(jumps) * jumps[vertex]


class RankSchedule(Schedule):
    """A schedule whose state has the `walk`, the `ranks` and a few `sums` over them."""

    def walk(self, arcs: CpuArcs, vertices: int) -> RandomWalk:
        problem, weighted = self.problem, pr.is_weighted(self.problem)
        jumps = np.zeros(vertices) if problem.algorithm.takes_source else pr.jumps_of(problem)
        return RandomWalk(
            weights=arcs.weights if weighted else None,
            out_weights=frozen(pr.out_weights(problem.graph)) if weighted else None,
            jumps=None if jumps is None else np.array(jumps),
            damping=pr.damping_of(problem),
            tolerance=float(problem.parameter("tolerance")),
        )

    def load(self, state: Any, vector: Array) -> None:
        if state.walk.jumps is None or vector.shape != state.walk.jumps.shape:
            raise InputError("only a personalised PageRank takes a vector, with an entry a vertex")
        state.walk.jumps[:] = vector

    def reset(self, state: Any, counters: Array, source: int | None) -> None:
        """Every jump lands on the query's source, if it has one."""
        if source is not None:
            state.walk.jumps.fill(0)
            state.walk.jumps[source] = 1
        state.ranks.fill(0)
        state.sums.fill(0)
        self.plan_sweep(counters)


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
    steps: int
    """How many to take, or -1 for as many as the tolerance needs."""


@compiled
def _sweep(
    rule: None, state: Ranks, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    walk, phase, rows = state.walk, counters[PHASE], len(state.shares)
    shares = state.shares[counters[ROUNDS] % rows]
    next_shares = shares if phase == _START else state.shares[(counters[ROUNDS] + 1) % rows]
    if phase == _SCATTER:
        offsets, targets = state.outward
        for item in range(begin, end):
            share = shares[item]
            for arc in range(offsets[item], offsets[item + 1]):
                fetch_add(state.received, targets[arc], carried(walk.weights, arc, share), shared)
        return
    offsets, sources = state.inward
    teleport, total, in_sinks, change = state.sums[_TELEPORT], 0.0, 0.0, 0.0
    for item in range(begin, end):
        vertex, received = np.uint32(item), 0.0
        if state.pushes:
            received, state.received[vertex] = state.received[vertex], 0.0
        elif phase == _GATHER:
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                received += carried(walk.weights, arc, shares[sources[arc]])
        rank = landing(walk.jumps, vertex, teleport) + received
        out = outflow(walk.out_weights, state.outward, vertex)
        change += abs(rank - state.ranks[vertex])
        total += rank
        in_sinks += 0.0 if out else rank
        state.ranks[vertex], next_shares[vertex] = rank, walk.damping * rank / (out or 1.0)
    fetch_add(state.sums, _TOTAL, total, shared)
    fetch_add(state.sums, _IN_SINKS, in_sinks, shared)
    fetch_add(state.sums, _CHANGE, change, shared)
    fetch_add(counters, ACTIVE, end - begin, shared)


@compiled
def _end_sweep(rule: None, state: Ranks, counters: Array) -> None:
    walk, sums, phase = state.walk, state.sums, counters[PHASE]
    if phase != _GATHER:
        counters[ROUNDS] -= 1  # only a finished step counts
    if phase == _SCATTER:
        counters[PHASE] = _GATHER
        return
    total = sums[_TOTAL]
    residual = walk.damping * sums[_CHANGE] + (1 - walk.damping) * abs(total - sums[_LAST_TOTAL])
    close = phase == _GATHER and residual <= walk.tolerance * (1 - walk.damping) * total
    if counters[ROUNDS] == state.steps or (close and state.steps < 0):
        counters[ITEMS] = 0
    jumping = (1 - walk.damping) * total + walk.damping * sums[_IN_SINKS]
    sums[_TELEPORT] = jumping / len(state.ranks)
    sums[_LAST_TOTAL] = total
    sums[_TOTAL] = sums[_IN_SINKS] = sums[_CHANGE] = 0.0
    counters[PHASE] = _SCATTER if state.pushes else _GATHER


class PowerIteration(RankSchedule):
    work, advance = _sweep, _end_sweep

    def layout(self) -> CpuLayout:
        turned = self.config.direction == "pull" and self.problem.graph.directed
        return CpuLayout(transposed=turned, weighted=pr.is_weighted(self.problem))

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
            sums=np.empty(_SUMS),
            pushes=pushes,
            walk=self.walk(arcs, vertices),
            steps=-1 if steps is None else int(steps),
        )

    def reset(self, state: Ranks, counters: Array, source: int | None) -> None:
        super().reset(state, counters, source)
        state.received.fill(0)
        state.sums[_TELEPORT] = 1 / len(state.ranks)  # all that the starting phase hands out

    def result(self, state: Ranks, counters: Array) -> Array:
        return state.ranks / state.sums[_LAST_TOTAL]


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


@compiled
def _push(
    rule: None,
    state: Residuals,
    counters: Array,
    begin: int,
    end: int,
    buffers: Array,
    shared: bool,
) -> None:
    offsets, targets = state.rows
    walk, threshold, active = state.walk, state.sums[_THRESHOLD], 0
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
        share = walk.damping * amount / (outflow(walk.out_weights, state.rows, vertex) or 1.0)
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            fetch_add(state.residuals, targets[arc], carried(walk.weights, arc, share), shared)
    fetch_add(counters, ACTIVE, active, shared)


@vectorised
def _rebalance(rule: None, state: Residuals, counters: Array) -> None:
    walk, residuals, vertices = state.walk, state.residuals, len(state.ranks)
    total, excess, norm = 0.0, 0.0, 0.0
    for vertex in range(vertices):
        total += state.ranks[vertex]
        excess += residuals[vertex]
    mean = excess / vertices
    for vertex in range(vertices):
        residuals[vertex] -= landing(walk.jumps, np.uint32(vertex), mean)
        norm += abs(residuals[vertex])
    if state.sync:
        for vertex in range(vertices):
            state.seen[vertex] = residuals[vertex]
    state.sums[_THRESHOLD] = state.worthwhile * norm / (vertices + len(state.rows.targets))
    state.sums[_TOTAL] = total
    if norm <= walk.tolerance * (1 - walk.damping) * total:
        counters[ITEMS] = 0


class Residual(RankSchedule):
    work, advance = _push, _rebalance

    def layout(self) -> CpuLayout:
        return CpuLayout(weighted=pr.is_weighted(self.problem))

    def least_threads(self) -> int:
        return THREADS_FOR_ATOMIC_SUMS

    def allocate(self, arcs: CpuArcs, vertices: int) -> Residuals:
        residuals, sync = np.empty(vertices), self.config.update == "sync"
        return Residuals(
            rows=arcs.outward,
            ranks=np.empty(vertices),
            residuals=residuals,
            seen=np.empty(vertices) if sync else residuals,
            sums=np.empty(_SUMS),
            sync=sync,
            worthwhile=0.0 if self.config.activation == "topology" else _WORTHWHILE,
            walk=self.walk(arcs, vertices),
        )

    def reset(self, state: Residuals, counters: Array, source: int | None) -> None:
        """The first round pushes the jumps' vector whole."""
        super().reset(state, counters, source)
        jumps = state.walk.jumps
        state.residuals[:] = state.seen[:] = 1 / len(state.ranks) if jumps is None else jumps

    def result(self, state: Residuals, counters: Array) -> Array:
        ranks = state.ranks / state.sums[_TOTAL]
        return ranks.clip(min=0, out=ranks)  # a signed residual can overshoot


def schedule(problem: Problem, config: Config) -> Schedule:
    return (PowerIteration if config.method == "power" else Residual)(problem, config)
