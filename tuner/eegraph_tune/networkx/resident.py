"""A graph kept on its device for each algorithm that has been asked of it.

Only this module of the backend knows how configurations are chosen and graphs are placed.
"""

import logging
import math
import os
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from contextvars import Context
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import networkx as nx
import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query, oriented
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.api.keywords import in_keywords, public
from eegraph_tune.engines import current_device
from eegraph_tune.engines.backends import CPU
from eegraph_tune.engines.base import EngineOptions, Runner
from eegraph_tune.engines.cuda import probe
from eegraph_tune.engines.shelf import Shelf
from eegraph_tune.errors import InputError, TuneError, own_errors
from eegraph_tune.graph.labels import Labels
from eegraph_tune.networkx.forks import call_in_progress
from eegraph_tune.networkx.info import DEVICE_SETTINGS, NAME
from eegraph_tune.networkx.numbering import Numbering
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import building
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph, turn_on
from eegraph_tune.support.host import on_host
from eegraph_tune.support.options import BUILDING, as_path, checked

EXACT_IN_FLOAT64 = 2**53

_EXPECTED_SEARCHES = 1000
_NO_DEADLINE_SECONDS = 1e9
"""A call that would take us over the usual hour would take NetworkX far longer."""

_Outcome = TypeVar("_Outcome")
_Ready = Callable[[Problem], Runner]
_Slot = tuple[int, str]
"""A process and an algorithm. A forked child neither uses nor frees what its parent placed."""
_Placed = dict[_Slot, tuple[Hashable, ResidentGraph]]

_logger = logging.getLogger("eegraph_tune")


class Resident:
    """Whatever keeps an engine from answering is a NotImplementedError, so that NetworkX runs."""

    def __init__(self, numbering: Numbering, weights: np.ndarray | None) -> None:
        self.numbering = numbering
        try:
            with own_errors(), current_device.Preserved(), building.on(_builder()):
                self.graph = graph = numbering.graph(weights)
        except TuneError as error:
            raise NotImplementedError(str(error)) from error
        self.real = weights is not None and weights.dtype.kind == "f"
        """NetworkX would sum reals, though the graph may hold whole ones as integers."""
        self.longest = max(graph.weight_range.high, -graph.weight_range.low) * graph.vertices
        """A bound on a path's length."""
        if self.real and graph.weights is not None and self.longest > EXACT_IN_FLOAT64:
            self.graph = replace(graph, weights=graph.weights.astype(np.float64))  # to round alike
        self._labels, self._lock = Labels(graph.ids), threading.Lock()
        self._placed: _Placed = {}
        self._shelf = Shelf()
        # Freeing sets a context variable, and the collector may start it in the midst of another.
        weakref.finalize(self, Context().run, _free_all, self._placed, self._shelf).atexit = False

    def values(
        self, algorithm: str, source: int | None = None, operand: Any = None, **parameters: Any
    ) -> np.ndarray:
        """The result of a plain query. `operand` gives BC's pivots, once an engine is ready."""

        def ask(ready: _Ready, problem: Problem, _: bool) -> np.ndarray:
            runner = ready(problem)
            if operand or problem.vector is not None:
                runner.load(operand().astype(np.uint32) if operand else problem.vector)
            runner.query(source, _NO_DEADLINE_SECONDS)
            return runner.download()

        return self._answer(algorithm, None, parameters, ask)

    def answers(self, algorithm: str, ends: Ends, **parameters: Any) -> tuple[Query, list[Answer]]:
        def ask(ready: _Ready, problem: Problem, _: bool) -> tuple[Query, list[Answer]]:
            return Query.of(problem), list(ready(problem).query_many(problem))

        return self._answer(algorithm, ends, parameters, ask)

    def iterated(
        self, step: Callable[..., Any], start: float, steps: int, tolerance: float, *constants: Any
    ) -> np.ndarray | None:
        """Repeat `step(multiply, vector, *constants)` until one moves the vector by under the
        tolerance in all. None if none does. On a GPU the arrays are CuPy's, and stay there."""

        def ask(ready: _Ready, problem: Problem, on_gpu: bool) -> np.ndarray | None:
            def multiply(vector: Any, reverse: bool = False) -> Any:
                graph = oriented(problem.graph, (("reverse", reverse),))
                vector[0].item()  # waits for what CuPy has queued, on a stream that is not ours
                (runner := ready(replace(problem, graph=graph))).load(vector)
                runner.query(None, _NO_DEADLINE_SECONDS)
                return runner.on_device() if on_gpu else runner.download()

            on_engine = multiply(problem.vector, reverse=True)
            arrays = np if isinstance(on_engine, np.ndarray) else sys.modules["cupy"]
            vector = arrays.asarray(np.full(self.graph.vertices, start))
            placed = [arrays.asarray(np.array(one, float)) for one in constants]
            for _ in range(steps):
                last, vector = vector, step(multiply, vector, *placed)
                change = float(abs(vector - last).sum())
                if change < tolerance or not math.isfinite(change):
                    return on_host(vector) if change < tolerance else None
            return None

        with np.errstate(all="ignore"):
            return self._answer("spmv", None, {}, ask)

    @call_in_progress()
    def _answer(
        self,
        algorithm: str,
        ends: Ends | None,
        parameters: dict[str, Any],
        ask: Callable[[_Ready, Problem, bool], _Outcome],
    ) -> _Outcome:
        """The call alone says what is computed. A profile says only how."""
        given = {name: value for name, value in parameters.items() if value is not None}
        jumps = {"personalize": given.pop("personalize")} if "personalize" in given else {}
        values, slot = tuple(sorted(given.items())), (os.getpid(), algorithm)
        settings = {name: nx.config.backends[NAME][name] for name in DEVICE_SETTINGS}
        # A search takes its parameters with each query, and the others are set up for them.
        setup = *settings.values(), None if algorithm in ("bfs", "sssp") else values
        reason = "the GPU's driver does not start"
        with self._lock, current_device.Preserved():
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
                        ready = partial(self._runner, slot, setup, options)
                        return ask(ready, problem, options.engine.on_gpu)
                except TuneError as error:
                    _free(self._placed, slot)
                    with suppress(TuneError):
                        self._shelf.drop(lambda _: True)
                    reason = in_keywords(str(error))
                    _logger.info("%s fails on %s: %s", algorithm, options.engine.backend, reason)
        raise NotImplementedError(reason)

    def _devices(self, slot: _Slot, settings: dict[str, Any]) -> Iterator[RunOptions]:
        """The options to try in turn. The CPU follows a GPU, unless the settings insist on it."""
        algorithm = slot[1]
        first = self._placed[slot][1].options if slot in self._placed else None
        if first := first or _options(algorithm, **settings):
            yield first
        if (not first or first.engine.on_gpu) and settings["backend"] != "cuda":
            yield RunOptions.of(algorithm, None, None, checked({"backend": "cpu"}, KEYWORDS))

    def _runner(
        self, slot: _Slot, setup: Hashable, options: RunOptions, problem: Problem
    ) -> Runner:
        if slot not in self._placed:
            queries = _EXPECTED_SEARCHES if options.algorithm.takes_source else 1
            options = replace(options, engine=replace(options.engine, shelf=self._shelf))
            self._placed[slot] = setup, ResidentGraph(options, self.graph, queries)
        resident = self._placed[slot][1]
        if not resident.is_ready(problem):
            with turn_on(options):
                _logger.info("%s runs by %s", slot[1], resident.ready(problem).config.name)
        return resident.ready(problem).runner


def _builder() -> EngineOptions:
    """A fault in the settings is left for the first query to report."""
    with suppress(InputError):
        settings = nx.config.backends[NAME]
        given = {one.name: settings[one.name] for one in BUILDING if one.name in settings}
        return building.engine_for(checked(given, BUILDING))
    return EngineOptions(CPU)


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


def _free(placed: _Placed, slot: _Slot) -> None:
    if slot in placed and slot[0] == os.getpid():
        with suppress(TuneError):  # a GPU that has failed may refuse this too
            placed.pop(slot)[1].close()


def _free_all(placed: _Placed, shelf: Shelf) -> None:
    for slot in list(placed):
        _free(placed, slot)
    with suppress(TuneError):
        shelf.close()
