"""What the user asks of `run`, once the flags and the profile have been reconciled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eegraph_tune import space
from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.base import Algorithm, Parameters, Problem
from eegraph_tune.algorithms.registry import CORE, algorithm_named
from eegraph_tune.engines import planning
from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.profiles.advice import Advice, read_advice
from eegraph_tune.space.config import Config
from eegraph_tune.support.text import printable
from eegraph_tune.tune.request import Accuracy, check_memory_modes, find_source

_ANEW = "so setup builds a new one"


@dataclass(frozen=True)
class RunOptions:
    algorithm: Algorithm
    config: Config | None
    engine: EngineOptions
    modes: tuple[str, ...]
    accuracy: Accuracy
    advice: Advice | None
    values: Parameters = ()
    """Of the algorithms' own parameters."""

    @staticmethod
    def settle(
        algorithm_name: str,
        profile: Path | None,
        config_name: str | None,
        backend: str,
        engine_for: Callable[[str], EngineOptions],
        modes: tuple[str, ...],
        tolerance: float | None,
        iterations: int | None,
        values: Parameters = (),
    ) -> "RunOptions":
        """A profile gives the backend, and defaults for the memory cap, accuracy and parameters."""
        if profile and config_name:
            raise InputError("give --profile or --config, not both")
        algorithm, accuracy = algorithm_named(algorithm_name), Accuracy()
        advice = read_advice(profile, algorithm.name) if profile else None
        if advice:
            if backend not in ("auto", advice.backend):
                raise InputError(f"{profile} is for the {advice.backend} backend, not {backend}")
            backend, config_name = advice.backend, advice.config
            accuracy = Accuracy(advice.tolerance, advice.iterations)
            inherited = parameters.own(algorithm, advice.parameters)
            values = parameters.given(**dict(inherited + values))
        engine = engine_for(backend)
        if advice and engine.memory_limit is None:
            engine = replace(engine, memory_limit=advice.memory_limit)
        config = None if config_name is None else _resolved(engine.backend, algorithm, config_name)
        check_memory_modes(modes, engine)
        if config:
            check_memory_modes([config.memory], engine)
            if modes and config.memory not in modes:
                raise InputError(
                    f"{config.name} uses {config.memory} memory, which --memory excludes"
                )
        accuracy = accuracy.overridden(tolerance, iterations)
        return RunOptions(algorithm, config, engine, modes, accuracy, advice, values)

    def apply(
        self, graph: Graph, label: str | None, notes: list[str]
    ) -> tuple[Problem, int | None]:
        """The problem on this graph, with ones for any vector, and the vertex to start from."""
        planning.applicable(graph, [self.algorithm.name], notes)
        tuned = self.advice
        if tuned and (tuned.vertices, tuned.edges) != (graph.vertices, graph.edges):
            size = f"{tuned.vertices:,} vertices and {tuned.edges:,} arcs"
            notes.append(f"the profile was tuned on another graph, of {size}")
        elif tuned and tuned.fingerprint and tuned.fingerprint != fingerprint(graph):
            notes.append(
                "the profile was tuned on another graph of the same size: "
                "its arcs, weights, direction or ids differ"
            )
        source = None if label is None else find_source(graph, label)
        if not self.algorithm.takes_source:
            if source is not None:
                notes.append(f"{self.algorithm.title} has no source, so --source changes nothing")
            source = None
        elif source is None:
            source = graph.max_degree_vertex
            notes.append(f"starting from {graph.ids.label(source)}, the vertex of largest degree")
        problem = self.accuracy.problem(graph, self.algorithm, self.values)
        if self.algorithm.takes_vector:
            problem = replace(problem, vector=np.ones(graph.vertices))
        notes += parameters.on_unused([self.algorithm], self.values)
        notes += parameters.on_running(problem)
        return problem, source

    def scheduled(self, graph: Graph, notes: list[str]) -> "RunOptions":
        """With the profile's CPU+GPU schedule, if that was built for this graph and memory cap."""
        tuned = self.advice
        if not (self.config and tuned and tuned.schedule):
            return self
        if tuned.fingerprint != fingerprint(graph):
            notes.append(f"the profile's schedule is for another graph, {_ANEW}")
        elif tuned.memory_limit != self.engine.memory_limit:
            notes.append(f"the profile's schedule is for another memory cap, {_ANEW}")
        else:
            return replace(self, config=replace(self.config, schedule=tuned.schedule))
        return self

    def departures(self, config: Config) -> list[str]:
        """How the configuration that fits the engine differs from the one that was ordered."""
        dropped = self.config and self.config.schedule and not config.schedule
        return [f"the profile's schedule does not fit here, {_ANEW}"] if dropped else []

    def warnings(self, engine: Engine) -> list[str]:
        """How this engine differs from the one on which the profile was tuned."""
        tuned, found = self.advice, []
        if tuned and tuned.device and tuned.device != (here := engine.info().name):
            found.append(f"the profile was tuned on {printable(tuned.device)}, and this is {here}")
        # A profile from when the modelled kernels were the only ones has their hash.
        if tuned and tuned.kernel_hash not in (
            None,
            "",
            engine.kernel_hash(),
            engine.modelled_hash(),
        ):
            found.append("the profile was tuned with other kernels; `recommend` tunes for these")
        return found


def _resolved(backend: str, algorithm: Algorithm, name: str) -> Config:
    aliases = space.SPACES[backend].aliases
    if not aliases(algorithm) and any(name.lower() in aliases(one) for one in CORE.values()):
        raise InputError(
            f"{name} is one of the thesis's variants, and {algorithm.title} has none; "
            f"`eegraph-tune configs --algorithm {algorithm.name}` lists its configurations"
        )
    return space.resolve(backend, algorithm, name)
