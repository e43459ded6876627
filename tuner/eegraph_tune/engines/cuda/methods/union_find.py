"""`kernels/methods/union_find.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of
from eegraph_tune.space.config import Config


def plan(problem: Problem, config: Config) -> KernelPlan:
    kernel = f"unite_{schedule_of(config)}"
    return KernelPlan(kernel, {}, {"sample": config.sample}, phases=5, queues=True)
