"""SSWP: a vertex offers its width, narrowed to the arc's weight, and the widest wins."""

import operator
from functools import partial
from typing import Any

from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.schedules.relax import Relax, Rule


@compiled
def bottleneck(width: Any, weights: Array, arc: int) -> Any:
    return min(width, weights[arc])


schedule = partial(Relax, rule=Rule(bottleneck, operator.gt))
