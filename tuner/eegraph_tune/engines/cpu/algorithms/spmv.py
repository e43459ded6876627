"""SpMV. Threads take whole rows, or with `edge` equal spans of arcs, which divides a hub's row.

A span writes the rows that start in it. What it holds of an earlier row is added afterwards.
"""

from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.spmv import vector_of
from eegraph_tune.engines.cpu.atomics import fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout, Rows, signed
from eegraph_tune.engines.cpu.rounds import ACTIVE, ITEMS
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.errors import InputError

_SPAN = 4096


class Operands(NamedTuple):
    rows: Rows
    weights: Array
    """Empty if they are all 1."""
    vector: Array
    sums: Array
    first_rows: Array
    """The first row that starts in each span or after it. Empty without spans."""
    carries: Array
    """Each span's part of the row before that one."""


@inlined
def _sum(state: Operands, first: np.uint64, last: np.uint64) -> float:
    targets, total = state.rows.targets, 0.0
    if len(state.weights):
        for arc in range(first, last):
            total += state.weights[arc] * state.vector[targets[arc]]
    else:
        for arc in range(first, last):
            total += state.vector[targets[arc]]
    return total


@compiled
def _work(
    rule: None, state: Operands, counters: Array, begin: int, end: int, buffers: Array, shared: bool
) -> None:
    offsets, first, last, stop = state.rows.offsets, begin, end, state.rows.offsets[-1]
    if len(state.carries):
        first, last = state.first_rows[begin], state.first_rows[end]
        stop = min(stop, np.uint64(end * _SPAN))
        state.carries[begin] = _sum(state, np.uint64(begin * _SPAN), min(offsets[first], stop))
    for row in range(np.uint32(first), np.uint32(last)):
        state.sums[row] = _sum(state, offsets[row], min(offsets[row + np.uint32(1)], stop))
    fetch_add(counters, ACTIVE, last - first, shared)


@compiled
def _advance(rule: None, state: Operands, counters: Array) -> None:
    for span in range(1, len(state.carries)):
        state.sums[state.first_rows[span] - 1] += state.carries[span]
    counters[ITEMS] = 0


class Multiply(Schedule[Operands]):
    work, advance = _work, _advance
    output = "sums"

    def layout(self) -> CpuLayout:
        return CpuLayout(weighted=self.problem.graph.weights is not None)

    def allocate(self, arcs: CpuArcs, vertices: int) -> Operands:
        by_span = self.config.balance == "edge"
        spans = self.problem.graph.edges // _SPAN + 1 if by_span else 0  # the last has empty rows
        return Operands(
            rows=arcs.outward,
            weights=signed(arcs.weights),
            vector=np.empty(vertices),
            sums=np.empty(vertices),
            first_rows=np.empty(spans + by_span, np.int64),
            carries=np.empty(spans),
        )

    def state_bytes(self) -> int:
        drawn = 8 * self.problem.graph.vertices if self.problem.vector is None else 0
        return super().state_bytes() + drawn

    def prepare(self, state: Operands) -> None:
        starts = np.arange(len(state.first_rows), dtype=np.uint64) * _SPAN
        state.first_rows[:] = np.searchsorted(state.rows.offsets[:-1], starts)
        self.load(state, vector_of(self.problem))

    def load(self, state: Operands, vector: Array) -> None:
        if vector.shape != state.vector.shape:
            raise InputError(f"the vector needs {len(state.vector):,} entries, one for each vertex")
        state.vector[:] = vector

    def reset(self, state: Operands, counters: Array, source: int | None) -> None:
        state.carries.fill(0)  # of the spans that a thread takes at once, only the first has one
        self.plan_sweep(counters)
        if len(state.carries):
            counters[ITEMS] = len(state.carries)


schedule = Multiply
