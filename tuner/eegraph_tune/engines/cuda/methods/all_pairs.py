"""All pairs: `kernels/methods/floyd_warshall.cuh` and `bellman_ford.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.programs import KernelPlan

_DEPTH, _THREADS = (
    abi.constant(name, "methods/floyd_warshall.cuh") for name in ("DEPTH", "THREADS")
)


def plan_floyd_warshall(problem: Problem, config: Config) -> KernelPlan:
    graph, tile = problem.graph, config.tile
    copies = 1 + graph.vertices**2 // (8 * (graph.vertices + graph.edges))
    if not tile:
        return KernelPlan("floyd_entries", {}, {}, copies=copies)
    staged = tile * max(tile, 2 * _DEPTH) * problem.algorithm.value_type(graph).itemsize
    launches = 3 * min(-(-graph.vertices // tile), 16)
    return KernelPlan(
        f"floyd_tile{tile}", {}, {}, launches, threads=_THREADS, shared_bytes=staged, copies=copies
    )


_STRIP, _HUB = (abi.constant(name, "methods/bellman_ford.cuh") for name in ("STRIP", "HUB"))


def plan_bellman_ford(problem: Problem, config: Config) -> KernelPlan:
    graph, vertices = problem.graph, problem.graph.vertices
    strips = -(-vertices // _STRIP)
    state, hubs = {"changed": 4 * strips * vertices}, graph.max_degree > _HUB
    return KernelPlan("bellman_rows", state, {"has_hubs": hubs}, threads=256, copies=strips)
