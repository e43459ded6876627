"""`kernels/methods/union_find.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of


def plan(problem: Problem, config: Config) -> KernelPlan:
    kernel = f"unite_{schedule_of(config)}"
    return KernelPlan(kernel, {}, {"sample": config.sample}, phases=5, queues=True)
