"""SSSP: a vertex offers its distance plus the arc's weight, and the shortest wins."""

import operator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.compiler import compiled
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule


@compiled
def plus_weight(distance: Any, weights: np.ndarray, arc: int) -> Any:
    return distance + weights[arc]


def schedule(problem: Problem, config: Config) -> Schedule:
    return Relax(problem, config, Rule(plus_weight, operator.lt))
