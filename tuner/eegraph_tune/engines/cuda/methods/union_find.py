"""`kernels/methods/union_find.cuh`, and with leads `kernels/algorithms/cc_leads.cu`."""

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.programs import KernelPlan, schedule_of


def plan(problem: Problem, config: Config) -> KernelPlan:
    kernel = f"unite_{schedule_of(config)}"
    program = KernelPlan(kernel, {}, {"sample": config.sample}, phases=5, queues=True)
    program.shared_bytes = abi.constant("HISTORY_BYTES", "core/history.cuh")
    if config.lead:
        program.file, program.setup_kernels = "algorithms/cc_leads.cu", ("lead_by_number",)
        program.state |= dict.fromkeys(("leads", "queues"), 4 * problem.graph.vertices)
    return program
