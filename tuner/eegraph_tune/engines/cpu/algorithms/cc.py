"""CC: a vertex offers its label, and the smallest wins. Or by concurrent union-find, with
Afforest's sampling (Sutton et al., 2018).

A root is only ever hung under a smaller vertex, so each tree's root is its first vertex. Linking a
few arcs of every vertex gathers most of a giant component, whose other arcs can then be skipped.
"""

import operator
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.atomics import AHEAD, compare_exchange, fetch_add, prefetch
from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.layout import CpuArcs, Rows
from eegraph_tune.engines.cpu.rounds import ACTIVE, EFFORT, ITEMS, OWN, PHASE
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule

_LINK_SAMPLE, _FLATTEN_SAMPLE, _LINK_REST, _FLATTEN = range(4)
_GIANT = OWN  # the root whose tree is skipped, or -1
_PROBES = 64


class Parents(NamedTuple):
    rows: Rows
    parents: Array
    sample: int
    symmetric: bool
    """Every arc is also seen from its other end, so one end may be skipped."""


@compiled
def root_of(parents: Array, vertex: np.uint32) -> np.uint32:
    """Halves the path as it climbs. A racing write leaves another ancestor, which is as good."""
    while True:
        parent = parents[vertex]
        above = parents[parent]
        if above == parent:
            return parent
        parents[vertex] = above
        vertex = above


@compiled
def _work(
    rule: None, state: Parents, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, targets = state.rows
    parents, phase, giant, active = state.parents, counters[PHASE], counters[_GIANT], 0
    for item in range(begin, end):
        vertex = np.uint32(item)
        if phase in (_FLATTEN_SAMPLE, _FLATTEN):
            root = parents[vertex]
            while parents[root] != root:  # no halving, which could undo another thread's result
                root = parents[root]
            parents[vertex] = root
            continue
        if phase == _LINK_SAMPLE and item + 4 * AHEAD < end:
            prefetch(targets, offsets[vertex + 4 * AHEAD])
        if parents[vertex] == giant:
            continue
        active += 1
        first, last = offsets[vertex], offsets[vertex + 1]
        middle = min(first + np.uint64(state.sample), last)
        first, last = (first, middle) if phase == _LINK_SAMPLE else (middle, last)
        mine = root_of(parents, vertex)
        for arc in range(first, last):
            theirs = parents[targets[arc]]
            while mine != theirs:
                mine, theirs = root_of(parents, mine), root_of(parents, theirs)
                mine, theirs = min(mine, theirs), max(mine, theirs)
                if mine == theirs:
                    break
                if compare_exchange(parents, theirs, theirs, mine, shared) == theirs:
                    break
    fetch_add(counters, ACTIVE, active, shared)


@compiled
def _advance(rule: None, state: Parents, counters: Array) -> None:
    vertices, phase = len(state.parents), counters[PHASE] + 1
    if phase == _LINK_REST and state.symmetric:
        counters[_GIANT] = _commonest(state.parents)
    counters[PHASE], counters[ITEMS] = phase, vertices if phase <= _FLATTEN else 0
    counters[EFFORT] = vertices + (len(state.rows.targets) if phase == _LINK_REST else 0)


@compiled
def _commonest(labels: Array) -> int:
    """The commonest label among evenly spaced probes."""
    step, commonest, most = len(labels) // _PROBES | 1, 0, 0
    for probe in range(0, len(labels), step):
        count = 0
        for other in range(probe, len(labels), step):
            count += labels[other] == labels[probe]
        if count > most:
            commonest, most = labels[probe], count
    return commonest


class UnionFind(Schedule[Parents]):
    work, advance = _work, _advance
    output = "parents"

    def allocate(self, arcs: CpuArcs, vertices: int) -> Parents:
        parents = np.empty(vertices, np.uint32)
        return Parents(arcs.outward, parents, self.config.sample, not self.problem.graph.directed)

    def reset(self, state: Parents, counters: Array, source: int | None) -> None:
        state.parents[:] = np.arange(len(state.parents), dtype=np.uint32)
        self.plan_sweep(counters)
        counters[PHASE], counters[_GIANT] = _LINK_SAMPLE if state.sample else _LINK_REST, -1


@compiled
def same_label(label: Any, weights: Array, arc: int) -> Any:
    return label


def schedule(problem: Problem, config: Config) -> Schedule:
    if config.method == "union-find":
        return UnionFind(problem, config)
    return Relax(problem, config, Rule(same_label, operator.lt))
