"""`kernels/methods/bellman_ford.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.programs import KernelPlan
from eegraph_tune.space.config import Config

_STRIP, _HUB = (abi.constant(name, "methods/bellman_ford.cuh") for name in ("STRIP", "HUB"))


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph, vertices = problem.graph, problem.graph.vertices
    strips = -(-vertices // _STRIP)
    state, hubs = {"changed": 4 * strips * vertices}, graph.max_degree > _HUB
    return KernelPlan("bellman_rows", state, {"has_hubs": hubs}, threads=256, copies=strips)
