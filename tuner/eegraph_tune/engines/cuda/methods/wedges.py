"""`kernels/algorithms/friends.cu`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.friends import top_of
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.programs import KernelPlan

_WARPS, _WARP_BYTES = (
    abi.constant(name, "algorithms/friends.cu") for name in ("WARPS", "WARP_BYTES")
)

_MOST_WEDGES = {"degree": (64, 400), "warp": (0, 400), "block": (0, 0)}
"""Of a vertex that a thread takes, and of one that a warp takes. Its table has 512 slots."""


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph = problem.graph
    program = KernelPlan(
        "count_wedges", {}, {"top": top_of(problem)}, threads=32 * _WARPS, copies=4
    )
    if config.balance == "thread":
        return program
    thread, warp = _MOST_WEDGES[config.balance]
    batch = min(config.batch, graph.vertices) if graph.max_degree**2 > warp else 0
    program.fields |= {"thread_wedges": thread, "warp_wedges": warp, "batch": batch}
    program.state |= {"deferred": 2 * 4 * graph.vertices, "common": 4 * batch * graph.vertices}
    program.shared_bytes, program.zeroed = _WARPS * _WARP_BYTES, ("common",)
    return program
