"""`kernels/methods/bellman_ford.cuh`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cuda.programs import Program
from eegraph_tune.space.config import Config

_STRIP = 128


def plan(problem: Problem, config: Config) -> Program:
    vertices = problem.graph.vertices
    strips = -(-vertices // _STRIP)
    return Program("bellman_rows", {"changed": 4 * strips * vertices}, {}, copies=strips)
