"""`kernels/methods/brandes.cuh`."""

from eegraph_tune.algorithms import bc
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import MOST_ROUNDS, KernelPlan, schedule_of
from eegraph_tune.graph.csr import MAX_VERTICES


def plan(problem: Problem, config: Config) -> KernelPlan:
    vertices, pivots = problem.graph.vertices, bc.pivot_count(problem)
    batch = min(config.batch or 1, pivots, MAX_VERTICES // vertices)  # items take 31 bits
    items = batch * vertices
    state = {"pivots": 4 * pivots, "hops": 4 * items, "paths": 16 * items, "starts": 4 * vertices}
    if config.activation == "queue":
        state["order"] = 4 * items
    scale = bc.scale_of(problem)
    return KernelPlan(
        f"brandes_{schedule_of(config)}",
        state,
        {"pivot_count": pivots, "batch": batch, "scale": scale, "round_cap": MOST_ROUNDS},
        inputs={"pivots": lambda: bc.pivots_of(problem)},
        copies=batch,
        message_bytes=4,
        file="algorithms/bc_single.cu" if config.single else None,
    )
