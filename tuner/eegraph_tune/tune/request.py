"""What the user asks of a tuning run, and the checks that come before any long work."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from eegraph_tune.algorithms.base import DEFAULT_TOLERANCE, Algorithm, Parameters, Problem
from eegraph_tune.algorithms.parameters import own
from eegraph_tune.algorithms.pr import MIN_TOLERANCE
from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.engines import choose_backend
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER, SAMPLERS
from eegraph_tune.search.goal import OBJECTIVES, Goal
from eegraph_tune.space.config import AXES
from eegraph_tune.support.text import parse_bytes

SEARCHES = ("auto", "exhaustive", "optuna")

_MOST_ITERATIONS = 1_000_000
_MOST_QUERIES = 10**11


@dataclass(frozen=True)
class Accuracy:
    """When PageRank is done. It means nothing to the other algorithms."""

    tolerance: float = DEFAULT_TOLERANCE
    iterations: int | None = None

    def __post_init__(self) -> None:
        if not MIN_TOLERANCE <= self.tolerance < 1:
            raise InputError(f"--tolerance must be at least {MIN_TOLERANCE:g} and under 1")
        if self.iterations is not None and not 1 <= self.iterations <= _MOST_ITERATIONS:
            raise InputError(f"--iterations must be from 1 to {_MOST_ITERATIONS:,}")

    def overridden(self, tolerance: float | None, iterations: int | None) -> "Accuracy":
        """This, unless the user gives either figure."""
        if tolerance is None and iterations is None:
            return self
        return Accuracy(DEFAULT_TOLERANCE if tolerance is None else tolerance, iterations)

    def problem(self, graph: Graph, algorithm: Algorithm, parameters: Parameters = ()) -> Problem:
        """With only as much of this and of `parameters` as the algorithm has."""
        used = self if "power" in algorithm.methods else Accuracy()
        values = own(algorithm, parameters)
        return Problem(graph, algorithm, used.tolerance, used.iterations, parameters=values)


@dataclass(frozen=True)
class Request:
    """Making one checks all that can be checked without the graph. Empty tuples mean defaults."""

    engine: EngineOptions
    goal: Goal = field(default_factory=Goal)
    algorithms: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    accuracy: Accuracy = field(default_factory=Accuracy)
    memory_modes: tuple[str, ...] = ()
    sampler: str = DEFAULT_SAMPLER
    sample_fraction: float | None = None
    samples: int = 1
    search: str = "auto"
    budget_seconds: float | None = None
    validate: bool = False
    validate_all: bool = False
    seed: int = 0
    fresh: bool = False
    weight_seed: int | None = None
    """Only recorded: the graph already has its weights."""
    parameters: Parameters = ()
    """From `parameters.given`, which checks them."""

    def __post_init__(self) -> None:
        for name in self.algorithms:
            algorithm_named(name)
        _check_choice("objective", self.goal.objective, OBJECTIVES)
        _check_choice("sampler", self.sampler, tuple(SAMPLERS))
        _check_choice("search", self.search, SEARCHES)
        check_memory_modes(self.memory_modes, self.engine)
        if not 1 <= self.goal.queries <= _MOST_QUERIES:
            raise InputError(f"--queries must be from 1 to {_MOST_QUERIES:,}")
        if self.goal.max_slowdown is not None and not 1 <= self.goal.max_slowdown < math.inf:
            raise InputError("--max-slowdown must be 1 or more")
        if self.sample_fraction is not None and not 0 < self.sample_fraction <= 1:
            raise InputError("--sample-fraction must be above 0 and at most 1")
        if self.samples < 1:
            raise InputError("--samples must be 1 or more")
        if self.budget_seconds is not None and not self.budget_seconds > 0:
            raise InputError("--budget must be above 0 seconds")
        if self.validate and self.validate_all:
            raise InputError("give --validate or --validate-all, not both")

    @property
    def validates(self) -> bool:
        return self.validate or self.validate_all


def engine_options(
    backend: str, device: int, device_memory: str | None, managed: bool, oversubscribe: bool
) -> EngineOptions:
    """Settle the backend, and refuse options that it would have to ignore."""
    limit = None if device_memory is None else parse_bytes(device_memory)
    if limit == 0:
        raise InputError("--device-memory must be above 0")
    if oversubscribe and not managed:
        raise InputError("--oversubscribe applies to managed memory, so it needs --managed")
    chosen = choose_backend(backend, device)
    if chosen == "cpu":
        for flag, given in (
            ("--device", device),
            ("--device-memory", limit),
            ("--managed", managed),
        ):
            if given:
                raise InputError(f"{flag} applies to a GPU, and this run is on the cpu backend")
    return EngineOptions(chosen, device, limit, managed, oversubscribe)


def check_memory_modes(modes: Sequence[str], engine: EngineOptions) -> None:
    for mode in modes:
        _check_choice("memory mode", mode, AXES["memory"])
    if set(modes) == {"unified"} and not engine.managed and engine.backend == "cuda":
        raise InputError("unified memory is opt-in: add --managed")


def find_source(graph: Graph, label: str) -> int:
    """The vertex that the user knows by this id."""
    vertex = graph.ids.find(label)
    if vertex is None:
        first, last = graph.ids.label(0), graph.ids.label(graph.vertices - 1)
        raise InputError(
            f"source {label!r} is not a vertex of the graph, whose ids run from {first} to {last}"
        )
    return vertex


def _check_choice(what: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise InputError(f"unknown {what} {given!r}; choose from {', '.join(choices)}")
