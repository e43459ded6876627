"""One reading of a graph, kept on the device for each algorithm that has been asked of it."""

import logging
import threading
import weakref
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.keywords import in_keywords, public
from eegraph_tune.engines.base import Runner
from eegraph_tune.errors import DoesNotFit, InputError, own_errors
from eegraph_tune.networkx import warmth
from eegraph_tune.networkx.info import NAME
from eegraph_tune.networkx.numbering import Numbering
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import notes, placement
from eegraph_tune.running.choice import MANY_QUERIES
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.support.options import as_path, checked

_logger = logging.getLogger("eegraph_tune")


class Resident:
    def __init__(self, numbering: Numbering, weights: np.ndarray | None) -> None:
        self.numbering = numbering
        try:
            self.graph = numbering.graph(weights)
        except InputError as error:
            raise NotImplementedError(str(error)) from error
        self.real = weights is not None and weights.dtype.kind == "f"
        """NetworkX would sum reals, though the graph may hold whole ones as integers."""
        self.used: set[warmth.Kernel] = set()
        self._placed: dict[str, tuple[Hashable, ResidentGraph]] = {}
        self._lock = threading.Lock()
        weakref.finalize(self, _close, self._placed).atexit = False

    def values(self, algorithm: str, source: int | None = None, **parameters: Any) -> np.ndarray:
        """The result of a plain query."""
        with self._runner(algorithm, parameters, None) as (runner, _):
            runner.query(source)
            return runner.download()

    def answers(self, algorithm: str, ends: Ends, **parameters: Any) -> tuple[Query, list[Answer]]:
        with self._runner(algorithm, parameters, ends) as (runner, problem):
            return Query.of(problem), list(runner.query_many(problem))

    @contextmanager
    def _runner(
        self, algorithm: str, parameters: dict[str, Any], ends: Ends | None
    ) -> Iterator[tuple[Runner, Problem]]:
        """The call alone says what is computed. A profile says only how."""
        given = {name: value for name, value in parameters.items() if value is not None}
        jumps = {"personalize": given.pop("personalize")} if "personalize" in given else {}
        values = tuple(sorted(given.items()))
        with self._lock, own_errors():
            resident = self._resident(algorithm, object() if jumps else values)
            asked = replace(resident.options, parameters=values, by_vertex=jumps)
            try:
                problem = asked.problem(self.graph, self.numbering.labels, ends)
            except InputError as error:
                raise NotImplementedError(in_keywords(str(error))) from error
            yield _ready(resident, asked, problem), problem
            kernel = _kernel_of(problem)
            self.used.add(kernel)
            warmth.record(kernel)

    def _resident(self, algorithm: str, values: Hashable) -> ResidentGraph:
        """A search takes its parameters with each query, and PageRank is set up for them."""
        settings = dict(nx.config.backends[NAME])
        key = tuple(settings.values()), values if algorithm == "pr" else None
        if algorithm in self._placed and self._placed[algorithm][0] != key:
            self._placed.pop(algorithm)[1].close()
        if algorithm not in self._placed:
            options = _options(algorithm, settings)
            queries = MANY_QUERIES if options.algorithm.takes_source else 1
            self._placed[algorithm] = key, ResidentGraph(options, self.graph, queries)
        return self._placed[algorithm][1]


@public()
def _options(algorithm: str, settings: dict[str, Any]) -> RunOptions:
    """A mistake in the settings is the caller's to hear of, so it does not fall back."""
    profile = settings.pop("profile")
    if not isinstance(profile, Profile | None):
        profile = Profile.load(as_path("profile, unless it is a Profile,", profile))
    if profile and algorithm not in profile.choices:
        profile = None
    return RunOptions.of(algorithm, profile, None, checked(settings, KEYWORDS))


def _ready(resident: ResidentGraph, asked: RunOptions, problem: Problem) -> Runner:
    if resident.is_ready(problem):
        return resident.ready(problem).runner
    try:
        with placement.turn_on(asked):
            ready = resident.ready(problem)
    except DoesNotFit as error:
        raise NotImplementedError(str(error)) from error
    if _logger.isEnabledFor(logging.INFO):
        _logger.info("%s runs by %s", asked.algorithm.name, ready.config.name)
        on_setup = notes.on_setup(resident, problem, ready.config)
        for note in (*notes.on_problem(asked, resident.graph, problem), *on_setup):
            _logger.info(in_keywords(note))
    return ready.runner


def _kernel_of(problem: Problem) -> warmth.Kernel:
    if problem.ends is None:
        return problem.algorithm.name, "plain"
    query = Query.of(problem)
    if query.needs_tree or query.limited:
        return problem.algorithm.name, "tree"
    return problem.algorithm.name, "many" if query.searches >= warmth.MANY else "plain"


def _close(placed: dict[str, tuple[Hashable, ResidentGraph]]) -> None:
    for _, resident in placed.values():
        resident.close()
