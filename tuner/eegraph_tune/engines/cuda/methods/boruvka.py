"""`kernels/algorithms/msf.cu`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph = problem.graph
    widths = {"trees": 4, "parents": 4, "choices": 8}
    if 8 in (problem.algorithm.value_type(graph).itemsize, graph.offsets.itemsize):
        widths["lightest"] = 8
    if config.activation == "flags":
        widths["turns"] = 4
    state = {name: width * graph.vertices for name, width in widths.items()}
    return KernelPlan(f"boruvka_{schedule_of(config)}", state, {}, 3, message_bytes=4)
