"""Relaxation in rounds or buckets: `kernels/methods/relax.cuh`, `switching.cuh`, `near_far.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import MOST_ROUNDS, KernelPlan, bitmap_bytes, schedule_of


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph = problem.graph
    program = KernelPlan(f"{config.direction}_{schedule_of(config)}", {}, {"local": config.local})
    if config.activation == "queue":
        program.state |= {"queues": 2 * 4 * graph.vertices, "bitmaps": 2 * bitmap_bytes(graph)}
    if config.activation == "flags" or (config.memory, config.update) == ("staged", "async"):
        program.state["marks"] = 2 * 2 * graph.vertices
    if graph.directed and not problem.algorithm.takes_source:
        # Each step against the arcs takes a full round, and may set off a whole wave along them.
        program.fields["round_cap"] = min(2 * graph.vertices**2 + 16, MOST_ROUNDS)
    if config.direction == "switch":
        program.fields |= {"alpha": config.alpha, "beta": config.beta}
    elif config.update == "sync":
        program.state["previous"] = problem.algorithm.value_type(graph).itemsize * graph.vertices
        program.phases += config.direction == "push"
    return program


def plan_near_far(problem: Problem, config: Config) -> KernelPlan:
    graph, algorithm = problem.graph, problem.algorithm
    program = plan(problem, config)
    program.state["far"] = bitmap_bytes(graph)
    mean_degree = max(1.0, graph.edges / graph.vertices)
    program.fields["width"] = config.width / 4 * graph.weight_range.mean / mean_degree
    if isinstance(algorithm, PathAlgorithm) and algorithm.widest:
        program.fields["first_key"] = -float(graph.weight_range.high)
    return program
