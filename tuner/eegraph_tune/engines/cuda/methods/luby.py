"""Greedy choice in rounds or by countdown: `kernels/methods/luby.cuh` and `countdown.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph = problem.graph
    state = {"turns": 4 * graph.vertices}
    if config.activation == "queue":
        state["queues"] = 2 * 4 * graph.vertices
    if problem.algorithm.name == "coloring":
        state["barred"] = 4 * (graph.vertices + graph.edges // 32)
    return KernelPlan(f"{config.method}_{schedule_of(config)}", state, {}, 2, message_bytes=8)


def plan_countdown(problem: Problem, config: Config) -> KernelPlan:
    program = plan(problem, config)
    program.state["waiting"] = 4 * problem.graph.vertices
    return program
