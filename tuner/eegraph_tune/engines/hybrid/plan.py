"""Plans the memory of a CPU+GPU schedule, before it is known or after."""

import ctypes
from bisect import bisect_right
from dataclasses import dataclass

from eegraph_tune.algorithms.base import Problem, result_bytes
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.memory import Sizes, arena_bytes, footprint
from eegraph_tune.engines.hybrid import segments
from eegraph_tune.engines.hybrid.methods import method_of
from eegraph_tune.engines.hybrid.schedule import HybridSchedule

_RUN_BYTES = ctypes.sizeof(abi.structure("Run", "hybrid/runs.cuh"))


@dataclass(frozen=True)
class HybridPlan:
    graph: Sizes
    """On the device: every vertex's offsets, and a buffer of `room` arcs."""
    state: Sizes
    """On the device."""
    pinned: Sizes
    """The CPU's copy of the values."""
    room: int
    resident_share: float
    transpose_bytes: int

    @property
    def device_bytes(self) -> int:
        return footprint(self.graph) + footprint(self.state)

    @property
    def host_bytes(self) -> int:
        return arena_bytes(self.pinned) + self.transpose_bytes


def plan_memory(problem: Problem, schedule: HybridSchedule | None, capacity: int) -> HybridPlan:
    """Room for the GPU's segments. With no schedule, for all that fits: a segment at least."""
    graph, method, weights = problem.graph, method_of(problem), segments.weights_of(problem)
    values = dict.fromkeys(method.arrays, graph.vertices * method.value_type.itemsize)
    runs = len(schedule.segments) if schedule else segments.MOST
    state = values | {"values": result_bytes(problem)}
    state |= {"runs": runs * _RUN_BYTES, "control": abi.CONTROL_BYTES}

    def rows(arcs: int) -> Sizes:
        sizes = {"in_offsets": graph.offsets.nbytes, "in_targets": 4 * arcs}
        return sizes if weights is None else sizes | {"in_weights": arcs * weights.itemsize}

    def holding(arcs: int) -> Sizes:
        degrees = graph.directed and method.reads_degrees
        return rows(arcs) | ({"offsets": graph.offsets.nbytes} if degrees else {})

    if schedule:
        room = schedule.arcs_on("gpu")
    else:
        share = 1.0 if problem.resident_share is None else problem.resident_share
        counts, free = range(int(share * graph.edges) + 1), capacity - footprint(state)
        fitting = bisect_right(counts, free, key=lambda arcs: footprint(holding(arcs))) - 1
        room = max(fitting, -(-graph.edges // segments.segment_count(graph)))
    pinned = values if schedule is None or schedule.on("cpu") else {}
    transpose = sum(rows(graph.edges).values()) if graph.directed else 0
    resident = min(1.0, room / graph.edges) if graph.edges else 1.0
    return HybridPlan(holding(room), state, pinned, room, resident, transpose)
