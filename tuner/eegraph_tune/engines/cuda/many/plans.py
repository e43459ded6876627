"""Plans the kernel and the arrays of each way to answer many sources."""

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.pr import damping_of, is_weighted, out_weights
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.many.export import RECORD, stage_bytes
from eegraph_tune.engines.cuda.many.paths import plan_meeting
from eegraph_tune.engines.cuda.programs import MOST_ROUNDS, KernelPlan, bitmap_bytes
from eegraph_tune.graph.csr import Graph

_FLOAT32_STEP_ERROR = 3e-7
"""What a step in float32 can add to the L1 error: a share's rounding, and three additions'."""
_SPARE_TOP = 256


def plan(problem: Problem, config: Config) -> KernelPlan:
    graph, query = problem.graph, Query.of(problem)
    if config.method == "bidirectional":
        return plan_meeting(problem, _window(graph, config, query))
    if query.epsilon:
        program = _pushes(problem, config, query)
    elif config.method in ("blockwise", "gridwise"):
        program = _apart(problem, config, query)
    elif config.method == "bitwise":
        program = _bitwise(graph, config, query)
    elif problem.algorithm.name == "ppr":
        program = _ranks(problem, config, query)
    else:
        program = _rows(graph, config, query, "lanewise", 8 * query.value_type.itemsize)
        program.state["bitmaps"] = 3 * bitmap_bytes(graph)
        program.state["of_slots"] = 3 * slots_of(program) * query.value_type.itemsize
    slots = slots_of(program)
    program.file = f"many/{problem.algorithm.name}.cu"
    program.fields["round_cap"] = MOST_ROUNDS
    program.zeroed += ("records",)  # kernels add to them, so a restart must not find any
    program.state |= {
        "control": abi.CONTROL_BYTES,
        "records": slots * RECORD.itemsize,
        "sources": 4 * (graph.vertices if query.nearest else slots),
    }
    if problem.algorithm.name == "ppr" and is_weighted(problem):
        program.state["out_weights"] = 8 * graph.vertices
        program.inputs["out_weights"] = lambda: out_weights(graph)
    if query.targets is not None:
        program.state |= {"goals": 4 * graph.vertices, "goal_bits": bitmap_bytes(graph)}
    if query.epsilon:  # its rows are always listed, and one source may touch every vertex
        program.state["stage"] = stage_bytes(2 * graph.vertices, query.value_type, 1)
    elif not (query.only_totals or query.top):
        program.state["goals"] = 4 * graph.vertices
        program.state["stage"] = stage_bytes(graph.vertices, query.value_type, slots)
    return program


def slots_of(program: KernelPlan) -> int:
    return int(program.fields["slots"])


def _rows(graph: Graph, config: Config, query: Query, kernel: str, bits: int) -> KernelPlan:
    """A row is as wide as the batch, or as the sources need, in whole chunks of 16 bytes."""
    slots = max(128 // bits, min(config.batch, 1 << (query.searches - 1).bit_length()))
    cuts = 4 * -(-graph.edges // abi.constant("PIECE_ARCS", "many/batch.cuh"))
    state = {"values": graph.vertices * slots * bits // 8, "piece_owners": cuts}
    fields: dict[str, int | float] = {"slots": slots, "lanes": slots * bits // 128}
    fields["hub_degree"] = max(16, 3 * fields["lanes"])
    fields |= {"alpha": config.alpha, "arcs_on_device": config.memory == "device"}
    return KernelPlan(
        kernel, state | {"in_piece_owners": cuts}, fields, setup_kernels=("cut_pieces",)
    )


def _bitwise(graph: Graph, config: Config, query: Query) -> KernelPlan:
    program = _rows(graph, config, query, "bitwise", 1)
    table = program.state["values"]
    program.state |= {"frontier": table, "arriving": table, "bitmaps": 3 * bitmap_bytes(graph)}
    program.state["of_slots"] = 2 * slots_of(program) // 8 + 4 * slots_of(program)
    if not query.summary:
        program.state["planes"] = table * (graph.vertices + 1).bit_length()
    program.zeroed, program.shared_bytes = ("arriving", "bitmaps"), 4 * 1024
    return program


def _ranks(problem: Problem, config: Config, query: Query) -> KernelPlan:
    graph, damping, tolerance = problem.graph, damping_of(problem), problem.parameter("tolerance")
    rounding = _FLOAT32_STEP_ERROR / (1 - damping)
    precise = tolerance < 10 * rounding or damping < 0.01 or is_weighted(problem)
    kernel, bits = ("lanewise_precise", 64) if precise else ("lanewise", 32)
    program = _rows(graph, config, query, kernel, bits)
    slots, room = slots_of(program), min(graph.vertices, 2 * (query.top or 0) + _SPARE_TOP)
    program.state |= {"received": 8 * slots * graph.vertices, "bitmaps": bitmap_bytes(graph)}
    program.state["of_slots"] = slots * abi.constant("PERSONAL_BYTES", "many/ppr.cu")
    program.fields |= {"damping": damping, "tolerance": tolerance - (0 if precise else rounding)}
    if query.top:
        program.state |= {"best_vertices": 4 * slots * room, "best_ranks": 8 * slots * room}
        program.fields |= {"top": min(query.top, room), "top_room": room}
    return program


def _pushes(problem: Problem, config: Config, query: Query) -> KernelPlan:
    slots = min(config.batch or 1, query.searches)
    sizes = {"values": 16, "touched": 4, "pending": 8, "pending_keys": 8}
    state = {name: size * slots * problem.graph.vertices for name, size in sizes.items()}
    state["of_slots"] = 8 * slots * abi.constant("MAXIMA", "many/ppr.cu")
    fields = {"slots": slots, "damping": problem.parameter("damping"), "top": query.top or 0}
    return KernelPlan(config.method, state, fields, zeroed=("values",))


def _apart(problem: Problem, config: Config, query: Query) -> KernelPlan:
    graph, size = problem.graph, query.value_type.itemsize
    slots = min(config.batch or 1, query.searches)
    cells = slots * graph.vertices
    state = {"values": size * cells, "touched": 4 * cells, "dirty": 4 * slots}
    if not problem.algorithm.levelled:
        state |= {"pending": 2 * 4 * cells, "pending_keys": 2 * size * cells}
    if query.needs_tree:
        state |= {"parents": 8 * cells, "tree_order": 4 * cells}
    fields = {"slots": slots, "width": _window(graph, config, query)}
    program = KernelPlan(config.method, state, fields, zeroed=("dirty",))
    if config.balance == "thread":
        program.kernel, program.shared_bytes = "hop_totals", bitmap_bytes(graph)
    return program


def _window(graph: Graph, config: Config, query: Query) -> float:
    """How far past the best waiting value a round expands."""
    width = config.width / 4 * graph.weight_range.mean / max(1.0, graph.edges / graph.vertices)
    whole = 2.0 ** (8 * query.value_type.itemsize - 1)
    return min(width, float(np.finfo(float).max) if query.value_type.kind == "f" else whole)
