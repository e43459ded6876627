"""SSWP: a vertex offers its width, narrowed to the arc's weight, and the widest wins."""

import operator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.compiler import compiled
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule


@compiled
def bottleneck(width: Any, weights: np.ndarray, arc: int) -> Any:
    return min(width, weights[arc])


def schedule(problem: Problem, config: Config) -> Schedule:
    return Relax(problem, config, Rule(bottleneck, operator.gt))
