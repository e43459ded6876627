"""A graph kept on its device for each algorithm that has been asked of it.

Only this module of the backend knows how configurations are chosen and graphs are placed.
"""

import logging
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import networkx as nx
import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.keywords import in_keywords, public
from eegraph_tune.engines.base import Runner
from eegraph_tune.engines.cuda import probe
from eegraph_tune.errors import InputError, TuneError, own_errors
from eegraph_tune.graph.labels import Labels
from eegraph_tune.networkx import warmth
from eegraph_tune.networkx.forks import call_in_progress
from eegraph_tune.networkx.info import DEVICE_SETTINGS, NAME
from eegraph_tune.networkx.numbering import Numbering
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph, turn_on
from eegraph_tune.support.options import as_path, checked

EXACT_IN_FLOAT64 = 2**53

_EXPECTED_SEARCHES = 1000
_NO_DEADLINE_SECONDS = 1e9
"""A call that would take us over the usual hour would take NetworkX far longer."""

_Outcome = TypeVar("_Outcome")
_Slot = tuple[int, str]
"""A process and an algorithm. A forked child neither uses nor frees what its parent placed."""
_Placed = dict[_Slot, tuple[Hashable, ResidentGraph]]

_logger = logging.getLogger("eegraph_tune")


class Resident:
    """Whatever keeps an engine from answering is a NotImplementedError, so that NetworkX runs."""

    def __init__(self, numbering: Numbering, weights: np.ndarray | None) -> None:
        self.numbering = numbering
        try:
            with own_errors():
                self.graph = graph = numbering.graph(weights)
        except TuneError as error:
            raise NotImplementedError(str(error)) from error
        self.real = weights is not None and weights.dtype.kind == "f"
        """NetworkX would sum reals, though the graph may hold whole ones as integers."""
        self.longest = max(graph.weight_range.high, -graph.weight_range.low) * graph.vertices
        """A bound on a path's length."""
        if self.real and graph.weights is not None and self.longest > EXACT_IN_FLOAT64:
            self.graph = replace(graph, weights=graph.weights.astype(np.float64))  # to round alike
        self.used: set[warmth.Kernel] = set()
        self._labels, self._lock = Labels(graph.ids), threading.Lock()
        self._placed: _Placed = {}
        weakref.finalize(self, _free_all, self._placed).atexit = False

    def values(self, algorithm: str, source: int | None = None, **parameters: Any) -> np.ndarray:
        """The result of a plain query."""

        def ask(runner: Runner, _: Problem) -> np.ndarray:
            runner.query(source, _NO_DEADLINE_SECONDS)
            return runner.download()

        return self._answer(algorithm, None, parameters, ask)

    def answers(self, algorithm: str, ends: Ends, **parameters: Any) -> tuple[Query, list[Answer]]:
        def ask(runner: Runner, problem: Problem) -> tuple[Query, list[Answer]]:
            return Query.of(problem), list(runner.query_many(problem))

        return self._answer(algorithm, ends, parameters, ask)

    @call_in_progress()
    def _answer(
        self,
        algorithm: str,
        ends: Ends | None,
        parameters: dict[str, Any],
        ask: Callable[[Runner, Problem], _Outcome],
    ) -> _Outcome:
        """The call alone says what is computed. A profile says only how."""
        given = {name: value for name, value in parameters.items() if value is not None}
        jumps = {"personalize": given.pop("personalize")} if "personalize" in given else {}
        values, slot = tuple(sorted(given.items())), (os.getpid(), algorithm)
        settings = {name: nx.config.backends[NAME][name] for name in DEVICE_SETTINGS}
        # A search takes its parameters with each query, and PageRank is set up for them.
        setup = *settings.values(), object() if jumps else values if algorithm == "pr" else None
        reason = "the GPU's driver does not start"
        with self._lock:
            if slot in self._placed and self._placed[slot][0] != setup:
                _free(self._placed, slot)
            for options in self._devices(slot, settings):
                try:
                    asked = replace(options, parameters=values, by_vertex=jumps)
                    problem = asked.problem(self.graph, self._labels, ends)
                except InputError as error:
                    raise NotImplementedError(in_keywords(str(error))) from error
                try:
                    with own_errors():
                        outcome = ask(self._runner(slot, setup, options, problem), problem)
                except TuneError as error:
                    _free(self._placed, slot)
                    reason = in_keywords(str(error))
                    _logger.info("%s fails on %s: %s", algorithm, options.engine.backend, reason)
                else:
                    self.used.add(kernel := _kernel_of(problem))
                    warmth.record(kernel)
                    return outcome
        raise NotImplementedError(reason)

    def _devices(self, slot: _Slot, settings: dict[str, Any]) -> Iterator[RunOptions]:
        """The options to try in turn. The CPU follows a GPU, unless the settings insist on it."""
        algorithm = slot[1]
        first = self._placed[slot][1].options if slot in self._placed else None
        if first := first or _options(algorithm, **settings):
            yield first
        if (not first or first.engine.backend == "cuda") and settings["backend"] != "cuda":
            yield RunOptions.of(algorithm, None, None, checked({"backend": "cpu"}, KEYWORDS))

    def _runner(
        self, slot: _Slot, setup: Hashable, options: RunOptions, problem: Problem
    ) -> Runner:
        if slot not in self._placed:
            queries = _EXPECTED_SEARCHES if options.algorithm.takes_source else 1
            self._placed[slot] = setup, ResidentGraph(options, self.graph, queries)
        resident = self._placed[slot][1]
        if not resident.is_ready(problem):
            with turn_on(options):
                _logger.info("%s runs by %s", slot[1], resident.ready(problem).config.name)
        return resident.ready(problem).runner


@public()
def _options(algorithm: str, profile: Any, **device: Any) -> RunOptions | None:
    """None if the settings need a GPU whose driver does not start, as in a forked child.

    Any other fault in the settings is the caller's to hear of, so it does not fall back.
    """
    if not isinstance(profile, Profile | None):
        profile = Profile.load(as_path("profile, unless it is a Profile,", profile))
    if profile and algorithm not in profile.choices:
        profile = None
    try:
        return RunOptions.of(algorithm, profile, None, checked(device, KEYWORDS))
    except InputError:
        if probe.probe().driver_failed:
            return None
        raise


def _kernel_of(problem: Problem) -> warmth.Kernel:
    if problem.ends is None:
        return problem.algorithm.name, "plain"
    query = Query.of(problem)
    if query.needs_tree or query.limited:
        return problem.algorithm.name, "tree"
    return problem.algorithm.name, "many" if query.searches >= warmth.MANY else "plain"


def _free(placed: _Placed, slot: _Slot) -> None:
    if slot in placed and slot[0] == os.getpid():
        with suppress(TuneError):  # a GPU that has failed may refuse this too
            placed.pop(slot)[1].close()


def _free_all(placed: _Placed) -> None:
    for slot in list(placed):
        _free(placed, slot)
