"""SSSP: a vertex offers its distance plus the arc's weight, and the shortest wins."""

import operator
from functools import partial
from typing import Any

from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule


@compiled
def plus_weight(distance: Any, weights: Array, arc: int) -> Any:
    return distance + weights[arc]


schedule = partial(Relax, rule=Rule(plus_weight, operator.lt))
