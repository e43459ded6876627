"""PageRank: `kernels/methods/pull_ranks.cuh` and `push_ranks.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.pr import (
    damping_of,
    float32_error,
    is_weighted,
    jumps_of,
    needs_float64,
    out_weights,
)
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.layouts import most_parts, strips_of
from eegraph_tune.engines.cuda.programs import MOST_ROUNDS, KernelPlan, schedule_of

MAX_RANK_ROUNDS = 20_000


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph, sync = problem.graph, config.update == "sync"
    damping = damping_of(problem)
    program = KernelPlan(f"{config.direction}_{schedule_of(config)}", {}, {"damping": damping}, 2)
    program.file, program.fields["personal"] = "algorithms/pr.cu", problem.algorithm.takes_source
    tolerance = problem.parameter("tolerance")
    if is_weighted(problem):
        program.inputs["out_weights"] = lambda: out_weights(graph)
    if (jumps := jumps_of(problem)) is not None:
        program.inputs["jumps"] = lambda: jumps
    if program.inputs:
        program.file = "algorithms/pr_biased.cu"
        program.state |= dict.fromkeys(program.inputs, 8 * graph.vertices)
    if config.direction == "push":
        by_parts = config.split and not sync and config.memory != "staged"
        slots = most_parts(graph, config.split) if by_parts else graph.vertices
        program.state |= {"received": 8 * graph.vertices, "sent": 8 * slots}
    else:
        precise = needs_float64(problem)
        if config.single and not precise:
            program.file = "algorithms/pr_single.cu"
        if config.hot or config.layout == "packed":
            program.file = "algorithms/pr_large.cu"
            program.fields["hot"] = hot = min(1024 * config.hot, graph.vertices)
            program.shared_bytes = 4 * (hot or 32 * abi.constant("UNPACK_WORDS", program.file))
        program.kernel += "_precise" if precise else ""
        copies = 2 if config.balance == "edge" else int(sync)
        program.state["received"] = copies * 8 * strips_of(graph, config).in_rows(graph)
        program.state["previous"] = (1 + sync) * (8 if precise else 4) * graph.vertices
        program.fields |= {"momentum": config.momentum, "warm": config.warm}
        program.phases = 2 if sync else 1
        tolerance -= 0 if precise else float32_error(problem)
    steps = problem.parameter("iterations")
    most_rounds = min(max(MAX_RANK_ROUNDS, int(1000 / (1 - damping))), MOST_ROUNDS)
    program.fields |= {
        "tolerance": tolerance,
        "fixed_steps": steps is not None,
        "round_cap": most_rounds if steps is None else steps,
    }
    return program
