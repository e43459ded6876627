"""What the user asks of a tuning run, and the checks that come before any long work."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eegraph_tune.algorithms.parameters import Parameters, changed, given, given_by_vertex, merged
from eegraph_tune.algorithms.registry import CORE, algorithm_named
from eegraph_tune.choose.goal import OBJECTIVES, Goal
from eegraph_tune.engines.backends import CPU, GPU
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda.cards import CARDS
from eegraph_tune.engines.options import check_memory_modes, engine_of
from eegraph_tune.errors import InputError
from eegraph_tune.graph.labels import Labels
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER, SAMPLERS
from eegraph_tune.running import ends, reading, vectors
from eegraph_tune.serving.demand import Demand
from eegraph_tune.support.options import Values, check_choice
from eegraph_tune.support.text import parse_bytes

if TYPE_CHECKING:
    from eegraph_tune.engines.function import SetUp
    from eegraph_tune.engines.program.program import Program

SEARCHES = ("auto", "exhaustive", "optuna")

_AS_GIVEN = (
    *("source_file", "targets", "skip_unknown", "together", "max_error", "seed", "fresh"),
    *("sampler", "sample_fraction", "samples", "search", "validate", "validate_all"),
)
"""The options that are fields of a request under their own names."""
_MOST_QUERIES = 10**11
_DAY_SECONDS = 86400
"""A service is taken to set its graph up once in this time."""


@dataclass(frozen=True)
class Request:
    """The constructor checks all that it can without the graph. Empty tuples mean defaults."""

    engine: EngineOptions
    goal: Goal = field(default_factory=Goal)
    algorithms: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    sources_from: str | None = None
    """Only recorded: what chooses the sources, as `ends.chooser` says."""
    source_file: Path | None = None
    targets: Path | tuple[str, ...] | None = None
    skip_unknown: bool = False
    together: bool = False
    own_queries: tuple[tuple[str, int], ...] = ()
    """The algorithms that have a count of queries other than the goal's."""
    memory_modes: tuple[str, ...] = ()
    configs: tuple[str, ...] = ()
    """The only configurations to measure."""
    in_use: tuple[tuple[str, str], ...] = ()
    """For `check`: each algorithm's configuration, which may lose by `max_error`."""
    max_error: float = 0.0
    instant: bool = False
    card: str | None = None
    sampler: str = DEFAULT_SAMPLER
    sample_fraction: float | None = None
    samples: int = 1
    search: str = "auto"
    budget_seconds: float | None = None
    validate: bool = False
    validate_all: bool = False
    seed: int = 0
    fresh: bool = False
    reading: tuple[tuple[str, Any], ...] = ()
    """Only recorded: the graph has been read by these options."""
    parameters: Parameters = ()
    by_vertex: Values = field(default_factory=dict)
    """The parameters that give numbers to vertices, until `on` has read them."""
    functions: Mapping[str, "SetUp"] = field(default_factory=dict)
    program: "Program | None" = None
    loading: tuple[float, float] | None = None
    """The seconds that reading and building the graph took."""
    demand: Demand | None = None

    @staticmethod
    def of(
        options: Values,
        engine: EngineOptions | None = None,
        functions: Mapping[str, "SetUp"] | None = None,
        program: Path | None = None,
    ) -> "Request":
        """From the values of the declared options. `engine` takes the place of theirs."""
        own = None
        if program:
            from eegraph_tune.engines.program.reading import read_program

            own = read_program(program)
        named = options["algorithms"] or ([own.algorithm] if own and own.algorithm else ())
        counts = _counts(options["queries"] or ())
        card = options.get("card") and options["card"].lower()
        demand = Demand.of(options)
        usual = min(max(1, round(demand.rate * _DAY_SECONDS)), _MOST_QUERIES) if demand else 1
        return Request(
            engine or (engine_of(options) if card is None else _named_card(card, options)),
            Goal(options["objective"], counts.pop("", usual), options["max_slowdown"]),
            **{name: options[name] for name in _AS_GIVEN if options.get(name) is not None},
            algorithms=tuple(named),
            sources=tuple(options["sources"] or ()),
            sources_from=ends.chooser(options),
            own_queries=tuple(sorted(counts.items())),
            memory_modes=tuple(options["memory"] or ()),
            configs=tuple(options["configs"] or ()),
            instant=bool(card or options.get("instant")),
            card=card,
            budget_seconds=options["budget"],
            reading=reading.recorded(options),
            parameters=given(options),
            by_vertex=given_by_vertex(options),
            functions=functions or {},
            program=own,
            demand=demand,
        )

    def on(self, labels: Labels) -> "Request":
        """With `by_vertex` read for a graph. Tuning keeps only how many vertices each lists."""
        counts, _ = vectors.of_parameters(self.by_vertex, labels, self.skip_unknown)
        return replace(self, parameters=merged(self.parameters, counts), by_vertex={})

    def __post_init__(self) -> None:
        tuned = [algorithm_named(name).name for name in self.algorithms or CORE]
        check_choice("objective", self.goal.objective, OBJECTIVES)
        check_choice("sampler", self.sampler, tuple(SAMPLERS))
        check_choice("search", self.search, SEARCHES)
        check_memory_modes(self.memory_modes, self.engine)
        for count in (self.goal.queries, *dict(self.own_queries).values()):
            if not 1 <= count <= _MOST_QUERIES:
                raise InputError(f"--queries must be from 1 to {_MOST_QUERIES:,}")
        if idle := [name for name, _ in self.own_queries if name not in tuned]:
            raise InputError(f"--queries names {idle[0]}, which is not among those to tune")
        if self.goal.max_slowdown is not None and not 1 <= self.goal.max_slowdown < math.inf:
            raise InputError("--max-slowdown must be 1 or more")
        if self.sample_fraction is not None and not 0 < self.sample_fraction <= 1:
            raise InputError("--sample-fraction must be above 0 and at most 1")
        if not 0 <= self.max_error < math.inf:
            raise InputError("--max-error must be 0 or more; 0.1 is 10%")
        if self.samples < 1:
            raise InputError("--samples must be 1 or more")
        if self.budget_seconds is not None and not self.budget_seconds > 0:
            raise InputError("--budget must be above 0 seconds")
        if self.validate and self.validate_all:
            raise InputError("give --validate or --validate-all, not both")
        self._check_guests()
        measuring = {
            "--candidate": self.functions,
            "--program": self.program,
            "--config": self.configs,
            "--validate": self.validates,
            "--search": self.search != "auto",
            "--sampler": self.sampler != DEFAULT_SAMPLER,
            "--sample-fraction": self.sample_fraction,
            "--samples": self.samples > 1,
        }
        given = [flag for flag, value in measuring.items() if value]
        if self.instant and given:
            raise InputError(f"--instant runs no trial, so it takes no {given[0]}")
        if self.configs and self.search == "optuna":
            raise InputError("give --config or --search optuna, not both")

    def _check_guests(self) -> None:
        """Refuse what the user's own code could not follow."""
        if self.demand and (self.functions or self.program):
            raise InputError("--rate tunes how the built-in configurations serve, not yours")
        if self._has_rivals and len(set(self.algorithms)) != 1:
            flag = "--candidate" if self.functions else "--program"
            raise InputError(f"{flag} races one algorithm; name that one with --algorithm")
        if not (program := self.program):
            return
        if (own := program.algorithm) and algorithm_named(self.algorithms[0]).name != own:
            raise InputError(f"{program.path} computes {own}, not {self.algorithms[0]}")
        if self.sources and not program.takes_source:
            raise InputError(f"--source is given, but {program.path} never uses {{source}}")
        refused: dict[str, object] = {
            "--sources": self.source_file,
            "--targets": self.targets,
            "--together": self.together,
            **{f"--{name}": True for name in (*changed(self.parameters), *self.by_vertex)},
        }
        if self.is_program_alone:
            refused |= {
                "--config": self.configs,
                "--memory": self.memory_modes,
                "--device-memory": self.engine.memory_limit,
                "--managed": self.engine.managed,
                "--search optuna": self.search == "optuna",
                "--queries ALGORITHM=N": self.own_queries,
            }
        if given := [flag for flag, value in refused.items() if value]:
            raise InputError(f"{given[0]} is for the built-in algorithms, not for --program")

    @property
    def weight_seed(self) -> int | None:
        return dict(self.reading).get("random_weights")

    @property
    def validates(self) -> bool:
        """A sample cannot compare a user's code with ours, so the full graph is raced then too."""
        return self.validate or self.validate_all or self._has_rivals

    @property
    def _has_rivals(self) -> bool:
        """Whether the user's own code races the built-in configurations."""
        return bool(self.functions or (self.program and self.algorithms))

    @property
    def builder(self) -> EngineOptions:
        """Where the graph may be built.

        A context would disturb a program, slow `--instant`, or keep a card from its lowest power.
        """
        is_apart = self.program or self.instant or (self.demand and self.demand.is_occasional)
        return EngineOptions(CPU) if is_apart else self.engine

    @property
    def is_program_alone(self) -> bool:
        return bool(self.program) and not self.algorithms

    def label(self, algorithm: str) -> str:
        """What stands for the algorithm in a profile."""
        return "program" if self.is_program_alone else algorithm

    def goal_for(self, algorithm: str) -> Goal:
        return replace(self.goal, queries=dict(self.own_queries).get(algorithm, self.goal.queries))


def _named_card(card: str, options: Values) -> EngineOptions:
    check_choice("card", card, tuple(CARDS))
    if options["backend"] not in ("auto", GPU) or options["device"]:
        raise InputError("--for names the device, so it takes no --backend or --device")
    size = options["device_memory"]
    if (limit := None if size is None else parse_bytes(str(size))) == 0:
        raise InputError("--device-memory must be above 0")
    return EngineOptions(GPU, 0, limit, options["managed"], options["oversubscribe"])


def _counts(words: Sequence[str]) -> dict[str, int]:
    """Each count by its algorithm's name, and under no name the count for the others."""
    counts = {}
    for word in words:
        name, _, count = word.rpartition("=")
        name = name and algorithm_named(name.strip()).name
        try:
            counts[name] = int(count)
        except ValueError:
            raise InputError(f"--queries takes N or ALGORITHM=N, not {word!r}") from None
    return counts
