"""Greedy choice by countdown: `kernels/methods/countdown.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cuda.methods import luby
from eegraph_tune.engines.cuda.programs import KernelPlan
from eegraph_tune.space.config import Config


def plan(problem: Problem, config: Config) -> KernelPlan:
    program = luby.plan(problem, config)
    program.state["waiting"] = 4 * problem.graph.vertices
    return program
