"""PageRank: each of its two methods is a schedule of its own."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.schedules.power import PowerIteration
from eegraph_tune.engines.cpu.schedules.ranks import rule_of
from eegraph_tune.engines.cpu.schedules.residual import Residual


def schedule(problem: Problem, config: Config) -> Schedule:
    kind = PowerIteration if config.method == "power" else Residual
    return kind(problem, config, rule_of(problem))
