"""The two ways in which values pass between the processors.

The CPU works on its own copy of the values, in pinned memory, and the GPU gathers only from its
copy on the device. Each writes its own vertices alone, and is sent the other's once a round.
"""

from collections.abc import Sequence

from eegraph_tune.engines.base import Resource
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.memory import host_view
from eegraph_tune.engines.hybrid.gpu_side import GpuSide
from eegraph_tune.engines.hybrid.methods import Method
from eegraph_tune.engines.hybrid.plan import HybridPlan
from eegraph_tune.engines.hybrid.schedule import Segment
from eegraph_tune.engines.hybrid.segments import ranges


class Exchange(Resource):
    """Makes a copy for each range of vertices, or if `pinned` streams them through a kernel.

    Every transfer only starts its work, on the context's stream.
    """

    def __init__(
        self, context: Context, method: Method, gpu: GpuSide, plan: HybridPlan, pinned: bool
    ) -> None:
        self._context, self._method, self._gpu, self._pinned = context, method, gpu, pinned
        self.overlaps = pinned or not method.in_place
        """Whether it may go on while the CPU works. A copy could tear a value that is in use."""
        self._arena = context.allocator.pinned(plan.pinned)
        self._pointers = self._arena.pointers
        self.values = {
            name: host_view(self._pointers[name], size).view(method.value_type)
            for name, size in plan.pinned.items()
        }
        """The CPU's copy."""

    def assign(self, segments: Sequence[Segment]) -> None:
        self._of_cpu, self._of_gpu = ranges(segments, "cpu"), ranges(segments, "gpu")

    def fetch(self, array: str) -> None:
        """Bring the CPU's vertices to the device."""
        if self._pinned:
            self._gpu.stream("fetch", array, self._pointers[array])
        else:
            self._copy(self._gpu.pointers[array], self._pointers[array], self._of_cpu)

    def publish(self, array: str) -> None:
        """Bring the GPU's vertices to the host."""
        if self._pinned:
            self._gpu.stream("publish", array, self._pointers[array])
        else:
            self._copy(self._pointers[array], self._gpu.pointers[array], self._of_gpu)

    def publish_all(self, array: str) -> None:
        whole = [(0, self._method.problem.graph.vertices)]
        self._copy(self._pointers[array], self._gpu.pointers[array], whole)

    def _copy(self, into: int, source: int, parts: Sequence[tuple[int, int]]) -> None:
        device, stream = self._context.device, self._context.stream
        size = self._method.value_type.itemsize
        for first, end in parts:
            device.copy(into + first * size, source + first * size, (end - first) * size, stream)

    def close(self) -> None:
        self.values = {}
        try:
            self._context.wait()
        finally:
            self._arena.close()
