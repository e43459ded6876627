"""The GPU's share of a round: the arcs that it holds, its state, and its launches."""

import ctypes
from collections.abc import Sequence

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Resource
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.memory import host_view
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.engines.hybrid.methods import DAMPING, SUMS, Method
from eegraph_tune.engines.hybrid.plan import HybridPlan
from eegraph_tune.engines.hybrid.schedule import Segment
from eegraph_tune.engines.hybrid.segments import InArcs

_WORKERS = [
    name.lower() if name != "HOST" else None
    for name in abi.enumeration("Worker", "hybrid/runs.cuh").__members__
]
"""A segment's kernel, by the number that the GPU knows it by."""
_THREADS = 256


class DeviceArcs(Resource):
    """Every vertex's offsets, and a buffer with some segments' arcs laid end to end."""

    def __init__(self, context: Context, problem: Problem, arcs: InArcs, plan: HybridPlan) -> None:
        self._transfers, self.room = context.transfers, plan.room
        self._arena = context.allocator.on_device(plan.graph)
        self._pointers = pointers = self._arena.pointers
        self.shifts: dict[int, int] = {}
        """Of each segment that is held, by first vertex: its place in the graph, less that here."""
        self.fields: dict[str, int | float] = {"offsets": pointers["in_offsets"], **pointers}
        if arcs.weights is not None:
            self.fields["weight_type"] = abi.WeightType[arcs.weights.dtype.name.upper()]
        rows = {"in_offsets": arcs.offsets, "offsets": problem.graph.offsets}
        try:
            self._transfers.upload([Upload.of(rows[n], pointers[n]) for n in rows if n in pointers])
        except BaseException:
            self.close()
            raise

    def load(self, arcs: InArcs, segments: Sequence[Segment]) -> None:
        """Hold these segments, which must fit. No kernel may be running."""
        if all(segment.first in self.shifts for segment in segments):
            return
        arrays = {"in_targets": arcs.targets, "in_weights": arcs.weights}
        self.shifts, uploads, filled = {}, [], 0
        for segment in segments:
            span = arcs.span(segment)
            self.shifts[segment.first] = span.start - filled
            for name, array in arrays.items():
                if array is not None:
                    place = self._pointers[name] + filled * array.itemsize
                    uploads.append(Upload.of(array[span], place))
            filled += segment.arcs
        self._transfers.upload(uploads)

    def close(self) -> None:
        self._arena.close()


class GpuSide(Resource):
    """Every launch only starts its work, on the context's stream."""

    def __init__(
        self, context: Context, method: Method, arcs: DeviceArcs, plan: HybridPlan
    ) -> None:
        self._context, self._module, self._arcs = context, method.module, arcs
        device, graph = context.device, method.problem.graph
        self._kernels = {"sweep": device.kernel(self._module, "sweep")}
        threads = min(_THREADS, device.hardware.max_threads)
        resident = device.resident_blocks(self._kernels["sweep"], threads, abi.BLOCK_SHARED_BYTES)
        useful = -(-(graph.vertices + graph.edges) // 128)
        blocks = min(resident * device.hardware.multiprocessors, useful)
        self._grid = Grid(blocks, threads, abi.BLOCK_SHARED_BYTES)
        after_state = context.report_pointer + ctypes.sizeof(abi.State)
        self._figures = host_view(after_state, 8 * (SUMS + 1)).view(np.float64)

        self._arena = context.allocator.on_device(plan.state)
        self.pointers = self._arena.pointers
        fields = arcs.fields | {name: self.pointers[name] for name in ("values", "runs", "control")}
        fields |= {"vertices": graph.vertices, "damping": DAMPING}
        fields |= {"report": context.report_pointer, "fresh": 1}
        self._args = abi.with_fields(abi.Args(), fields, abi.args_of(self._module.file))
        device.clear(self.pointers["control"], abi.CONTROL_BYTES, context.stream)

    def assign(self, segments: Sequence[Segment]) -> None:
        """Write the table that the kernels walk. The GPU's segments must be held by a sweep."""
        runs: list[list[int]] = []
        for one in segments:
            shift = self._arcs.shifts.get(one.first, 0) if one.kernel else 0
            run = [one.first, one.end, _WORKERS.index(one.kernel), shift]
            if runs and runs[-1][1:] == [one.first, *run[2:]]:
                run[0] = runs.pop()[0]
            runs.append(run)
        self._context.wait()
        table = np.array(runs, np.uint64).ravel()
        self._context.transfers.upload([Upload.of(table, self.pointers["runs"])])
        self._args.run_count = len(runs)

    def reset(self, new: str, source: int, seconds: float) -> None:
        self._args.source, self._args.new_values = source, self.pointers[new]
        self._launch("reset", seconds)

    def sweep(self, old: str, new: str, scalar: float, seconds: float) -> None:
        args = self._args
        args.old_values, args.new_values = self.pointers[old], self.pointers[new]
        args.scalar = scalar
        self._launch("sweep", seconds)

    def stream(self, kernel: str, array: str, host_pointer: int) -> None:
        """`fetch` the CPU's values from pinned memory, or `publish` the GPU's there."""
        self._args.new_values, self._args.host_values = self.pointers[array], host_pointer
        self._launch(kernel)

    def finish(self, last: str, scalar: float) -> None:
        """Turn the last round's array into the result."""
        self._args.old_values, self._args.scalar = self.pointers[last], scalar
        self._launch("finish")

    def _launch(self, name: str, seconds: float = 0) -> None:
        device = self._context.device
        if name not in self._kernels:
            self._kernels[name] = device.kernel(self._module, name)
        self._args.nanoseconds = int(min(max(seconds, 0), 1e9) * 1e9)
        device.launch(self._kernels[name], self._grid, self._args, self._context.stream)

    @property
    def completed(self) -> bool:
        """Whether the last reset or sweep ended in time. Like the next two, it needs a wait."""
        return self._context.report.outcome == abi.Outcome.DONE

    @property
    def sums(self) -> np.ndarray:
        return self._figures[:SUMS].copy()

    @property
    def seconds(self) -> float:
        """By the device's clock."""
        return float(self._figures[SUMS])

    def close(self) -> None:
        try:
            self._context.wait()
        finally:
            self._arena.close()
