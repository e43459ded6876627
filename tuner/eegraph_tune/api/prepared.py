"""The public `PreparedGraph`: a graph that stays on its device for many queries."""

import threading
import weakref
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.answers import searches_in
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.api.keywords import PROGRESS, Progress, in_keywords, public, showing
from eegraph_tune.api.learning import Learning, answered_by
from eegraph_tune.api.many import ManyResult, ResultContext
from eegraph_tune.api.result import Result, result_of
from eegraph_tune.engines.base import Runner
from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import ends, vectors
from eegraph_tune.running.misfits import enforced
from eegraph_tune.running.notes import on_kind
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.running.vectors import ALL_ONES
from eegraph_tune.support.options import ENDS, Values, checked
from eegraph_tune.support.progress import step

ONE_SEARCH = (("nearest", False), ("summary", False))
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
        hub, asked = resident.graph.max_degree_vertex, resident.options
        self._needs_ends = asked.changed(ONE_SEARCH).needs_ends
        self._problem = problem
        self._lock = threading.Lock()
        self._release = weakref.finalize(self, resident.close)
        self._release.atexit = False  # a daemon thread may still be in a query
        self._origin, self._vertex = origin, origin.labels.vertex
        self._takes_source, self._hub = origin.algorithm.takes_source, hub
        self._takes_vector = origin.algorithm.takes_vector
        self._learning: Learning | None = None
        self._holds_ones = True  # as `RunOptions.problem` poses it
        if self._takes_source:
            self._remark = f"starting from {origin.labels.label(hub)}, the vertex of largest degree"
        else:
            self._remark = f"{origin.algorithm.title} has no source, so giving one changes nothing"

    @public(*(one for one in _KEYWORDS if one.name not in dict(ONE_SEARCH)))
    def query(
        self,
        source: Hashable | None = None,
        *,
        vector: Any = None,
        on_device: bool = False,
        **options: Any,
    ) -> Result:
        """Run the algorithm from the vertex with this id, by default that of largest degree.

        SpMV's `vector` is an array in the order of `ids` or a mapping by id, and by default ones.
        With `on_device`, the result's `raw` is a CuPy array of its own and nothing is downloaded.
        Calls from several threads take turns.
        """
        vertex = self._hub if source is None else self._vertex(source)
        notes = [self._remark] if (source is None) == self._takes_source else []
        entries = None
        if self._takes_vector or vector is not None:
            entries, more = self._entries(vector)
            notes += more
        if options or self._needs_ends:
            return self._search(vertex, on_device, checked(options, _KEYWORDS), notes)
        start = vertex if self._takes_source else None
        with self._lock:
            runner, origin = self._plain or self._set_up_plain()
            if entries is not None:
                self._holds_ones = False
                runner.load(entries)
            elif not self._holds_ones:
                runner.load(np.ones(origin.labels.ids.count))
                self._holds_ones = True
            rounds, found = _plain_answer(runner, start, on_device)
            origin = answered_by(runner, origin) if self._learning else origin
        return Result(_noted(origin, notes) if notes else origin, start, rounds, found)

    @public(*_KEYWORDS, PROGRESS)
    def query_many(
        self, sources: Iterable[Hashable], *, progress: Progress = False, **options: Any
    ) -> ManyResult:
        """Search from each of these ids, together where that is quicker.

        The keywords' defaults are those given to `prepare` or found in its profile.
        """
        values, resident, notes = checked(options, _KEYWORDS), self._searching(), list[str]()
        labels, skip = self._origin.labels, values["skip_unknown"]
        starts = ends.in_python("source", sources, resident.graph, labels, skip, notes.append)
        asked = resident.options.changed(parameters.given(values))
        with showing(progress):
            return self._answer(self._pose(asked, starts, values, notes), notes)

    def _search(self, vertex: int, on_device: bool, values: Values, notes: list[str]) -> Result:
        if values["summary"] or values["nearest"]:
            raise InputError("summary and nearest are keywords of query_many")
        asked = self._searching().options.changed(parameters.given(values)).changed(ONE_SEARCH)
        if values["targets"] is None and not asked.needs_ends:
            problem = asked.problem(self._searching().graph, self._origin.labels)
            with self._lock:
                runner, origin = self._ready(problem)
                rounds, found = _plain_answer(runner, vertex, on_device)
                origin = answered_by(runner, origin) if self._learning else origin
            return Result(_noted(origin, notes), vertex, rounds, found)
        if on_device:
            raise InputError("on_device applies to a plain query, which gives every vertex a value")
        return result_of(self._answer(self._pose(asked, [vertex], values, notes), notes))

    def _pose(self, asked: RunOptions, starts: Any, values: Values, notes: list[str]) -> Problem:
        graph, labels, targets = self._open().graph, self._origin.labels, values["targets"]
        if targets is not None:
            skip = values["skip_unknown"]
            targets = ends.in_python("target", targets, graph, labels, skip, notes.append)
        return asked.problem(graph, labels, Ends.of(starts, targets))

    def _answer(self, problem: Problem, notes: list[str]) -> ManyResult:
        with self._lock:
            runner, origin = self._ready(problem)
            query, found = Query.of(problem), []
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
        return ready.runner, _noted(replace(origin, config=ready.config.name), remarks)

    def _set_up_plain(self) -> tuple[Runner, ResultContext]:
        resident, problem = self._open(), self._problem
        if problem.ends:
            asked = resident.options.changed(ONE_SEARCH)
            problem = asked.problem(resident.graph, self._origin.labels)
        self._plain = plain = self._ready(problem)
        return plain

    def _open(self) -> ResidentGraph:
        if (resident := self._resident) is None:
            raise InputError("this prepared graph is closed")
        return resident

    def _searching(self) -> ResidentGraph:
        if not self._takes_source:
            title = self._origin.algorithm.title
            raise InputError(f"{title} has no source, so it takes none of a search's options")
        return self._open()

    def _entries(self, vector: Any) -> tuple[np.ndarray | None, list[str]]:
        if not self._takes_vector:
            title = self._origin.algorithm.title
            return None, [f"{title} takes no vector, so giving one changes nothing"]
        return (
            (None, [ALL_ONES]) if vector is None else vectors.entries(vector, self._origin.labels)
        )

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
        with self._lock, own_errors():
            return self._learning.profile()

    def _start_learning(self, name: str, reading: tuple[tuple[str, Any], ...]) -> None:
        try:
            self._learning = Learning(self._open(), name, reading)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Free the device, once any query in progress has ended. Results stay valid."""
        with self._lock:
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


def _plain_answer(runner: Runner, source: int | None, on_device: bool) -> tuple[int, Any]:
    if on_device:
        stats, array = runner.query_on_device(source)
        return stats.rounds, array
    return runner.query(source).rounds, runner.download_narrow()


def _noted(origin: ResultContext, notes: list[str]) -> ResultContext:
    fresh = [text for text in notes if text not in origin.notes]
    return replace(origin, notes=(*origin.notes, *fresh)) if fresh else origin
