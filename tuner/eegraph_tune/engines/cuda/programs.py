"""Plans a configuration's run: its kernel, its working arrays and its settings.

One function a method. An algorithm that uses an existing method needs nothing here.
"""

from collections.abc import Callable
from dataclasses import dataclass

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.algorithms.pr import DAMPING
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.layouts import most_parts
from eegraph_tune.engines.cuda.memory import Sizes
from eegraph_tune.graph.csr import Graph
from eegraph_tune.space.config import Config

_FLOAT32_ERROR = 5e-6
"""What rounding PageRank's shares to float32 can add to the L1 error."""

_MOST_ROUNDS = 2**32 - 2
_MAX_RANK_ROUNDS = 20_000


@dataclass
class Program:
    kernel: str
    state: Sizes
    fields: dict[str, int | float]
    phases: int = 1
    """In a typical round. The host driver launches as many before it looks at the outcome."""


def plan_program(problem: Problem, config: Config) -> Program:
    graph = problem.graph
    program = _METHODS[config.method](problem, config)
    value_bytes = problem.algorithm.value_type(graph).itemsize
    program.state |= {"values": value_bytes * graph.vertices, "control": abi.CONTROL_BYTES}
    # Between two rounds that settle a vertex there is at most one that does not.
    program.fields.setdefault("round_cap", min(2 * graph.vertices + 16, _MOST_ROUNDS))
    program.fields |= {
        "sync": config.update == "sync",
        "activation": abi.Activation[config.activation.upper()],
        "lanes": {"warp": 32, "lanes": config.lanes}.get(config.balance, 1),
        "split": config.split,
    }
    if config.balance == "degree":
        # Chosen so that the pieces take 3 bytes a vertex at most, for 4-byte values.
        hub = 128 * max(1, -(-graph.edges // (16 * graph.vertices)))
        pieces = 2 * graph.edges // hub if graph.max_degree > hub else 0
        program.state["hub_pieces"] = pieces * (8 + value_bytes)
        program.fields["hub_degree"] = hub
        program.phases += bool(pieces)
    return program


def _schedule(config: Config) -> str:
    if config.memory == "staged":
        return "staged"
    if config.layout != "csr":
        return "tables"
    named = {"block": "blocks", "degree": "degree", "split": "split", "edge": "tiles"}
    return named.get(config.balance, "groups")


def _bitmap(graph: Graph) -> int:
    return -(-graph.vertices // 32) * 4


def _relax(problem: Problem, config: Config) -> Program:
    graph = problem.graph
    program = Program(f"{config.direction}_{_schedule(config)}", {}, {"local": config.local})
    if config.activation == "queue":
        program.state |= {"queues": 2 * 4 * graph.vertices, "bitmaps": 2 * _bitmap(graph)}
    if config.activation == "flags" or (config.memory, config.update) == ("staged", "async"):
        program.state["marks"] = 2 * 2 * graph.vertices
    if graph.directed and not problem.algorithm.takes_source:
        # Each step against the arcs takes a full round, and may set off a whole wave along them.
        program.fields["round_cap"] = min(2 * graph.vertices**2 + 16, _MOST_ROUNDS)
    if config.direction == "switch":
        program.fields |= {"alpha": config.alpha, "beta": config.beta}
    elif config.update == "sync":
        program.state["previous"] = problem.algorithm.value_type(graph).itemsize * graph.vertices
        program.phases += config.direction == "push"
    return program


def _near_far(problem: Problem, config: Config) -> Program:
    graph, algorithm = problem.graph, problem.algorithm
    program = _relax(problem, config)
    program.state["far"] = _bitmap(graph)
    mean_degree = max(1.0, graph.edges / graph.vertices)
    program.fields["width"] = config.width / 4 * graph.weight_range.mean / mean_degree
    if isinstance(algorithm, PathAlgorithm) and algorithm.widest:
        program.fields["first_key"] = -float(graph.weight_range.high)
    return program


def _union_find(problem: Problem, config: Config) -> Program:
    return Program(f"unite_{_schedule(config)}", {}, {"sample": config.sample}, phases=5)


def _ranks(problem: Problem, config: Config) -> Program:
    graph, sync = problem.graph, config.update == "sync"
    program = Program(f"{config.direction}_{_schedule(config)}", {}, {"damping": DAMPING}, 2)
    tolerance = problem.tolerance
    if config.direction == "push":
        by_parts = config.split and not sync and config.memory != "staged"
        slots = most_parts(graph, config.split) if by_parts else graph.vertices
        program.state |= {"received": 8 * graph.vertices, "sent": 8 * slots}
    else:
        precise = tolerance < 10 * _FLOAT32_ERROR
        program.kernel += "_precise" if precise else ""
        copies = 2 if config.balance == "edge" else int(sync)
        program.state["received"] = copies * 8 * graph.vertices
        program.state["previous"] = (1 + sync) * (8 if precise else 4) * graph.vertices
        program.fields |= {"momentum": config.momentum, "warm": config.warm}
        program.phases = 2 if sync else 1
        tolerance -= 0 if precise else _FLOAT32_ERROR
    steps = problem.iterations
    program.fields |= {
        "tolerance": tolerance,
        "fixed_steps": steps is not None,
        "round_cap": _MAX_RANK_ROUNDS if steps is None else steps,
    }
    return program


_METHODS: dict[str, Callable[[Problem, Config], Program]] = {
    "relax": _relax,
    "near-far": _near_far,
    "union-find": _union_find,
    "power": _ranks,
    "residual": _ranks,
}
