"""What the user asks of `run`, once the options and the profile have been reconciled."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eegraph_tune import space
from eegraph_tune.algorithms import parameters, queries
from eegraph_tune.algorithms.base import Algorithm, Ends, Problem
from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.algorithms.registry import CORE, algorithm_named, title
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.options import check_memory_modes, engine_of
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.labels import Labels
from eegraph_tune.profiles.profile import Profile, check_runnable, name_of
from eegraph_tune.running import vectors
from eegraph_tune.space.config import Config
from eegraph_tune.space.hybrid import HybridSchedule
from eegraph_tune.support.options import Values
from eegraph_tune.support.text import joined


@dataclass(frozen=True)
class RunOptions:
    algorithm: Algorithm
    config: Config | None
    """None leaves the choice to `placement`."""
    engine: EngineOptions
    modes: tuple[str, ...]
    profile: Profile | None
    parameters: Parameters
    by_vertex: Values
    """The parameters that give numbers to vertices, as the user gave them."""
    strict: bool = False
    tune: bool = False

    @staticmethod
    def of(
        name: str, profile: Profile | Path | None, config_name: str | None, options: Values
    ) -> "RunOptions":
        """A profile gives the backend, and defaults for the memory cap and the parameters."""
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
        if profile:
            check_runnable(profile, algorithm.name)
            backend, config_name = profile["device"]["backend"], profile.choices[algorithm.name]
            if options["backend"] not in ("auto", backend):
                raise InputError(
                    f"{name_of(profile)} is for the {backend} backend, not {options['backend']}"
                )
            values = parameters.merged(parameters.given(asked_in(profile, algorithm)), values)
        _check_takers(algorithm, values)
        engine, modes = engine_of(options, backend), tuple(options["memory"] or ())
        if profile and engine.memory_limit is None:
            engine = replace(engine, memory_limit=profile["device"].get("memory_limit"))
        config = None if config_name is None else _resolved(engine.backend, algorithm, config_name)
        check_memory_modes(modes, engine)
        if config:
            check_memory_modes([config.memory], engine)
            if modes and config.memory not in modes:
                raise InputError(
                    f"{config.name} uses {config.memory} memory, which --memory excludes"
                )
            if profile:
                config = replace(config, schedule=_schedule_in(profile, algorithm))
        by_vertex = parameters.given_by_vertex(options)
        return RunOptions(
            algorithm, config, engine, modes, profile, values, by_vertex, strict, tune
        )

    def changed(self, values: Parameters) -> "RunOptions":
        """With other values of a query's parameters."""
        _check_takers(self.algorithm, values)
        return replace(self, parameters=parameters.merged(self.parameters, values))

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

    def problem(self, graph: Graph, labels: Labels, ends: Ends | None = None) -> Problem:
        """The problem on this graph, with ones for any vector that a query may replace."""
        algorithm = self.algorithm
        if reason := algorithm.refusal(graph):
            raise InputError(reason)
        by_vertex = dict(parameters.own(algorithm.name, self.by_vertex))
        counts, vector = vectors.of_parameters(by_vertex, labels)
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

    def config_for(self, problem: Problem) -> Config | None:
        """A profile's choice holds only for the kind of query that it was tuned for."""
        if not (self.profile and self.config):
            return self.config
        if bool(self.tuned_together) != bool(problem.ends):
            return None
        return None if problem.ends and space.unsuited(problem, self.config) else self.config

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
    return {name: value for name, value in values if name not in (workload.get("assumed") or ())}


def _check_takers(algorithm: Algorithm, values: Parameters) -> None:
    """To ignore a limit or a direction would be to answer another question."""
    for name in parameters.of_query(values):
        declared = parameters.DECLARED[name]
        if algorithm.name not in declared.algorithms:
            flag, takers = declared.flag.partition("/")[0], joined(map(title, declared.algorithms))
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
    aliases = space.SPACES[backend].aliases
    if not aliases(algorithm) and any(name.lower() in aliases(one) for one in CORE.values()):
        raise InputError(
            f"{name} is one of the thesis's variants, and {algorithm.title} has none; "
            f"`eegraph-tune configs --algorithm {algorithm.name}` lists its configurations"
        )
    return space.resolve(backend, algorithm, name)
