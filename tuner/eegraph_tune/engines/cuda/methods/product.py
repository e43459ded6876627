"""`kernels/algorithms/spmv.cu` and `spmv_single.cu`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.spmv import vector_of
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of

_LONGEST_PAIR_SUM = 2**15
"""Terms that one lane may add up in pairs of floats, before rounding could pass the tolerance."""


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph, schedule = problem.graph, schedule_of(config)
    program = KernelPlan(f"product_{schedule}", {"vector": 8 * graph.vertices}, {}, message_bytes=4)
    program.inputs["vector"] = lambda: vector_of(problem)
    lanes = {"warp": 32, "lanes": config.lanes}.get(config.balance, 1)
    if config.single and (schedule == "tiles" or graph.max_degree <= lanes * _LONGEST_PAIR_SUM):
        program.file = "algorithms/spmv_single.cu"
    if schedule == "tiles":
        program.alternates, program.zeroed = True, ("values",)
        if graph.has_sinks:
            program.state["row_vertex"], program.setup_kernels = 4 * graph.vertices, ("name_rows",)
    return program
