"""Checks what a prepared graph is asked, and makes a ticket of it for the dispatcher."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.answers import of_empty
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.api.keywords import warn
from eegraph_tune.api.many import ManyResult, ResultContext
from eegraph_tune.api.result import Result, result_of
from eegraph_tune.api.searches import ends_of, is_given, is_plain, no_search, one_source
from eegraph_tune.errors import InputError
from eegraph_tune.running import vectors
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.running.vectors import ALL_ONES
from eegraph_tune.serving.batches import Kind
from eegraph_tune.serving.dispatcher import Ticket
from eegraph_tune.serving.lanes import Answered, Lane
from eegraph_tune.serving.policy import Policy
from eegraph_tune.support.options import ENDS, Values, checked

ONE_SEARCH = ("nearest", "summary")
"""`query` sets these aside where `prepare` or the profile gave them."""

KEYWORDS = (
    *(one for one in parameters.DECLARED.values() if one.of_query or one.name == "top"),
    *(one for one in ENDS if one.name != "source_file"),
)

_MOST_KINDS = 256
_SIMPLE = {bool, int, float, type(None)}


class Requests:
    def __init__(
        self, resident: ResidentGraph, problem: Problem, origin: ResultContext, policy: Policy
    ) -> None:
        self._options, self._graph, self._labels = resident.options, resident.graph, origin.labels
        self._asked = resident.options.changed((), ONE_SEARCH)
        self._problem, self._origin, self._policy = problem, origin, policy
        self._kinds: dict[Hashable, Kind] = {}
        self._checked: dict[Hashable, Kind] = {}
        """By method and keywords. Checking those again would take longer than a batched search."""
        self._origins: dict[Hashable, ResultContext] = {}
        algorithm = problem.algorithm
        self._needs_input = algorithm.takes_source or algorithm.takes_vector or self._asked.wanted

    def query(self, source: Any, vector: Any, on_device: bool, options: Values) -> Ticket:
        if not (self._needs_input or options or is_given(source)) and vector is None:
            return self.plain(None, on_device, [])
        key = None if vector is not None or on_device else _key("query", options)
        if ticket := self._repeated(key, source, options, self._result):
            return ticket
        named, asked = is_given(source), self._asked
        asked.check_inputs(named, vector is not None)
        if not asked.algorithm.takes_source:
            return self._without_search(source if named else None, vector, on_device, options)
        if named and not (options or asked.needs_ends or "targets" in asked.wanted):
            return self.plain(self._labels.vertex(source), on_device, [], key=key)
        return self._search(source, on_device, options, key)

    def query_many(self, sources: Iterable[Hashable], options: Values) -> Ticket:
        key = _key("query_many", options)
        is_one = type(sources) in (list, tuple) and len(sources) == 1  # type: ignore[arg-type]
        if is_one and (
            ticket := self._repeated(key, next(iter(sources)), options, self._many_result)
        ):
            return ticket
        asked, notes = _changed(self._options, options), list[str]()
        found = ends_of(asked, self._graph, self._labels, sources, options, notes.append)
        return self.with_ends(asked.problem(self._graph, self._labels, found), notes, key=key)

    def _repeated(
        self, key: Hashable, source: Any, options: Values, result: Callable[..., Any]
    ) -> Ticket | None:
        """None unless such keywords have been checked, and the ids are all different vertices."""
        if not ((kind := self._checked.get(key)) and is_given(source)):
            return None
        try:
            start = [self._labels.vertex(source)]
            targets = [*map(self._labels.vertex, options.get("targets") or ())]
        except InputError:
            return None
        if targets:
            if len(set(targets)) < len(targets):
                return None
            like = kind.problem
            ends = Ends.of(start, targets)
            kind = self.kind_of(Problem(like.graph, like.algorithm, like.parameters, ends=ends))
        return self._of_kind(kind, start, (), result)

    def _search(self, source: Any, on_device: bool, options: Values, key: Hashable) -> Ticket:
        if any(options.get(name) for name in ONE_SEARCH):
            raise InputError("summary and nearest are keywords of query_many")
        graph, labels, notes = self._graph, self._labels, list[str]()
        asked = _changed(self._asked, options)
        sources = one_source(asked, graph, labels, source, notes.append)
        found = ends_of(asked, graph, labels, sources, options, notes.append)
        if is_plain(asked, found):
            problem = asked.problem(graph, labels)
            return self.plain(int(found.sources[0]), on_device, notes, problem, key=key)
        if on_device:
            raise InputError("on_device applies to a plain query, which gives every vertex a value")
        return self.with_ends(asked.problem(graph, labels, found), notes, self._result, key)

    def _without_search(self, source: Any, vector: Any, on_device: bool, options: Values) -> Ticket:
        asked, labels, notes = self._asked, self._labels, list[str]()
        if options:
            if any(options[name] is not None for name in options.keys() - {"skip_unknown"}):
                checked(options, KEYWORDS)
                raise no_search(asked)
            asked = _changed(asked, options)
        if source is None and vector is None:
            asked.check_supplied()
            return self.plain(None, on_device, [ALL_ONES] * asked.algorithm.takes_vector)
        if not asked.personalises:
            entries = vectors.operand(vector, labels, asked.skip_unknown, notes.append)
            return self.plain(None, on_device, notes, vector=entries)
        asked = replace(asked, by_vertex={}).jumping(vector if source is None else {source: 1})
        problem = asked.problem(self._graph, labels, None, notes.append)
        vertex = None if source is None else labels.vertex(source)
        return self.plain(vertex, on_device, notes, problem, problem.vector)

    def plain(
        self,
        vertex: int | None,
        on_device: bool,
        notes: list[str],
        problem: Problem | None = None,
        vector: np.ndarray | None = None,
        key: Hashable = None,
    ) -> Ticket:
        """A plain query. `problem` and `vector` are by default those that were prepared."""
        warn(notes)
        posed = problem or self._plain_problem
        start = vertex if posed.algorithm.takes_source else None
        if start is not None and not on_device:
            return self._of_kind(self.kind_of(posed, key), [start], notes, self._result)

        def alone(lane: Lane, seconds: float) -> Answered:
            return lane.one(posed, start, seconds, vector, on_device)

        return Ticket(alone, partial(self._result, [vertex], notes), in_person=on_device)

    def with_ends(
        self,
        problem: Problem,
        notes: list[str],
        result: Callable[..., Any] | None = None,
        key: Hashable = None,
    ) -> Ticket:
        """Any other query. Its result is by default a `ManyResult`."""
        warn(notes)
        query, result = Query.of(problem), result or self._many_result
        if query.is_empty:
            empty = Answered(self._origin.config, (), 0, [of_empty(query)], query, 0.0)
            return Ticket(lambda *_: empty, partial(result, (), notes))
        if Kind.admits(problem, self._policy.batch):
            return self._of_kind(self.kind_of(problem, key), query.sources.tolist(), notes, result)
        return Ticket(lambda lane, seconds: lane.many(problem, seconds), partial(result, (), notes))

    def kind_of(self, problem: Problem, key: Hashable = None) -> Kind:
        """Later requests with this `key` will be taken to be of the same kind."""
        targets = problem.ends.targets if problem.ends else None
        terms = problem.parameters, not problem.ends, None if targets is None else targets.tobytes()
        if len(self._kinds) + len(self._checked) > _MOST_KINDS:
            self._kinds, self._checked = {}, {}
        named = None if self._options.profile else self._options.config
        new = Kind(problem, self._policy, named if named and named.together else None)
        kind = self._kinds.setdefault(terms, new)
        if key:
            self._checked[key] = kind
        return kind

    def _of_kind(
        self, kind: Kind, sources: list[int], notes: Sequence[str], result: Callable[..., Any]
    ) -> Ticket:
        shared = kind if self._policy.batch > 1 else None
        return Ticket(
            partial(kind.alone, sources), partial(result, sources, notes), shared, sources
        )

    @cached_property
    def _plain_problem(self) -> Problem:
        problem = self._problem
        return self._asked.problem(self._graph, self._labels) if problem.ends else problem

    def _result(self, sources: Sequence[Any], notes: Sequence[str], answered: Answered) -> Result:
        if answered.query is not None:
            return result_of(self._many_result(sources, notes, answered))
        return Result(self._origin_of(answered, notes), sources[0], answered.rounds, answered.found)

    def _many_result(self, _: object, notes: Sequence[str], answered: Answered) -> ManyResult:
        assert answered.query is not None
        origin = self._origin_of(answered, notes)
        return ManyResult(origin, answered.query, answered.rounds, answered.found)

    def _origin_of(self, answered: Answered, notes: Sequence[str]) -> ResultContext:
        if (origin := self._origins.get(key := answered[:2])) is None:
            named = replace(self._origin, config=answered.config)
            origin = self._origins[key] = _noted(named, answered.remarks)
        return _noted(origin, notes) if notes else origin


def _key(method: str, options: Values) -> Hashable:
    """All that decides how these keywords are checked. None if they cannot be compared quickly."""
    if not options:
        return method
    if type(options.get("targets")) in (list, tuple):
        options = {**options, "targets": None, "how many": len(options["targets"])}
    types = [*map(type, options.values())]
    return (method, *options.items(), *types) if _SIMPLE.issuperset(types) else None


def _changed(asked: RunOptions, options: Values) -> RunOptions:
    values = checked(options, KEYWORDS)
    asked = asked.changed(parameters.given(values), options)
    return (
        replace(asked, skip_unknown=values["skip_unknown"]) if "skip_unknown" in options else asked
    )


def _noted(origin: ResultContext, notes: Sequence[str]) -> ResultContext:
    fresh = [text for text in notes if text not in origin.notes]
    return replace(origin, notes=(*origin.notes, *fresh)) if fresh else origin
