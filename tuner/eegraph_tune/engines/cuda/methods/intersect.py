"""Triangles by merging or bisecting lists: `kernels/algorithms/triangles.cu`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of


def plan(problem: Problem, config: Config) -> KernelPlan:
    state = {"later": 4 * problem.graph.edges, "later_count": 4 * problem.graph.vertices}
    return KernelPlan(f"{config.method}_{schedule_of(config)}", state, {}, 2, message_bytes=4)
