"""The public `PreparedGraph`: a graph that stays on its device for many queries."""

import weakref
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.answers import of_empty, searches_in
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.api.keywords import PROGRESS, Progress, in_keywords, public, showing, warn
from eegraph_tune.api.learning import Learning, answered_by
from eegraph_tune.api.many import ManyResult, ResultContext
from eegraph_tune.api.result import Result, result_of
from eegraph_tune.api.searches import (
    UNSET,
    RecentSearches,
    ends_of,
    is_given,
    is_plain,
    no_search,
    one_source,
)
from eegraph_tune.api.turn import Turn
from eegraph_tune.engines import current_device
from eegraph_tune.engines.base import Runner
from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import vectors
from eegraph_tune.running.misfits import enforced
from eegraph_tune.running.notes import on_kind
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.running.vectors import ALL_ONES
from eegraph_tune.support.options import ENDS, Values, checked
from eegraph_tune.support.progress import step

ONE_SEARCH = ("nearest", "summary")
"""`query` sets these aside where `prepare` or the profile gave them."""

_KEYWORDS = (
    *(one for one in parameters.DECLARED.values() if one.of_query or one.name == "top"),
    *(one for one in ENDS if one.name != "source_file"),
)


class PreparedGraph:
    """What `prepare` returns. It holds device memory until it is closed or its block ends."""

    def __init__(self, resident: ResidentGraph, problem: Problem, origin: ResultContext) -> None:
        self._resident: ResidentGraph | None = resident
        self._plain: tuple[Runner, ResultContext] | None = None
        """What answers a plain query, and what its results share."""
        self._asked = resident.options.changed((), ONE_SEARCH)
        self._searches = bool(self._asked.needs_ends or "targets" in self._asked.wanted)
        """Whether even a query with no keywords is more than a plain one."""
        self._problem, self._origin = problem, origin
        self._turn, self._recent = Turn(), RecentSearches(origin.labels)
        self._release = weakref.finalize(self, resident.close)
        self._release.atexit = False  # a daemon thread may still be in a query
        self._learning: Learning | None = None
        self._holds_own_vector = True
        """False once a query has loaded another than the problem's."""

    @public(*(one for one in _KEYWORDS if one.name not in ONE_SEARCH))
    def query(
        self,
        source: Hashable | None = UNSET,
        *,
        vector: Any = None,
        on_device: bool = False,
        **options: Any,
    ) -> Result:
        """Run the algorithm from the vertex with this id, by default that of largest degree.

        A `vector` is an array in the order of `ids` or a mapping by id. SpMV multiplies by it, and
        by default by ones. PageRank jumps by it, or to `source`, for this query alone.
        With `on_device`, the result's `raw` is a CuPy array of its own and nothing is downloaded.
        Calls from several threads take turns.
        """
        named, asked = is_given(source), self._asked
        asked.check_inputs(named, vector is not None)
        if not asked.algorithm.takes_source:
            return self._without_search(source if named else None, vector, on_device, options)
        if options or self._searches or not named:
            return self._search(source, on_device, options)
        return self._one(self._origin.labels.vertex(source), on_device, [])

    @public(*_KEYWORDS, PROGRESS)
    def query_many(
        self, sources: Iterable[Hashable], *, progress: Progress = False, **options: Any
    ) -> ManyResult:
        """Search from each of these ids, together where that is quicker.

        The keywords' defaults are those given to `prepare` or found in its profile. None lifts one.
        """
        resident, notes = self._open(), list[str]()
        asked = _changed(resident.options, options)
        found = ends_of(asked, resident.graph, self._origin.labels, sources, options, notes.append)
        with showing(progress):
            return self._answer(asked.problem(resident.graph, self._origin.labels, found), notes)

    def _search(self, source: Any, on_device: bool, options: Values) -> Result:
        if not on_device and (problem := self._recent.problem(source, options)):
            return result_of(self._answer(problem, []))
        if any(options.get(name) for name in ONE_SEARCH):
            raise InputError("summary and nearest are keywords of query_many")
        graph, labels, notes = self._open().graph, self._origin.labels, list[str]()
        asked = _changed(self._asked, options)
        sources = one_source(asked, graph, labels, source, notes.append)
        found = ends_of(asked, graph, labels, sources, options, notes.append)
        if is_plain(asked, found):
            problem = asked.problem(graph, labels) if options or self._searches else None
            return self._one(int(found.sources[0]), on_device, notes, problem)
        if on_device:
            raise InputError("on_device applies to a plain query, which gives every vertex a value")
        self._recent.note(options, problem := asked.problem(graph, labels, found))
        return result_of(self._answer(problem, notes))

    def _without_search(self, source: Any, vector: Any, on_device: bool, options: Values) -> Result:
        asked, labels, notes = self._asked, self._origin.labels, list[str]()
        if options:
            if any(options[name] is not None for name in options.keys() - {"skip_unknown"}):
                checked(options, _KEYWORDS)
                raise no_search(asked)
            asked = _changed(asked, options)
        if source is None and vector is None:
            asked.check_supplied()
            return self._one(None, on_device, [ALL_ONES] * asked.algorithm.takes_vector)
        if not asked.personalises:
            entries = vectors.operand(vector, labels, asked.skip_unknown, notes.append)
            return self._one(None, on_device, notes, vector=entries)
        asked = replace(asked, by_vertex={}).jumping(vector if source is None else {source: 1})
        problem = asked.problem(self._open().graph, labels, None, notes.append)
        vertex = None if source is None else labels.vertex(source)
        return self._one(vertex, on_device, notes, problem, problem.vector)

    def _one(
        self,
        vertex: int | None,
        on_device: bool,
        notes: list[str],
        problem: Problem | None = None,
        vector: np.ndarray | None = None,
    ) -> Result:
        """Answer a plain query. `problem` and `vector` are by default those that were prepared."""
        if notes:
            warn(notes)
        start = vertex if self._origin.algorithm.takes_source else None
        with self._turn:
            runner, origin = (
                self._ready(problem) if problem else self._plain or self._set_up_plain()
            )
            if vector is not None:
                self._holds_own_vector = False
                runner.load(vector)
            elif not self._holds_own_vector and self._problem.vector is not None:
                runner.load(self._problem.vector)
                self._holds_own_vector = True
            rounds, found = _plain_answer(runner, start, on_device)
            origin = answered_by(runner, origin) if self._learning else origin
        return Result(_noted(origin, notes) if notes else origin, vertex, rounds, found)

    def _answer(self, problem: Problem, notes: list[str]) -> ManyResult:
        warn(notes)
        if (query := Query.of(problem)).is_empty:
            return ManyResult(_noted(self._origin, notes), query, 0, [of_empty(query)])
        with self._turn:
            (runner, origin), found = self._ready(problem), []
            with step("Searching", query.searches) as advance:
                for answer in runner.query_many(problem):
                    found.append(answer)
                    advance(len(searches_in(answer)))
            origin = answered_by(runner, origin) if self._learning else origin
            return ManyResult(_noted(origin, notes), query, runner.stats.rounds, found)

    def _ready(self, problem: Problem) -> tuple[Runner, ResultContext]:
        resident, self._plain = self._open(), None  # making room may close its runner
        ready, origin = resident.ready(problem), self._origin
        remarks = enforced(
            on_kind(resident.options, problem, ready.config), resident.options.strict
        )
        origin = ResultContext(origin.algorithm, ready.config.name, origin.labels, origin.notes)
        return ready.runner, _noted(origin, remarks)

    def _set_up_plain(self) -> tuple[Runner, ResultContext]:
        problem = self._problem
        if problem.ends:
            problem = self._asked.problem(self._open().graph, self._origin.labels)
        self._plain = plain = self._ready(problem)
        return plain

    def _open(self) -> ResidentGraph:
        if (resident := self._resident) is None:
            raise InputError("this prepared graph is closed")
        return resident

    @property
    def ids(self) -> np.ndarray:
        """Your vertex ids, in the order of every result's values. Read-only."""
        return self._origin.labels.array

    @property
    def config(self) -> str:
        """The name of the configuration that `prepare` set up. Each result names its own.

        With `tune`, it is the leader so far for the kind of query that was asked most.
        """
        return self._learning.leader if self._learning else self._origin.config

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about the graph and the profile. Every result repeats them."""
        return tuple(map(in_keywords, self._origin.notes))

    def profile(self) -> Profile:
        """What `tune=True` has learnt so far, also once this is closed."""
        if self._learning is None:
            raise InputError("nothing is learnt unless `prepare` is given tune=True")
        with self._turn, own_errors(), current_device.Preserved():
            return self._learning.profile()

    def _start_learning(self, name: str, reading: tuple[tuple[str, Any], ...]) -> None:
        try:
            self._learning = Learning(self._open(), name, reading)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Free the device, once any query in progress has ended. Results stay valid."""
        if self._turn.is_inherited:  # the device stays the parent's
            return
        with self._turn, current_device.Preserved():
            try:
                if self._learning and self._resident:
                    self._learning.end()
            finally:
                self._resident = self._plain = None
                self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._resident is None else "resident"
        return f"<PreparedGraph for {self._origin.algorithm.name} by {self.config}, {state}>"


def _changed(asked: RunOptions, options: Values) -> RunOptions:
    values = checked(options, _KEYWORDS)
    asked = asked.changed(parameters.given(values), options)
    return (
        replace(asked, skip_unknown=values["skip_unknown"]) if "skip_unknown" in options else asked
    )


def _plain_answer(runner: Runner, source: int | None, on_device: bool) -> tuple[int, Any]:
    if on_device:
        stats, array = runner.query_on_device(source)
        return stats.rounds, array
    return runner.query(source).rounds, runner.download_narrow()


def _noted(origin: ResultContext, notes: list[str]) -> ResultContext:
    fresh = [text for text in notes if text not in origin.notes]
    return replace(origin, notes=(*origin.notes, *fresh)) if fresh else origin
