"""A module for each algorithm, of its name, with a function `schedule(problem, config)`."""

from importlib import import_module

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.schedules.base import Schedule


def schedule_of(problem: Problem, config: Config) -> Schedule:
    return import_module(f"{__name__}.{problem.algorithm.name}").schedule(problem, config)
