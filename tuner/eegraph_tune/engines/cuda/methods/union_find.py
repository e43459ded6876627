"""`kernels/methods/union_find.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cuda.programs import Program, schedule_of
from eegraph_tune.space.config import Config


def plan(problem: Problem, config: Config) -> Program:
    return Program(f"unite_{schedule_of(config)}", {}, {"sample": config.sample}, phases=5)
