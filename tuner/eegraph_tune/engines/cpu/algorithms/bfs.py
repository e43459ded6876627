"""BFS: a vertex offers one hop more than it has, and the fewest win."""

import operator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.compiler import compiled
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule
from eegraph_tune.engines.cpu.schedules.switch import Switch


@compiled
def one_more_hop(hops: Any, weights: np.ndarray, arc: int) -> Any:
    return hops + 1


def schedule(problem: Problem, config: Config) -> Schedule:
    if config.direction == "switch":
        return Switch(problem, config)
    return Relax(problem, config, Rule(one_more_hop, operator.lt))
