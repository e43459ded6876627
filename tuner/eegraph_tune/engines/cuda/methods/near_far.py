"""Relaxation in buckets: `kernels/methods/near_far.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.engines.cuda.methods import relax
from eegraph_tune.engines.cuda.programs import KernelPlan, bitmap_bytes
from eegraph_tune.space.config import Config


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph, algorithm = problem.graph, problem.algorithm
    program = relax.plan(problem, config)
    program.state["far"] = bitmap_bytes(graph)
    mean_degree = max(1.0, graph.edges / graph.vertices)
    program.fields["width"] = config.width / 4 * graph.weight_range.mean / mean_degree
    if isinstance(algorithm, PathAlgorithm) and algorithm.widest:
        program.fields["first_key"] = -float(graph.weight_range.high)
    return program
