"""Relaxation: active vertices offer values along their arcs until no offer is an improvement.

One kernel an algorithm runs the thesis's four variants, queues, and near-far buckets (Davidson et
al., 2014). They differ in which vertices a round visits and in which array it reads, and the
branches that choose are the same for a whole query, so they cost next to nothing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import infinity
from eegraph_tune.engines.cpu import rounds
from eegraph_tune.engines.cpu.atomics import AHEAD, compare_exchange, exchange, fetch_add, prefetch
from eegraph_tune.engines.cpu.compiler import Array, compiled, function_bundle
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, BUFFER, EFFORT, FOUND, ITEMS, ROUNDS, flush
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.queues import gather, plan_round

_FAR = rounds.OWN  # the length of the far pile
_FLAGS_AN_ARC = 4  # flags that can be scanned in the time that an arc takes
_FINER_WIDTHS = 16  # a path's width can stay the same for any number of arcs; its length cannot


@function_bundle
class Rule(NamedTuple):
    """All that sets one relaxing algorithm apart from another."""

    offer: Callable[[Any, Array, Any], Any]
    """Compiled: what a vertex with this value offers along this arc, given all the weights."""
    better: Callable[[Any, Any], bool]
    """`operator.lt` or `operator.gt`."""


class Frontier(NamedTuple):
    rows: Rows
    weights: Array
    values: Array
    marks: Array
    """1 where a value has changed since its vertex last offered it."""
    seen_values: Array
    seen_marks: Array
    """What a round reads: the two above if async, and their copies from its start if sync."""
    queues: Array
    """This round's vertices and the next one's, by the round's parity."""
    far: Array
    """Vertices that were reached beyond the horizon. Each enters once, and `parked` says so."""
    parked: Array
    horizon: Array
    """One number: the highest cost that is queued rather than parked."""
    width: float
    unreached: Any
    sync: bool
    data_driven: bool
    queued: bool


@compiled
def _cost(rule: Rule, value: Any) -> float:
    """A value on a scale where lower is better. Rounding only moves a bucket's edge."""
    return float(value) if rule.better(0, 1) else -float(value)


@compiled
def _work(
    rule: Rule, state: Frontier, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, targets = state.rows
    values, horizon, parity = state.values, state.horizon[0], counters[ROUNDS] & 1
    queue, next_queue = state.queues[parity], state.queues[1 - parity]
    active = found = near = far = np.int64(0)
    for item in range(begin, end):
        vertex = queue[item] if state.queued else np.uint32(item)
        if state.queued and item + 2 * AHEAD < end:
            soon, later = queue[item + AHEAD], queue[item + 2 * AHEAD]
            prefetch(offsets, later)
            prefetch(state.seen_values, soon)
            prefetch(targets, offsets[soon])
            if len(state.weights):
                prefetch(state.weights, offsets[soon])
        if state.data_driven:
            if not state.seen_marks[vertex]:
                continue
            exchange(state.seen_marks, vertex, 0, shared)  # first, so that no change is missed
        value = state.seen_values[vertex]
        if value == state.unreached:
            continue
        active += 1
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            target, offer = targets[arc], rule.offer(value, state.weights, arc)
            held = values[target]
            while rule.better(offer, held):
                before = compare_exchange(values, target, held, offer, shared)
                if before == held:
                    break
                held = before
            else:
                continue
            if not state.queued:
                found += 1
                if state.data_driven:
                    exchange(state.marks, target, 1, shared and not state.sync)
            elif _cost(rule, offer) <= horizon:
                if not exchange(state.marks, target, 1, shared):
                    near = gather(target, buffers[0], near, next_queue, counters, shared)
            elif not state.parked[target] and not exchange(state.parked, target, 1, shared):
                buffers[1, far] = target
                far += 1
                if far == BUFFER:
                    flush(buffers[1], far, state.far, counters, _FAR, shared)
                    far = np.int64(0)
    flush(buffers[0], near, next_queue, counters, FOUND, shared)
    flush(buffers[1], far, state.far, counters, _FAR, shared)
    fetch_add(counters, FOUND, found, shared)
    fetch_add(counters, ACTIVE, active, shared)


@compiled
def _advance(rule: Rule, state: Frontier, counters: Array) -> None:
    vertices, arcs, found = len(state.values), len(state.rows.targets), counters[FOUND]
    if not state.queued:
        if state.sync:
            for vertex in range(vertices):
                state.seen_values[vertex] = state.values[vertex]
            for vertex in range(len(state.marks)):
                state.seen_marks[vertex], state.marks[vertex] = state.marks[vertex], 0
        counters[ITEMS] = vertices if found else 0
        flagged = vertices // _FLAGS_AN_ARC + found * (1 + arcs // vertices)
        counters[EFFORT] = flagged if state.data_driven else vertices + arcs
        return
    queue = state.queues[counters[ROUNDS] & 1]
    if not found:
        found = _open_bucket(rule, state, counters, queue)
    if state.sync:
        for item in range(found):
            changed = queue[item]
            state.seen_values[changed] = state.values[changed]
            state.seen_marks[changed], state.marks[changed] = 1, 0
    plan_round(state.rows, queue[:found], counters)


@compiled
def _open_bucket(rule: Rule, state: Frontier, counters: Array, queue: Array) -> int:
    """Move the horizon a width past the nearest far vertex, and queue those that it takes in."""
    far, waiting, nearest = state.far, 0, np.inf
    for item in range(counters[_FAR]):
        cost = _cost(rule, state.values[far[item]])
        if cost > state.horizon[0]:  # the others came nearer, and have had their turn
            far[waiting] = far[item]
            waiting += 1
            nearest = cost if cost < nearest else nearest
    horizon, queued, left = nearest + state.width, 0, 0
    for item in range(waiting):
        vertex = far[item]
        if _cost(rule, state.values[vertex]) <= horizon:
            queue[queued], state.marks[vertex] = vertex, 1
            queued += 1
        else:
            far[left] = vertex
            left += 1
    counters[rounds.SPENT] += counters[_FAR]
    state.horizon[0], counters[_FAR] = horizon, left
    return queued


class Relax(Schedule[Frontier]):
    """From a source, which starts at the best value; or from every vertex, at its own number."""

    work, advance = _work, _advance
    output = "values"

    def layout(self) -> CpuLayout:
        graph, algorithm = self.problem.graph, self.problem.algorithm
        both_ways = graph.directed and not algorithm.takes_source
        return CpuLayout(symmetrised=both_ways, weighted=algorithm.uses_weights)

    def allocate(self, arcs: CpuArcs, vertices: int) -> Frontier:
        config = self.config
        sync, queued = config.update == "sync", config.activation == "queue"
        data_driven, piled = config.activation != "topology", vertices if config.width else 0
        unreached = self._extremes()[1]
        values = np.empty(vertices, unreached.dtype)
        marks = np.empty(vertices if data_driven else 0, np.uint8)
        return Frontier(
            rows=arcs.outward,
            weights=arcs.weights,
            values=values,
            marks=marks,
            seen_values=np.empty_like(values) if sync else values,
            seen_marks=np.empty_like(marks) if sync else marks,
            queues=np.empty((2, vertices if queued else 0), np.uint32),
            far=np.empty(piled, np.uint32),
            parked=np.empty(piled, np.uint8),
            horizon=np.empty(1),
            width=self._bucket_width(),
            unreached=unreached,
            sync=sync,
            data_driven=data_driven,
            queued=queued,
        )

    def reset(self, state: Frontier, counters: Array, source: Any) -> None:
        """`source` may also be an array of distinct vertices, which count as one."""
        state.marks.fill(0)
        state.parked.fill(0)
        state.horizon[0] = -np.inf if self.config.width else np.inf
        self.plan_sweep(counters)
        if source is None:
            state.values[:] = np.arange(len(state.values), dtype=np.uint32)
            state.seen_marks.fill(1)
            if state.queued:
                state.queues[0] = state.values
        else:
            state.values.fill(state.unreached)
            state.values[source] = self._extremes()[0]
            state.seen_marks.fill(0)
            if state.data_driven:
                state.seen_marks[source] = 1
            if state.queued:
                counters[ITEMS] = counters[EFFORT] = count = np.size(source)
                state.queues[0, :count] = source
        if state.sync:
            state.seen_values[:] = state.values

    def _extremes(self) -> tuple[np.generic, np.generic]:
        """The best value and the worst."""
        value_type = self.problem.algorithm.value_type(self.problem.graph)
        zero, inf = value_type.type(0), infinity(value_type)
        return (zero, inf) if self.rule.better(0, 1) else (inf, zero)

    def _bucket_width(self) -> float:
        graph = self.problem.graph
        if not self.config.width or not graph.edges:
            return 0.0
        quarter = graph.weight_range.mean * graph.vertices / graph.edges / 4
        return self.config.width * quarter / (1 if self.rule.better(0, 1) else _FINER_WIDTHS)
