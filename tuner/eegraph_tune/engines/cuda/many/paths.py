"""Trees of best paths, and one pair searched from both ends: `kernels/many/paths.cu`."""

from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem, result_bytes
from eegraph_tune.algorithms.queries import Query, rounding_slack
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.programs import MOST_ROUNDS, KernelPlan, bitmap_bytes
from eegraph_tune.engines.cuda.runner import CudaRunner
from eegraph_tune.engines.together import is_deep

FILE = "many/paths.cu"

_GROWING = Config("sync", "queue", "degree", "persistent")
_MOST_SWEEPS = 32
"""Each costs as much as some twenty levels. A road network needs three or four."""


def plan_meeting(problem: Problem, width: float) -> KernelPlan:
    graph, program = problem.graph, _by_degree(problem, "bidirectional")
    program.state |= dict.fromkeys(("values", "previous"), result_bytes(problem))
    program.state |= {"queues": 16 * graph.vertices, "bitmaps": 4 * bitmap_bytes(graph)}
    program.state["shortest"] = 8
    lightest = graph.weight_range.low if problem.uses_weights else 1
    program.fields |= {"width": width, "lightest": lightest, "slack": rounding_slack(graph)}
    return program


def _by_degree(problem: Problem, kernel: str) -> KernelPlan:
    """A kernel under the degree balance, with room for the pieces of every hub."""
    graph, size = problem.graph, problem.algorithm.value_type(problem.graph).itemsize
    hub = 128 * max(1, -(-graph.edges // (16 * graph.vertices)))
    state = {"control": abi.CONTROL_BYTES, "hub_pieces": 2 * graph.edges // hub * (8 + size)}
    fields: dict[str, int | float] = {"hub_degree": hub, "local": 0, "round_cap": MOST_ROUNDS}
    return KernelPlan(kernel, state, fields, phases=2, queues=True, file=FILE)


class TreeGrower(CudaRunner):
    """Finds paths from the values that a search left under `args`. Raises DoesNotFit.

    `rank` points to each vertex's number in that search's order, or is 0 for the given order.
    """

    def __init__(self, context: Context, problem: Problem, args: Any, rank: int) -> None:
        graph, query, program = problem.graph, Query.of(problem), _by_degree(problem, "grow_tree")
        self._step = np.dtype([("value", query.value_type), ("vertex", "u4")], align=True)
        levelled = problem.algorithm.levelled or not (graph.weighted or query.widest)
        jumping = is_deep(graph) and not (levelled or query.widest)
        sizes = {"claims": 8, "queues": 8, "jumps": 8 * jumping, "given": 4 * bool(rank)}
        sizes["stage"] = self._step.itemsize
        program.state |= {name: size * graph.vertices for name, size in sizes.items()}
        program.fields |= {"rank": rank, "widest": query.widest, "levelled": levelled}
        program.fields["sweeps"] = _MOST_SWEEPS if jumping else levelled
        super().__init__(context, problem, _GROWING, program, abi.Args.from_buffer_copy(args))

    def grow(self, search: Any, seconds: float) -> np.ndarray:
        """From the sources in a `search`'s arguments: every parent, or the steps from its goal."""
        args, download = self._open_args(), self._context.transfers.download
        args.starts, args.start_count, args.goal = search.starts, search.start_count, search.goal
        self.query(search.source, seconds)
        if args.goal:
            return download(args.stage, self._context.report.count, self._step)
        return download(args.stage, self._vertices, np.dtype(np.uint32))
