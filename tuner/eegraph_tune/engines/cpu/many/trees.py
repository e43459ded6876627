"""The tree of best paths, found on the host from the values that a plain search has left.

It is a second search, by levels, along the arcs that attain the values. So it has no cycle whatever
the weights, and is always the same: fewest hops, and then the lowest parent. A vertex's *claim*
holds both, the hops above the parent, so the smallest claim wins.
"""

import time
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu import kernels, rounds
from eegraph_tune.engines.cpu.algorithms import schedule_of
from eegraph_tune.engines.cpu.atomics import AHEAD, compare_exchange, prefetch
from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows
from eegraph_tune.engines.cpu.rounds import BUFFER, EFFORT, FOUND, ITEMS, ROUNDS, flush
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.queues import look_ahead, plan_round
from eegraph_tune.engines.cpu.schedules.relax import Rule
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import frozen_rows, row_spans
from eegraph_tune.graph.csr import Arrays
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit

_UNCLAIMED, _ONE, _WORD = 2**63 - 1, np.uint64(1), np.uint64(64)
_RELAXING = Config("async", "queue", "thread")

_kernels: dict[Any, Any] = {}
"""By the rule and the arrays' types. Finding one anew takes as long as a small graph's tree."""


class Claims(NamedTuple):
    rows: Rows
    weights: Array
    values: Array
    claims: Array
    queues: Array
    unreached: Any


@compiled
def _work(
    rule: Rule, state: Claims, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    """Whether an arc attains cannot be predicted, so a row's answers are gathered as bits."""
    (offsets, targets), values, level = state.rows, state.values, counters[ROUNDS]
    heads, tails, queue, held = buffers[0], buffers[1], state.queues[level & 1], np.uint64(0)
    for item in range(begin, end):
        look_ahead(state.rows, queue, item, end)
        if item + AHEAD < end:
            prefetch(values, queue[item + AHEAD])
            prefetch(state.weights, offsets[queue[item + AHEAD]] * (len(state.weights) > 0))
        vertex = queue[item]
        value, stop = values[vertex], offsets[vertex + 1]
        for first in range(offsets[vertex], stop, _WORD):
            attaining = np.uint64(0)
            for arc in range(first, min(first + _WORD, stop)):
                offer = rule.offer(value, state.weights, arc)
                attains = (offer == values[targets[arc]]) & (offer != state.unreached)
                attaining |= np.uint64(attains) << (arc - first)
            while attaining:
                heads[held], tails[held] = targets[first + trailing_zeros(attaining)], vertex
                attaining, held = attaining & (attaining - _ONE), held + _ONE
            if held + _WORD > BUFFER:
                held = _claim(state, counters, buffers, held, shared)
    _claim(state, counters, buffers, held, shared)


@compiled
def _claim(state: Claims, counters: Array, buffers: Array, held: Any, shared: bool) -> np.uint64:
    """Claim the heads of the buffered arcs, and queue those that had no claim. Returns 0."""
    heads, claims, hops, fresh = buffers[0], state.claims, counters[ROUNDS] + 1, 0
    for place in range(held):
        prefetch(claims, heads[place])
    for place in range(held):
        head, claim = heads[place], hops << 32 | buffers[1, place]
        known = claims[head]
        while claim < known:
            before = compare_exchange(claims, head, known, claim, shared)
            known = claim if before == known else before
            heads[fresh], fresh = head, fresh + (before == _UNCLAIMED)
    flush(heads, fresh, state.queues[hops & 1], counters, FOUND, shared)
    return np.uint64(0)


@compiled
def _advance(rule: Rule, state: Claims, counters: Array) -> None:
    plan_round(state.rows, state.queues[counters[ROUNDS] & 1, : counters[FOUND]], counters)


class Tree(Schedule[Claims]):
    work, advance = _work, _advance

    @staticmethod
    def of(problem: Problem) -> "Tree":
        return Tree(problem, _RELAXING, schedule_of(problem, _RELAXING).rule)

    def layout(self) -> CpuLayout:
        return CpuLayout(weighted=self.problem.uses_weights)

    def allocate(self, arcs: CpuArcs, vertices: int) -> Claims:
        query = Query.of(self.problem)
        return Claims(
            rows=arcs.outward,
            weights=arcs.weights,
            values=np.empty(0, query.value_type),
            claims=np.empty(vertices, np.int64),
            queues=np.empty((2, vertices), np.uint32),
            unreached=query.unreached,
        )

    def reset(self, state: Claims, counters: Array, source: Any) -> None:
        state.claims.fill(_UNCLAIMED)
        state.claims[source], state.queues[0, : len(source)] = NO_VERTEX, source
        counters[ITEMS] = counters[EFFORT] = len(source)

    def result(self, state: Claims, counters: Array) -> Array:
        return state.claims.astype(np.uint32)

    def grow(self, starts: Array, values: Array, deadline: float, pool: ThreadPool) -> Array:
        """Each vertex's predecessor, or NO_VERTEX, given the values of a search from `starts`."""
        graph, counters = self.problem.graph, np.zeros(rounds.SLOTS, np.int64)
        state = self.allocate(self.layout().build(graph), graph.vertices)._replace(values=values)
        counters[rounds.WIDE] = pool.wide(self.least_threads())
        self.reset(state, counters, starts)
        if (types := (self.rule, values.dtype, state.weights.dtype)) not in _kernels:
            _kernels[types] = kernels.load(kernels.needed_by(self, state))
        pool.run(_kernels[types], state, counters, deadline)
        return self.result(state, counters)


def tree_of(problem: Problem, starts: Array, values: Array, seconds: float, deep: bool) -> Array:
    """Each vertex's predecessor, or NO_VERTEX, given the values of a search from `starts`.

    One pass in order is far quicker than levels for hops along edges, and on a `deep` graph, whose
    levels are thin and scattered.
    """
    query, deadline = Query.of(problem), time.perf_counter() + seconds
    parents = np.full(len(values), NO_VERTEX, np.uint32)
    rows = frozen_rows(problem.graph, problem.uses_weights)
    if problem.algorithm.levelled and not problem.graph.directed:
        look = partial(
            _look_upwards, rows, values, values.astype(np.uint8), query.unreached, parents
        )
        parallel.each(lambda span: look(span.start, span.stop), row_spans(rows[0], parallel.BLOCK))
        return parents
    if deep and not query.widest:
        rising, ties = _lowest_parents(rows, values, query.unreached, parents)
        if rising:
            _settle(ties[values[ties >> 32].argsort(kind="stable")], parents)
            return parents
    with closing(ThreadPool(host.cores())) as pool:
        return Tree.of(problem).grow(starts, values, deadline, pool)


@cached_jit
def _look_upwards(
    rows: Arrays,
    hops: Array,
    low_bytes: Array,
    unreached: Any,
    parents: Array,
    begin: int,
    end: int,
) -> None:
    """Where arcs go both ways, a vertex's parent is its first neighbour of one hop fewer.

    The hops' low bytes rule out the others, and stay in the cache.
    """
    offsets, targets, _ = rows
    for vertex in range(begin, end):
        if 0 < hops[vertex] < unreached:
            above = hops[vertex] - np.uint32(1)
            for other in targets[offsets[vertex] : offsets[vertex + 1]]:
                if low_bytes[other] == np.uint8(above) and hops[other] == above:
                    parents[vertex] = other
                    break


@cached_jit
def _lowest_parents(
    rows: Arrays, values: Array, unreached: Any, parents: Array
) -> tuple[bool, Array]:
    """Give each vertex its lowest parent, and list its other attaining arcs, head above tail.

    False if an attaining arc adds nothing to the value, since parents could then form a cycle.
    """
    (offsets, targets, weights), kind, ties = rows, values.dtype.type, [np.int64(0)][:0]
    for tail in range(len(values)):
        for arc in range(offsets[tail], offsets[tail + (values[tail] != unreached)]):
            head = targets[arc]
            offer = values[tail] + kind(weights[arc] if len(weights) else np.uint8(1))
            if offer != values[head] or head == tail:
                continue
            if offer == values[tail]:
                return False, np.array(ties)
            if parents[head] == NO_VERTEX:
                parents[head] = tail
            elif len(weights):
                ties.append(np.int64(head) << 32 | tail)
    return True, np.array(ties)


@cached_jit
def _settle(ties: Array, parents: Array) -> None:
    """Let the parent of fewer hops win each tie. Nearer ties come first, so its hops are final."""
    hops = np.zeros(len(parents), np.uint32)
    for tie in ties:
        head, tail = tie >> 32, tie & NO_VERTEX
        if _hops_to(tail, parents, hops) < _hops_to(np.int64(parents[head]), parents, hops):
            parents[head] = tail


@cached_jit
def _hops_to(vertex: int, parents: Array, hops: Array) -> int:
    """Walks up to a vertex whose hops are known, and notes those of all on the way."""
    above, steps = np.int64(vertex), 0
    while not hops[above] and parents[above] != NO_VERTEX:
        above, steps = np.int64(parents[above]), steps + 1
    below = np.int64(vertex)
    for left in range(steps, 0, -1):
        hops[below], below = hops[above] + left, np.int64(parents[below])
    return hops[vertex]
