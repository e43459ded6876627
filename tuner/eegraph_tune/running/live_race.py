"""A runner that finds the quickest of a few configurations while it answers the user's queries."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Ends, Problem
from eegraph_tune.engines.base import Engine, Placed, QueryStats, Runner
from eegraph_tune.errors import CutOff
from eegraph_tune.measure.whole_query import WholeQuery, verifier_of
from eegraph_tune.running.entrants import Entrant, Field
from eegraph_tune.search import pairs
from eegraph_tune.search.budget import LEAST_DEADLINE_SECONDS, MARGIN
from eegraph_tune.search.pairs import Pair
from eegraph_tune.search.scout import Scout
from eegraph_tune.space.config import Config

Found = TypeVar("Found")

_REHEARSED, _REHEARSED_TOGETHER = 11, 6
_REHEARSED_SOURCES = 1024
_KEPT_SOURCES = 16
_NOISY_SECONDS, _NOISY_REPEATS = 0.001, 3


class LiveRace(Runner):
    """The leader meets one challenger at a time, on the same queries, until none is left.

    It starts as `trusted`, whose runner it takes over. That one's placement stays the caller's.
    The challengers are drawn from `rivals`, which gives each one's predicted time.
    """

    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        trusted: Entrant,
        placed: Placed,
        rivals: Mapping[Config, float],
    ) -> None:
        self._engine, self.problem = engine, problem
        # Setup in another memory mode would outlast the race.
        self._rivals = {
            config: seconds
            for config, seconds in rivals.items()
            if config.memory == trusted.config.memory and not config.builds_schedule
        }
        self.trusted = self.leader = self.answered = trusted
        self._field, self._rehearsed = Field(engine, trusted, placed), False
        self.entrants, self._waiting = self._field.entrants, self._field.waiting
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
        return self._race(lambda runner, limit: runner.query(source, min(limit, seconds)), source)

    def query_on_device(self, source: int | None) -> tuple[QueryStats, Any]:
        if not self.settled:  # a challenger needs a deadline
            return super().query_on_device(source)
        return self._race(lambda runner, _: runner.query_on_device(source), source)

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
        """Time the likeliest rivals on one query, check their answers, and keep the quickest."""
        if self._rehearsed:
            return
        began, problem, trusted = perf_counter(), self.problem, self._whole(_of(self.trusted))
        self.rehearsal_seconds = _warm_seconds(trusted, source, LONGEST_QUERY_SECONDS)
        for _ in range(2):
            self.download_seconds = _timed(trusted.download_narrow)[0]
        # Many answers come in each configuration's own form, so an independent search checks them.
        check = (
            verifier_of(problem, None)
            if problem.ends
            else problem.algorithm.agreeing(problem, trusted.download())
        )
        self._rehearsed, self.trusted.repeats = True, 1
        scout = Scout(self.trusted.config, self._rivals)
        placement = cache(partial(self._engine.placement, problem))
        for _ in range(_REHEARSED_TOGETHER if problem.ends else _REHEARSED):
            config = scout.ask(lambda one: self._field.holds(placement(one)))
            if config and self._field.enter(entrant := Entrant(config, placement(config)), problem):
                self._try_out(entrant, source, check)
                if entrant.status != "wrong":
                    scout.tell(config, entrant.relative)
                self._field.thin_out()
        self.spent_seconds += perf_counter() - began

    def _try_out(self, entrant: Entrant, source: int | None, check: Callable[[Any], Any]) -> None:
        runner = self._whole(_of(entrant))
        limit = _deadline(self._field.least * self.rehearsal_seconds)
        try:
            entrant.relative = _warm_seconds(runner, source, limit) / self.rehearsal_seconds
            entrant.repeats = 1
        except CutOff:
            entrant.status, entrant.reason = "cut-off", f"a query takes over {limit:.3g} s"
            entrant.relative = limit / self.rehearsal_seconds
        else:
            entrant.reason = check(runner.download())
            entrant.status = "wrong" if entrant.reason else "ok"
        if entrant.status != "ok":
            self._field.drop(entrant)

    def _race(self, ask: Callable[[Runner, float], Found], source: int | None = None) -> Found:
        """The answer is that of whichever ran last. They take turns at going first."""
        leader = self._begin()
        if not self._waiting:
            seconds, found = _timed(lambda: ask(_of(leader), LONGEST_QUERY_SECONDS))
            self._count(seconds, source)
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
        self._count(seconds, source)
        challenger.pairs.append(Pair(own, seconds))
        self.spent_seconds += perf_counter() - began - seconds
        self._judge(challenger)
        return found

    def _count(self, leaders_seconds: float, source: int | None) -> None:
        self.queries += 1
        self.leader.repeats += 1
        seconds = leaders_seconds / self.leader.relative
        self._trusted_seconds += seconds
        if source is not None and len(self.sources) < _KEPT_SOURCES:
            self.sources[source] = seconds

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
            self._field.drop(self._loser)
        self.answered, self._loser = self.leader, None
        return self.leader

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
            self._field.drop(entrant)


def _of(entrant: Entrant) -> Runner:
    assert entrant.runner
    return entrant.runner


def _timed(work: Callable[[], Found]) -> tuple[float, Found]:
    began = perf_counter()
    found = work()
    return max(perf_counter() - began, 1e-9), found


def _warm_seconds(runner: Runner, source: int | None, limit: float) -> float:
    with suppress(CutOff):
        runner.query(source, limit)
    ask = partial(runner.query, source, limit)
    times = [_timed(ask)[0]]
    while len(times) < _NOISY_REPEATS and times[0] < min(_NOISY_SECONDS, limit / 2):
        times.append(_timed(ask)[0])
    return min(times)


def _deadline(leaders_seconds: float) -> float:
    return min(max(MARGIN * leaders_seconds, LEAST_DEADLINE_SECONDS), LONGEST_QUERY_SECONDS)


def _shortened(problem: Problem) -> Problem:
    if not problem.ends or problem.parameter("nearest"):
        return problem
    ends = Ends.of(problem.ends.sources[:_REHEARSED_SOURCES], problem.ends.targets)
    return replace(problem, ends=ends)
