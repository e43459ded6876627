"""MSF by Borůvka's algorithm: every tree takes its lightest edge to another, until none has one.

With `flags`, a vertex keeps its lightest arc out of its tree, and reads its row again only when
that arc has fallen inside. With `topology` it reads its weights every round, but looks up only the
ends of arcs that could beat its tree's best so far.
"""

from typing import NamedTuple

import numpy as np

from eegraph_tune.engines.cpu.algorithms.cc import root_of
from eegraph_tune.engines.cpu.atomics import compare_exchange, fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows, signed
from eegraph_tune.engines.cpu.rounds import ACTIVE, EFFORT, FOUND, ITEMS, PHASE, ROUNDS
from eegraph_tune.engines.cpu.schedules.base import Schedule

_PROPOSE, _HOOK, _FLATTEN = range(3)
_NONE = 2**32 - 1


class Trees(NamedTuple):
    rows: Rows
    weights: Array
    roots: Array
    parents: Array
    """Of each vertex that is or has been a root."""
    ends: Array
    costs: Array
    """The far end and the weight of the arc that each vertex proposes."""
    proposers: Array
    """For each root, the vertex of its tree whose arc is the lightest."""
    edges: Array
    """The result: a root's row holds the edge by which it was hooked."""
    remembers: bool


@inlined
def _find_arc(state: Trees, vertex: np.uint32, root: np.uint32) -> None:
    """A row is sorted by its ends, so the first of its lightest arcs is the one that wins a tie."""
    offsets, targets = state.rows
    rival = state.proposers[root]
    bounded = rival != _NONE and not state.remembers
    end, cost = np.uint32(_NONE), state.costs[rival if bounded else vertex]
    for arc in range(offsets[vertex], offsets[vertex + 1]):
        weight = state.weights[arc]
        may_win = weight < cost if end != _NONE else not bounded or weight <= cost
        if may_win and state.roots[targets[arc]] != root:
            end, cost = targets[arc], weight
    state.ends[vertex], state.costs[vertex] = end, cost


@inlined
def _pair(state: Trees, vertex: np.uint32) -> tuple[np.uint32, np.uint32]:
    end = state.ends[vertex]
    return (vertex, end) if vertex < end else (end, vertex)


@inlined
def _is_lighter(state: Trees, vertex: np.uint32, rival: np.uint32) -> bool:
    if state.costs[vertex] != state.costs[rival]:
        return state.costs[vertex] < state.costs[rival]
    return _pair(state, vertex) < _pair(state, rival)


@inlined
def _propose(state: Trees, vertex: np.uint32, first: bool, shared: bool) -> bool:
    """Returns whether the vertex took part."""
    root, end = state.roots[vertex], state.ends[vertex]
    if first or not state.remembers or (end != _NONE and state.roots[end] == root):
        _find_arc(state, vertex, root)
    elif end == _NONE:
        return False
    rival = state.proposers[root]
    while state.ends[vertex] != _NONE and (rival == _NONE or _is_lighter(state, vertex, rival)):
        before = compare_exchange(state.proposers, root, rival, vertex, shared)
        if before == rival:
            break
        rival = before
    return True


@inlined
def _hook(state: Trees, root: np.uint32) -> bool:
    """Of two trees that chose each other, the one with the smaller root stays as it is."""
    vertex = state.proposers[root]
    if vertex == _NONE:
        return False
    other = state.roots[state.ends[vertex]]
    if root < other and state.roots[state.ends[state.proposers[other]]] == root:
        return False
    state.parents[root] = other
    state.edges[root, 0], state.edges[root, 1] = _pair(state, vertex)
    state.edges[root, 2] = state.costs[vertex]
    return True


@compiled
def _work(
    rule: None, state: Trees, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    phase, first, count = counters[PHASE], counters[ROUNDS] == 0, 0
    for item in range(begin, end):
        vertex = np.uint32(item)
        if phase == _PROPOSE:
            count += _propose(state, vertex, first, shared)
        elif phase == _HOOK:
            count += _hook(state, vertex)
        else:
            state.roots[vertex] = root_of(state.parents, state.roots[vertex])
            state.proposers[vertex] = _NONE
    fetch_add(counters, FOUND, count, shared)
    fetch_add(counters, ACTIVE, end - begin if phase == _FLATTEN else count, shared)


@compiled
def _advance(rule: None, state: Trees, counters: Array) -> None:
    if counters[PHASE] == _HOOK and not counters[FOUND]:
        counters[ITEMS] = 0
    counters[PHASE] = _PROPOSE if counters[PHASE] == _FLATTEN else counters[PHASE] + 1
    counters[EFFORT] = len(state.roots) + (len(state.weights) if counters[PHASE] == _PROPOSE else 0)


class Boruvka(Schedule[Trees]):
    work, advance = _work, _advance

    def layout(self) -> CpuLayout:
        return CpuLayout(weighted=True)

    def allocate(self, arcs: CpuArcs, vertices: int) -> Trees:
        weights = signed(arcs.weights)
        return Trees(
            rows=arcs.outward,
            weights=weights,
            roots=np.empty(vertices, np.uint32),
            parents=np.empty(vertices, np.uint32),
            ends=np.empty(vertices, np.uint32),
            costs=np.empty(vertices, weights.dtype),
            proposers=np.empty(vertices, np.uint32),
            edges=np.empty((vertices, 3), np.result_type(np.uint32, weights)),
            remembers=self.config.activation == "flags",
        )

    def reset(self, state: Trees, counters: Array, source: int | None) -> None:
        state.roots[:] = state.parents[:] = np.arange(len(state.roots), dtype=np.uint32)
        state.proposers.fill(_NONE)
        state.edges.fill(0)
        self.plan_sweep(counters)

    def result(self, state: Trees, counters: Array) -> Array:
        return state.edges.astype(self.problem.algorithm.value_type(self.problem.graph))


schedule = Boruvka
