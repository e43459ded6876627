"""`kernels/methods/brandes.cuh`, and with weights `kernels/algorithms/bc_weighted.cu`."""

from eegraph_tune.algorithms import bc
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import MOST_ROUNDS, KernelPlan, schedule_of
from eegraph_tune.graph.csr import MAX_VERTICES

_MOST_WEIGHTED_ITEMS = 1 << 27
"""These take 5 GB, and fill any card in every round."""


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph, pivots, weighted = problem.graph, bc.pivot_count(problem), config.method != "brandes"
    most_items = _MOST_WEIGHTED_ITEMS if weighted else MAX_VERTICES  # items take 31 bits
    batch = max(1, min(config.batch, pivots, most_items // graph.vertices))
    fields = {"pivot_count": pivots, "batch": batch, "by_arc": problem.parameter("edges")}
    fields |= {"scale": bc.scale_of(problem), "round_cap": MOST_ROUNDS}
    file = "algorithms/bc_single.cu" if config.single else None
    item_bytes = {"hops": 4, "paths": 16} | ({"order": 4} if config.activation == "queue" else {})
    if weighted:
        file, item_bytes = "algorithms/bc_weighted.cu", {"paths": 32, "order": 8}
        mean_degree = max(1.0, graph.edges / graph.vertices)
        fields["width"] = config.width / 4 * graph.weight_range.mean / mean_degree
    state = {name: size * batch * graph.vertices for name, size in item_bytes.items()}
    return KernelPlan(
        f"brandes_{schedule_of(config)}",
        state | {"pivots": 4 * pivots, "starts": 4 * graph.vertices},
        fields,
        inputs={"pivots": lambda: bc.pivots_of(problem)},
        copies=batch,
        message_bytes=4,
        file=file,
    )
