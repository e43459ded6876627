"""One module an algorithm: its per-edge rule, and the schedule that runs each configuration."""

from collections.abc import Callable

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cpu.algorithms import bfs, cc, pr, sssp, sswp
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.space.config import Config

SCHEDULES: dict[str, Callable[[Problem, Config], Schedule]] = {
    "bfs": bfs.schedule,
    "cc": cc.schedule,
    "pr": pr.schedule,
    "sssp": sssp.schedule,
    "sswp": sswp.schedule,
}
