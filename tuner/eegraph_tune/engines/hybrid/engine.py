"""The engine of CPU+GPU schedules. Its code is imported only when one is planned or tried."""

from collections.abc import Hashable, Sequence

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Engine, MemoryPlan, Placed
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.engine import CudaEngine


class HybridEngine(Engine[Config]):
    """Runs CPU+GPU schedules in the context of `gpu`, which stays that engine's to close."""

    def __init__(self, gpu: CudaEngine) -> None:
        self._gpu, self._context = gpu, gpu.context

    def runs(self, candidate: Candidate) -> bool:
        return candidate.builds_schedule

    def start(self, problem: Problem, configs: Sequence[Config]) -> None:
        from eegraph_tune.engines.hybrid.placed import start

        start(self._context.device, problem)

    def needs(self, problem: Problem, config: Config) -> MemoryPlan:
        from eegraph_tune.engines.hybrid.plan import plan_memory

        plan = plan_memory(problem, config.schedule, self._context.allocator.capacity)
        return self._gpu.judged(plan.device_bytes, plan.host_bytes, plan.resident_share)

    def placement(self, problem: Problem, config: Config) -> Hashable:
        return config, config.schedule

    def place(self, problem: Problem, config: Config) -> Placed:
        from eegraph_tune.engines.hybrid.placed import HybridPlaced

        self._gpu.admit(problem, config, self.needs)
        return HybridPlaced(self._context, problem, config)
