"""What the user asks of `run`, once the options and the profile have been reconciled."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eegraph_tune.algorithms import parameters, queries
from eegraph_tune.algorithms.base import Algorithm, Ends, Problem
from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.algorithms.registry import CORE, algorithm_named, title
from eegraph_tune.engines import space, together
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.function import Function, SetUp
from eegraph_tune.engines.hybrid.schedule import HybridSchedule
from eegraph_tune.engines.options import check_memory_modes, engine_of
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.labels import Labels
from eegraph_tune.profiles.profile import Profile, check_runnable, name_of
from eegraph_tune.running import vectors
from eegraph_tune.running.ends import Note
from eegraph_tune.support.options import Values
from eegraph_tune.support.text import joined


@dataclass(frozen=True)
class RunOptions:
    algorithm: Algorithm
    config: Candidate | None
    """None leaves the choice to `placement`."""
    engine: EngineOptions
    modes: tuple[str, ...]
    profile: Profile | None
    parameters: Parameters
    by_vertex: Values
    """The parameters that give numbers to vertices, as the user gave them."""
    strict: bool = False
    tune: bool = False
    skip_unknown: bool = False
    inherited: Parameters = ()
    """The parameters that came from the profile."""
    wanted: tuple[str, ...] = ()
    """What the profile was tuned with and does not hold, such as `targets`."""
    functions: Mapping[str, SetUp] = field(default_factory=dict)
    """The user's own candidates."""

    @staticmethod
    def of(
        name: str,
        profile: Profile | Path | None,
        config_name: str | None,
        options: Values,
        given: Collection[str] = (),
        functions: Mapping[str, SetUp] | None = None,
    ) -> "RunOptions":
        """A profile gives the backend, and defaults for the memory cap and the parameters.

        `given` names the options that the user set, for which even None is not the default.
        """
        if profile and config_name:
            raise InputError("give --profile or --config, not both")
        if (strict := options.get("strict", False)) and not profile:
            raise InputError("--strict judges a profile, so it needs --profile")
        profile = Profile.load(profile) if isinstance(profile, Path) else profile
        if (tune := options.get("tune", False)) and config_name:
            raise InputError("give --tune or --config, not both")
        if tune and profile and profile["objective"] not in (None, "time"):
            raise InputError(
                f"{name_of(profile)} counts energy, and --tune ranks by time alone, since a sensor "
                "is too slow for one query; `check` races it with a meter"
            )
        algorithm, backend, values = algorithm_named(name), None, parameters.given(options)
        by_vertex = parameters.given_by_vertex(options)
        _check_takers(algorithm, (*values, *by_vertex.items()))
        inherited: Parameters = ()
        wanted: tuple[str, ...] = ()
        functions = functions or {}
        if functions and not (profile or config_name):
            if len(functions) > 1 or tune:
                raise InputError("name the --candidate to run by --config or --profile")
            (config_name,) = functions
        if profile:
            check_runnable(profile, algorithm.name, functions)
            backend, config_name = profile["device"]["backend"], profile.choices[algorithm.name]
            if options["backend"] not in ("auto", backend):
                raise InputError(
                    f"{name_of(profile)} is for the {backend} backend, not {options['backend']}"
                )
            tuned = {k: v for k, v in asked_in(profile, algorithm).items() if k not in given}
            inherited = tuple(
                pair for pair in parameters.given(tuned) if options.get(pair[0]) is None
            )
            wanted = tuple(name for name in not_held(profile, algorithm) if name not in given)
        engine, modes = engine_of(options, backend), tuple(options["memory"] or ())
        if profile and engine.memory_limit is None and "device_memory" not in given:
            engine = replace(engine, memory_limit=profile["device"].get("memory_limit"))
        config: Candidate | None = None
        if config_name is not None:
            is_own = config_name in functions
            config = (
                Function(config_name)
                if is_own
                else _resolved(engine.backend, algorithm, config_name)
            )
        check_memory_modes(modes, engine)
        if config:
            check_memory_modes([config.memory], engine)
            if modes and config.memory not in modes:
                raise InputError(
                    f"{config.name} uses {config.memory} memory, which --memory excludes"
                )
            if profile and (schedule := _schedule_in(profile, algorithm)):
                config = config.following(schedule)
        values, skip = parameters.merged(inherited, values), bool(options.get("skip_unknown"))
        return RunOptions(
            *(algorithm, config, engine, modes, profile, values, by_vertex),
            *(strict, tune, skip, inherited, wanted, functions),
        )

    def changed(self, values: Parameters, given: Collection[str] = ()) -> "RunOptions":
        """With a query's own parameters. One that is `given` with no value takes its default."""
        _check_takers(self.algorithm, values)
        kept = tuple(pair for pair in self.parameters if pair[0] not in given)
        wanted = tuple(name for name in self.wanted if name not in given)
        return replace(self, parameters=parameters.merged(kept, values), wanted=wanted)

    @property
    def personalises(self) -> bool:
        """Whether a query's source or vector says where PageRank jumps to."""
        return self.algorithm.name in parameters.DECLARED["personalize"].algorithms

    def check_inputs(self, source: bool, vector: bool) -> None:
        """Refuse a query's source or vector, if it has one that would be ignored."""
        title = self.algorithm.title
        if self.personalises:
            if source and vector:
                raise InputError(f"{title} jumps to --source or by --vector; give one of them")
        elif source and not self.algorithm.takes_source:
            raise InputError(f"{title} has no source, so it takes no --source")
        elif vector and not self.algorithm.takes_vector:
            raise InputError(f"{title} takes no --vector")

    def jumping(self, jumps: Any) -> "RunOptions":
        """With the vector by which one run of PageRank is personalised."""
        if self.by_vertex:
            raise InputError("give --personalize, or else --source or --vector, not both")
        return replace(self, by_vertex={"personalize": jumps})

    def check_supplied(self, source: bool = False, targets: bool = False) -> None:
        """Refuse a query that lacks what the profile's job had, since it would be another job."""
        supplied = {"source": source, "targets": targets} | dict.fromkeys(self.by_vertex, True)
        for name in (name for name in self.wanted if not supplied.get(name)):
            flag = "--sources" if name == "source" else f"--{name}"
            raise InputError(
                f"the profile was tuned with {flag}, whose values it does not hold; give them, "
                f"or run another job with --without {name}"
            )

    @property
    def shapes_answer(self) -> bool:
        """Whether a search gives other than a value for every vertex."""
        own = parameters.own(self.algorithm.name, self.parameters)
        return self.algorithm.takes_source and queries.shapes_answer(own)

    @property
    def needs_ends(self) -> bool:
        """Whether even a search from one source is answered by `Runner.query_many`."""
        by_name = bool(self.config and self.config.together and not self.profile)
        return by_name or self.shapes_answer or queries.needs_ends(self.algorithm, ())

    @property
    def tuned_together(self) -> int:
        """How many sources the profile's choice was tuned to answer at once; 0 if plain."""
        together = self.profile and self.profile["workload"].get("together")
        return together["sources"] if together and self.algorithm.name in together["by"] else 0

    def problem(
        self, graph: Graph, labels: Labels, ends: Ends | None = None, note: Note = lambda _: None
    ) -> Problem:
        """The problem on this graph, with ones for any vector that a query may replace."""
        algorithm = self.algorithm
        if reason := algorithm.refusal(graph):
            raise InputError(reason)
        counts, vector = vectors.of_parameters(self.by_vertex, labels, self.skip_unknown, note)
        values = parameters.merged(parameters.own(algorithm.name, self.parameters), counts)
        if algorithm.takes_vector:
            vector = np.ones(graph.vertices)
        graph = queries.oriented(graph, values)
        problem = Problem(graph, algorithm, values, vector=vector, ends=ends)
        algorithm.check(problem)
        queries.check_kind(problem)
        if (config := self.config_for(problem)) and (reason := space.unsuited(problem, config)):
            raise InputError(f"{config.name} cannot run here: {reason}")
        return problem

    def config_for(self, problem: Problem) -> Candidate | None:
        """A profile's choice holds for its own kind of query, and for one made of plain ones."""
        if not (self.profile and self.config):
            return self.config
        if bool(self.tuned_together) != bool(problem.ends) and not (
            problem.ends
            and together.is_in_turn(problem, self.engine.on_gpu)
            and together.serves(problem, self.config)
        ):
            return None
        as_tuned = parameters.changed(problem.parameters) == asked_in(self.profile, self.algorithm)
        if (problem.ends or not as_tuned) and space.unsuited(problem, self.config):
            return None
        return self.config

    def schedule_fault(self, graph: Graph) -> str | None:
        """What the profile's schedule was built for instead, if it does not hold here."""
        if not (self.profile and self.config and self.config.schedule):
            return None
        if self.profile["graph"].get("fingerprint") != fingerprint(graph):
            return "another graph"
        same_cap = self.profile["device"].get("memory_limit") == self.engine.memory_limit
        return None if same_cap else "another memory cap"


def asked_in(profile: Profile, algorithm: Algorithm) -> Values:
    """The parameters that tuning was given. One that it only assumed is no advice."""
    workload = profile["workload"]
    values = parameters.own(algorithm.name, parameters.from_stored(workload))
    unasked = list(workload.get("assumed") or ())
    choice = profile.choices.get(algorithm.name, "")
    if "brandes" in choice and "weighted-brandes" not in choice:
        unasked.append("weighted")  # BC counted hops: in earlier releases it was PageRank's alone
    return {name: value for name, value in values if name not in unasked}


def not_held(profile: Profile, algorithm: Algorithm) -> list[str]:
    """The options of the tuned job for which a profile keeps only a count of vertices."""
    names = list(parameters.given_by_vertex(asked_in(profile, algorithm)))
    if (together := profile["workload"].get("together")) and algorithm.name in together["by"]:
        names += ["source"] * (together["sources"] > 1) + ["targets"] * bool(
            together.get("targets")
        )
    return names


def _check_takers(algorithm: Algorithm, values: Parameters) -> None:
    """To ignore a parameter would be to answer another question, unless it holds anyway."""
    for name, value in values:
        declared = parameters.DECLARED[name]
        as_it_is = algorithm.uses_weights if name == "weighted" else False
        if algorithm.name not in declared.algorithms and value is not as_it_is:
            flag = declared.flag.split("/")[value is False]
            takers = joined(map(title, declared.algorithms))
            raise InputError(f"{flag} applies to {takers}, not to {algorithm.title}")


def _schedule_in(profile: Profile, algorithm: Algorithm) -> HybridSchedule | None:
    for entry in profile["schedules"] or ():
        if (entry["algorithm"], entry["config"]) == (
            algorithm.name,
            profile.choices[algorithm.name],
        ):
            try:
                return HybridSchedule.read(entry)
            except InputError as error:
                raise InputError(f"{name_of(profile)} is damaged: {error}") from None
    return None


def _resolved(backend: str, algorithm: Algorithm, name: str) -> Config:
    aliases = partial(space.aliases, backend)
    if not aliases(algorithm) and any(name.lower() in aliases(one) for one in CORE.values()):
        raise InputError(
            f"{name} is one of the thesis's variants, and {algorithm.title} has none; "
            f"`eegraph-tune configs --algorithm {algorithm.name}` lists its configurations"
        )
    return space.resolve(backend, algorithm, name)
