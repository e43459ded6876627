"""CC: a vertex offers its label, and the smallest wins."""

import operator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.compiler import compiled
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule
from eegraph_tune.engines.cpu.schedules.union_find import UnionFind


@compiled
def same_label(label: Any, weights: np.ndarray, arc: int) -> Any:
    return label


def schedule(problem: Problem, config: Config) -> Schedule:
    if config.method == "union-find":
        return UnionFind(problem, config)
    return Relax(problem, config, Rule(same_label, operator.lt))
