"""A runner that finds the quickest of a few configurations while it answers the user's queries."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Ends, Problem
from eegraph_tune.engines.base import Engine, Placed, QueryStats, Runner
from eegraph_tune.errors import CutOff, DoesNotFit
from eegraph_tune.measure.records import Status
from eegraph_tune.measure.whole_query import WholeQuery, verifier_of
from eegraph_tune.search import pairs
from eegraph_tune.search.budget import LEAST_DEADLINE_SECONDS, MARGIN
from eegraph_tune.search.pairs import Pair
from eegraph_tune.search.similarity import varied
from eegraph_tune.space.config import Config

Found = TypeVar("Found")

_ENTRANTS, _MOST_PLACEMENTS = 7, 3
_REHEARSED_SOURCES = 1024
_HOPELESS = 1.6
"""A challenger that takes this multiple of the quickest in the rehearsal gets no live query."""
_KEPT_SOURCES = 16


@dataclass(eq=False)
class Entrant:
    config: Config
    placement: Hashable
    setup_seconds: float = 0.0
    runner: Runner | None = None
    """None once it is out of the race."""
    status: Status = "ok"
    reason: str | None = None
    relative: float = 1.0
    """Its time over the trusted configuration's; a lower bound if it was cut off."""
    repeats: int = 0
    pairs: list[Pair] = field(default_factory=list)


class LiveRace(Runner):
    """The leader meets one challenger at a time, on the same queries, until none is left.

    It starts as `trusted`, whose runner it takes over. That one's placement stays the caller's.
    """

    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        trusted: Entrant,
        placed: Placed,
        rivals: Sequence[Config],
    ) -> None:
        self._engine, self.problem, self._rivals = engine, problem, rivals
        self.trusted = self.leader = self.answered = trusted
        self.entrants, self._waiting = [trusted], list[Entrant]()
        self._placed, self._rehearsed = {trusted.placement: placed}, False
        self._loser: Entrant | None = None
        self.whole_ends = problem.ends
        """Those that were asked, of which `problem` may keep only the first."""
        self.queries, self._trusted_seconds = 0, 0.0
        """The user's queries so far, and what the trusted configuration would have taken."""
        self.sources: dict[int, float] = {}
        """The first few, with their times."""
        self.spent_seconds = self.download_seconds = self.rehearsal_seconds = 0.0

    @property
    def settled(self) -> bool:
        return self._rehearsed and not self._waiting

    @property
    def usual_seconds(self) -> float:
        """The trusted configuration's mean over the queries so far."""
        return self._trusted_seconds / self.queries if self.queries else self.rehearsal_seconds

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        self.rehearse(source)
        before = self._trusted_seconds
        stats = self._race(lambda runner, limit: runner.query(source, min(limit, seconds)))
        if source is not None and len(self.sources) < _KEPT_SOURCES:
            self.sources[source] = self._trusted_seconds - before
        return stats

    def query_many(self, problem: Problem, seconds: float = math.inf) -> Iterator[Answer]:
        """While the race lasts, an answer is held whole."""
        if not self._rehearsed:
            self.whole_ends, self.problem = problem.ends, _shortened(problem)
            self.rehearse(None)
        if self.settled:
            self.queries += 1
            yield from _of(self._begin()).query_many(problem, seconds)
        else:
            yield from self._race(
                lambda runner, limit: list(runner.query_many(problem, min(limit, seconds)))
            )
        self.stats = _of(self.answered).stats

    def settle(self, source: int | None) -> None:
        """Repeat one query, or the first sources of the problem's own, until the race is over."""
        self.problem = _shortened(self.problem)
        self.rehearse(source)
        began, spent = perf_counter(), self.spent_seconds
        while not self.settled:
            self._race(lambda runner, limit: self._whole(runner).query(source, limit))
        self.spent_seconds = spent + perf_counter() - began

    def rehearse(self, source: int | None) -> None:
        """Set each challenger up, and check its answer to one query against the trusted one's."""
        if self._rehearsed:
            return
        began, problem, trusted = perf_counter(), self.problem, self._whole(_of(self.trusted))
        self.rehearsal_seconds = _twice(trusted, source, LONGEST_QUERY_SECONDS)
        for _ in range(2):
            self.download_seconds = _timed(trusted.download_narrow)[0]
        # Many answers come in each configuration's own form, so an independent search checks them.
        check = (
            verifier_of(problem, None)
            if problem.ends
            else problem.algorithm.agreeing(problem, trusted.download())
        )
        self._rehearsed, self.trusted.repeats = True, 1
        for config in self._rivals:
            if entrant := self._enter(config):
                self._try_out(entrant, source, check)
        least = min(entrant.relative for entrant in (self.trusted, *self._waiting))
        self._waiting.sort(key=lambda entrant: entrant.relative)
        for entrant in [one for one in self._waiting if one.relative > _HOPELESS * least]:
            self._drop(entrant)
        self.spent_seconds += perf_counter() - began

    def _enter(self, config: Config) -> Entrant | None:
        engine, problem = self._engine, self.problem
        entrant = Entrant(config, engine.placement(problem, config))
        if entrant.placement not in self._placed and len(self._placed) >= _MOST_PLACEMENTS:
            return None
        engine.start(problem, [config])
        try:
            alike = (
                one.setup_seconds for one in self.entrants if one.placement == entrant.placement
            )
            entrant.setup_seconds, began = next(alike, 0.0), perf_counter()
            if entrant.placement not in self._placed:
                self._placed[entrant.placement] = engine.place(problem, config)
            entrant.runner = self._placed[entrant.placement].bind(config, problem)
        except DoesNotFit:  # beside the others; it may fit alone
            self._drop(entrant)
            return None
        entrant.setup_seconds = entrant.setup_seconds or perf_counter() - began
        self.entrants.append(entrant)
        self._waiting.append(entrant)
        return entrant

    def _try_out(self, entrant: Entrant, source: int | None, check: Callable[[Any], Any]) -> None:
        runner, limit = self._whole(_of(entrant)), _deadline(self.rehearsal_seconds)
        try:
            entrant.relative, entrant.repeats = (
                _twice(runner, source, limit) / self.rehearsal_seconds,
                1,
            )
        except CutOff:
            entrant.status, entrant.reason = "cut-off", f"a query takes over {limit:.3g} s"
            entrant.relative = limit / self.rehearsal_seconds
        else:
            entrant.reason = check(runner.download())
            entrant.status = "wrong" if entrant.reason else "ok"
        if entrant.status != "ok":
            self._drop(entrant)

    def _race(self, ask: Callable[[Runner, float], Found]) -> Found:
        """The answer is that of whichever ran last. They take turns at going first."""
        leader = self._begin()
        if not self._waiting:
            seconds, found = _timed(lambda: ask(_of(leader), LONGEST_QUERY_SECONDS))
            self._count(seconds)
            return found
        began, challenger = perf_counter(), self._waiting[0]

        def challenge(limit: float) -> tuple[float, list[Found]]:
            with suppress(CutOff):
                return _timed(lambda: [ask(_of(challenger), limit)])
            return limit, []

        if len(challenger.pairs) % 2:
            longest = max(self.usual_seconds * leader.relative, challenger.pairs[-1].leader)
            own, answers = challenge(_deadline(longest))
            seconds, found = _timed(lambda: ask(_of(leader), LONGEST_QUERY_SECONDS))
            own = own if answers else max(own, seconds)  # a bound is no sign that it is ahead
        else:
            seconds, found = _timed(lambda: ask(_of(leader), LONGEST_QUERY_SECONDS))
            own, answers = challenge(_deadline(seconds))
            found = answers[0] if answers else ask(_of(leader), LONGEST_QUERY_SECONDS)
            self.answered = challenger if answers else leader
        self._count(seconds)
        challenger.pairs.append(Pair(own, seconds))
        self.spent_seconds += perf_counter() - began - seconds
        self._judge(challenger)
        return found

    def _count(self, leaders_seconds: float) -> None:
        self.queries += 1
        self.leader.repeats += 1
        self._trusted_seconds += leaders_seconds / self.leader.relative

    def _judge(self, challenger: Entrant) -> None:
        leader = self.leader
        challenger.relative = leader.relative * pairs.ratio(challenger.pairs)
        challenger.repeats = len(challenger.pairs)
        won = pairs.wins(challenger.pairs, self.usual_seconds * leader.relative)
        if won is not None:
            self._waiting.remove(challenger)
            self.leader = challenger if won else leader
            self._loser = leader if won else challenger

    def _begin(self) -> Entrant:
        """A loser may hold the last result, so it is closed only when the next query begins."""
        if self._loser:
            self._drop(self._loser)
        self.answered, self._loser = self.leader, None
        return self.leader

    def _drop(self, entrant: Entrant) -> None:
        if entrant in self._waiting:
            self._waiting.remove(entrant)
        if runner := entrant.runner:
            entrant.runner = None
            runner.close()
        held = {self.trusted.placement, *(one.placement for one in self.entrants if one.runner)}
        for placement in self._placed.keys() - held:
            self._placed.pop(placement).close()

    def _whole(self, runner: Runner) -> Runner:
        return WholeQuery(runner, self.problem) if self.problem.ends else runner

    def download(self) -> np.ndarray:
        return _of(self.answered).download()

    def download_narrow(self) -> Any:
        return _of(self.answered).download_narrow()

    def on_device(self) -> Any:
        return _of(self.answered).on_device()

    def load(self, vector: np.ndarray) -> None:
        self.rehearse(None)
        for entrant in (entrant for entrant in self.entrants if entrant.runner):
            _of(entrant).load(vector)

    def close(self) -> None:
        for entrant in self.entrants:
            self._drop(entrant)


def rivals_of(trusted: Config, ranked: Sequence[Config]) -> list[Config]:
    """A variety of the likeliest. Setup in another memory mode would outlast the race."""
    alike = [config for config in dict.fromkeys(ranked) if config.memory == trusted.memory]
    return varied([trusted], [one for one in alike if not one.builds_schedule], _ENTRANTS)[1:]


def _of(entrant: Entrant) -> Runner:
    assert entrant.runner
    return entrant.runner


def _timed(work: Callable[[], Found]) -> tuple[float, Found]:
    began = perf_counter()
    found = work()
    return max(perf_counter() - began, 1e-9), found


def _twice(runner: Runner, source: int | None, limit: float) -> float:
    """The time of a query once it is warm."""
    with suppress(CutOff):
        runner.query(source, limit)
    return _timed(lambda: runner.query(source, limit))[0]


def _deadline(leaders_seconds: float) -> float:
    return min(max(MARGIN * leaders_seconds, LEAST_DEADLINE_SECONDS), LONGEST_QUERY_SECONDS)


def _shortened(problem: Problem) -> Problem:
    if not problem.ends or problem.parameter("nearest"):
        return problem
    ends = Ends.of(problem.ends.sources[:_REHEARSED_SOURCES], problem.ends.targets)
    return replace(problem, ends=ends)
