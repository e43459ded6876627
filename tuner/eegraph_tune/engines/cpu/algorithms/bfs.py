"""BFS: a vertex offers one hop more than it has, and the fewest win.

`switch` optimises the direction (Beamer, Asanović and Patterson, 2012). A thin frontier pushes
along its out-arcs. Once it holds a good part of the unexplored arcs, each unreached vertex instead
pulls: it looks among its in-arcs for one from the frontier, and stops at the first.
"""

import operator
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu import rounds
from eegraph_tune.engines.cpu.atomics import AHEAD, compare_exchange, fetch_add, prefetch
from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows, degree
from eegraph_tune.engines.cpu.rounds import (
    ACTIVE,
    BUFFER,
    EFFORT,
    FOUND,
    ITEMS,
    PHASE,
    ROUNDS,
    flush,
)
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.queues import gather, look_ahead
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule

_PUSH, _PULL = 0, 1
_UNEXPLORED = rounds.OWN  # arcs out of the vertices that are not yet reached
_FRONTIER = rounds.OWN + 1  # the vertices in this round's queue
_UNREACHED = np.uint32(2**32 - 1)


class Levels(NamedTuple):
    outward: Rows
    inward: Rows
    hops: Array
    queues: Array
    bitmaps: Array
    """The frontier as a pulling round reads it, and the next one. Both go by the round's parity."""
    alpha: int
    beta: int


@compiled
def _work(
    rule: None, state: Levels, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    """A pushing round's items are the queue's vertices; a pulling one's are the bitmap's words."""
    hops, level, parity = state.hops, counters[ROUNDS] + 1, counters[ROUNDS] & 1
    buffer, queue, next_queue = buffers[0], state.queues[parity], state.queues[1 - parity]
    held = found_arcs = np.int64(0)
    for item in range(begin, end):
        if counters[PHASE] == _PULL:
            offsets, sources = state.inward
            frontier, word = state.bitmaps[parity], 0
            for number in range(64 * item, min(64 * item + 64, len(hops))):
                vertex = np.uint32(number)
                if number + 4 * AHEAD < len(hops):
                    prefetch(sources, offsets[vertex + 4 * AHEAD])
                if hops[vertex] != _UNREACHED:
                    continue
                for arc in range(offsets[vertex], offsets[vertex + 1]):
                    source = np.int64(sources[arc])
                    if frontier[source >> 6] >> (source & 63) & 1:
                        hops[vertex], buffer[held] = level, vertex
                        held += 1
                        found_arcs += degree(state.outward, vertex)
                        word |= 1 << (number & 63)
                        break
            state.bitmaps[1 - parity, item] = word
            if held > BUFFER - 64:
                flush(buffer, held, next_queue, counters, FOUND, shared)
                held = np.int64(0)
            continue
        offsets, targets = state.outward
        vertex = queue[item]
        look_ahead(state.outward, queue, item, end)
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            target = targets[arc]
            if hops[target] != _UNREACHED:
                continue
            if compare_exchange(hops, target, _UNREACHED, level, shared) == _UNREACHED:
                held = gather(target, buffer, held, next_queue, counters, shared)
                found_arcs += degree(state.outward, target)
    flush(buffer, held, next_queue, counters, FOUND, shared)
    fetch_add(counters, rounds.FOUND_ARCS, found_arcs, shared)
    if begin == 0:
        counters[ACTIVE] = counters[_FRONTIER]


@compiled
def _advance(rule: None, state: Levels, counters: Array) -> None:
    vertices, found, found_arcs = len(state.hops), counters[FOUND], counters[rounds.FOUND_ARCS]
    growing, frontier = found > counters[_FRONTIER], state.bitmaps[counters[ROUNDS] & 1]
    if counters[PHASE] == _PULL:
        pull = growing or found * state.beta >= vertices
    else:
        # Pulling looks at every vertex, so it cannot pay while pushing looks at far fewer arcs.
        pull = growing and found_arcs * state.alpha > max(counters[_UNEXPLORED], vertices)
        if pull:
            for word in range(len(frontier)):
                frontier[word] = 0
            for item in range(found):
                vertex = np.int64(state.queues[counters[ROUNDS] & 1, item])
                frontier[vertex >> 6] |= 1 << (vertex & 63)
    counters[_UNEXPLORED] -= found_arcs
    counters[_FRONTIER] = found
    counters[PHASE] = _PULL if pull else _PUSH
    counters[ITEMS] = len(frontier) if pull else found
    pulling = vertices + counters[_UNEXPLORED] // state.alpha
    counters[EFFORT] = pulling if pull else found + found_arcs


class Switch(Schedule[Levels]):
    work, advance = _work, _advance
    output = "hops"

    def layout(self) -> CpuLayout:
        return CpuLayout(transposed=self.problem.graph.directed)

    def allocate(self, arcs: CpuArcs, vertices: int) -> Levels:
        return Levels(
            outward=arcs.outward,
            inward=arcs.inward,
            hops=np.empty(vertices, np.uint32),
            queues=np.empty((2, vertices), np.uint32),
            bitmaps=np.empty((2, -(-vertices // 64)), np.int64),
            alpha=self.config.alpha,
            beta=self.config.beta,
        )

    def reset(self, state: Levels, counters: Array, source: Any) -> None:
        """`source` may also be an array of distinct vertices, which count as one."""
        starts, offsets = np.atleast_1d(source), state.outward.offsets
        state.hops.fill(_UNREACHED)
        state.hops[starts], state.queues[0, : len(starts)] = 0, starts
        counters[ITEMS] = counters[EFFORT] = counters[_FRONTIER] = len(starts)
        own_arcs = int((offsets[starts + 1] - offsets[starts]).sum())
        counters[_UNEXPLORED] = self.problem.graph.edges - own_arcs


@compiled
def one_more_hop(hops: Any, weights: Array, arc: int) -> Any:
    return hops + 1


def schedule(problem: Problem, config: Config) -> Schedule:
    if config.direction == "switch":
        return Switch(problem, config)
    return Relax(problem, config, Rule(one_more_hop, operator.lt))
