"""Plans a configuration's run: its kernel, its working arrays and its settings.

A method has a module of its name in `methods`, with a function `plan(problem, config)`, unless it
shares another's.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module

import numpy as np

from eegraph_tune.algorithms.base import Problem, result_bytes
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.device import Hardware
from eegraph_tune.engines.cuda.memory import Sizes
from eegraph_tune.engines.cuda.rules import default_threads
from eegraph_tune.engines.cuda.sources import Module, algorithm_module
from eegraph_tune.graph.csr import Graph

MOST_ROUNDS = 2**32 - 2

_SHARED = {"near-far": "relax.plan_near_far", "residual": "power", "countdown": "luby"}
_SHARED |= {name: f"all_pairs.plan_{name}" for name in ("bellman-ford", "floyd-warshall")}


@dataclass
class KernelPlan:
    kernel: str
    state: Sizes
    fields: dict[str, int | float]
    phases: int = 1
    """In a typical round. The host driver launches as many before it looks at the outcome."""
    inputs: dict[str, Callable[[], np.ndarray]] = field(default_factory=dict)
    """What some arrays of the state are filled with during setup."""
    zeroed: tuple[str, ...] = ()
    """Arrays that a finished query leaves fit for the next. They start as zeros."""
    setup_kernels: tuple[str, ...] = ()
    alternates: bool = False
    """`values` holds two results, and each phase writes the one of its epoch's parity."""
    threads: int = 0
    """In a block, for a kernel that is written for one size."""
    shared_bytes: int = 0
    """A block's shared memory, beyond the driver's."""
    queues: bool = False
    """Each warp has a queue in shared memory, as it has anyway under the queue activation."""
    copies: int = 1
    """How many times over a phase may go through the graph."""
    message_bytes: int = 0
    """Of what a vertex sends along its arcs, if that is not a value."""
    refusal: str | None = None
    file: str | None = None
    """That holds the kernel, if it is not the algorithm's own."""
    cached: bool = False

    def module(self, problem: Problem) -> Module:
        return replace(algorithm_module(problem, self.file), cached=self.cached)


def plan_program(problem: Problem, config: Config) -> KernelPlan:
    if config.together:
        return import_module(f"{__package__}.many.plans").plan(problem, config)
    graph, program = problem.graph, _planner(config.method)(problem, config)
    program.state["values"] = result_bytes(problem) * (1 + program.alternates)
    program.state["control"], program.cached = abi.CONTROL_BYTES, bool(config.cache)
    # Between two rounds that settle a vertex there is at most one that does not.
    program.fields.setdefault("round_cap", min(2 * graph.vertices + 16, MOST_ROUNDS))
    program.fields |= {
        "sync": config.update == "sync",
        "activation": abi.Activation[config.activation.upper()],
        "lanes": {"warp": 32, "lanes": config.lanes}.get(config.balance, 1),
        "split": config.split,
    }
    if program.kernel.endswith("_degree"):
        # Chosen so that the pieces take 3 bytes a vertex at most, for 4-byte values.
        hub = 128 * max(1, -(-graph.edges // (16 * graph.vertices)))
        has_hubs = graph.max_degree > hub or bool(config.light and graph.directed)
        pieces = 2 * graph.edges // hub * program.copies if has_hubs else 0
        message_bytes = program.message_bytes or problem.algorithm.value_type(graph).itemsize
        program.state["hub_pieces"] = pieces * (8 + message_bytes)
        program.fields["hub_degree"] = hub
        program.phases += bool(pieces)
    if config.lead and config.direction == "switch":
        _search_by_leads(graph, config, program)
    if config.light:
        import_module(f"{__package__}.methods.light").add_light_arcs(graph, config.light, program)
    return program


def block_of(program: KernelPlan, config: Config, hardware: Hardware) -> tuple[int, int]:
    """The threads and the bytes of shared memory of one block of the kernel."""
    usual = 1024 if config.together else default_threads(config)
    threads = program.threads or min(config.threads or usual, hardware.max_threads)
    queued = program.queues or (config.activation == "queue" and not config.together)
    queues = threads // 32 * abi.WARP_QUEUE_SLOTS * 4 * queued
    return threads, abi.BLOCK_SHARED_BYTES + queues + program.shared_bytes


def _search_by_leads(graph: Graph, config: Config, program: KernelPlan) -> None:
    program.file, program.setup_kernels = "algorithms/bfs_leads.cu", ("lead_by_degree",)
    piece, history = (abi.constant(name, program.file) for name in ("PIECE_ARCS", "HISTORY_BYTES"))
    room = (min(graph.vertices, graph.edges) + graph.edges // piece) // config.alpha + 1
    program.fields["piece_count"], program.shared_bytes = room, history
    program.state |= {"leads": 4 * graph.vertices, "hub_pieces": 2 * 8 * room, "queues": 0}


@cache
def _planner(method: str) -> Callable[[Problem, Config], KernelPlan]:
    module, _, name = _SHARED.get(method, method).replace("-", "_").partition(".")
    return getattr(import_module(f"{__package__}.methods.{module}"), name or "plan")


def schedule_of(config: Config) -> str:
    """The end of the name of the kernel that has the configuration's schedule."""
    if config.memory == "staged":
        return "staged"
    if config.layout != "csr":
        return "packed" if config.layout == "packed" else "tables"
    if config.hot:
        return "hot"
    named = {"block": "blocks", "degree": "degree", "split": "split", "edge": "tiles"}
    return named.get(config.balance, "groups")


def bitmap_bytes(graph: Graph) -> int:
    return -(-graph.vertices // 32) * 4
