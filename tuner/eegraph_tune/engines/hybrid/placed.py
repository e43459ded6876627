"""Divides a graph's arcs between the processors, by a given schedule or by one that it builds."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Placed, Runner
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.hybrid import cpu_kernels, segments, timing
from eegraph_tune.engines.hybrid.gpu_side import DeviceArcs
from eegraph_tune.engines.hybrid.methods import method_of
from eegraph_tune.engines.hybrid.plan import plan_memory
from eegraph_tune.engines.hybrid.runner import HybridRunner
from eegraph_tune.engines.hybrid.schedule import HybridSchedule
from eegraph_tune.errors import TuneError


def start(device: Device, problem: Problem) -> None:
    method = method_of(problem)
    for name in ("reset", "sweep", "fetch", "publish"):
        device.kernel(method.module, name)
    cpu_kernels.kernel_for(method)


class HybridPlaced(Placed):
    schedule: HybridSchedule

    def __init__(self, context: Context, problem: Problem, config: Config) -> None:
        self._context, self._config, self._method = context, config, method_of(problem)
        self._runners: list[HybridRunner] = []
        arcs, allocator = segments.InArcs.of(problem), context.allocator
        if config.schedule:
            segments.check(config.schedule, arcs.offsets)
        plan = plan_memory(problem, config.schedule, allocator.capacity - allocator.held)
        held = DeviceArcs(context, problem, arcs, plan)
        try:
            if config.schedule:
                self.schedule = config.schedule
            else:
                with HybridRunner(context, self._method, config, plan, held, arcs) as runner:
                    self.schedule = timing.build(runner, arcs, held)
            held.load(arcs, self.schedule.on("gpu"))
        except BaseException:
            held.close()
            raise
        self._held: DeviceArcs | None = held
        self._arcs = arcs if self.schedule.on("cpu") else None

    def bind(self, config: Config, problem: Problem | None = None) -> Runner:
        alike = config == self._config and config.schedule in (None, self.schedule)
        if self._held is None or not alike:
            raise TuneError(f"the graph is not placed as {config.name} needs it")
        context, method = self._context, self._method
        context.device.activate()
        plan = plan_memory(method.problem, self.schedule, context.allocator.capacity)
        runner = HybridRunner(context, method, config, plan, self._held, self._arcs)
        self._runners = [*(earlier for earlier in self._runners if earlier.is_open), runner]
        runner.assign(self.schedule.segments)
        return runner

    def close(self) -> None:
        """Also closes the runners, whose kernels would read freed memory."""
        held, self._held, self._arcs = self._held, None, None
        for runner in self._runners:
            runner.close()
        if held:
            held.close()
