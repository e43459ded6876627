"""A runner that finds the quickest of a few configurations while it answers the user's queries."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Ends, Problem
from eegraph_tune.engines.base import Engine, Placed, QueryStats, Runner
from eegraph_tune.errors import CutOff
from eegraph_tune.running.entrants import Entrant, Field
from eegraph_tune.running.rehearsal import Found, Rehearsal, deadline, timed, whole
from eegraph_tune.search import pairs
from eegraph_tune.search.pairs import Pair
from eegraph_tune.space.config import Config

_REHEARSED_SOURCES = 1024
_KEPT_SOURCES = 16
_EXPLORED_SHARE, _QUERIES_IN_ADVANCE = 0.08, 300


class LiveRace(Runner):
    """The leader meets one challenger at a time, on the same queries, until none is left.

    It starts as `trusted`, whose runner it takes over. That one's placement stays the caller's.
    The challengers are drawn from `rivals`, which gives each one's predicted time. If it is
    `paced`, new ones are tried only as the user's queries pay for them.
    """

    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        trusted: Entrant,
        placed: Placed,
        rivals: Mapping[Config, float],
        paced: bool = False,
    ) -> None:
        self._engine, self.problem, self._paced = engine, problem, paced
        # Setup in another memory mode would outlast the race.
        self._rivals = {
            config: seconds
            for config, seconds in rivals.items()
            if config.memory == trusted.config.memory and not config.builds_schedule
        }
        self.trusted = self.leader = self.answered = trusted
        self._field = Field(engine, trusted, placed)
        self.rehearsal: Rehearsal | None = None
        self.entrants, self._waiting = self._field.entrants, self._field.waiting
        self._loser: Entrant | None = None
        self.whole_ends = problem.ends
        """Those that were asked, of which `problem` may keep only the first."""
        self.queries, self._trusted_seconds = 0, 0.0
        """The user's queries so far, and what the trusted configuration would have taken."""
        self.sources: dict[int, float] = {}
        """The first few, with their times."""
        self.initial_seconds = 0.0
        """Spent on ranking the rivals and timing the trusted configuration."""
        self._exploring_seconds = 0.0

    @property
    def spent_seconds(self) -> float:
        return self.initial_seconds + self._exploring_seconds

    @property
    def settled(self) -> bool:
        """Whether the leader is worth keeping, though a paced race may yet try more rivals."""
        return bool(self.rehearsal and self.rehearsal.compared_favourite and not self._waiting)

    @property
    def over(self) -> bool:
        return bool(self.rehearsal and self.rehearsal.over and not self._waiting)

    @property
    def usual_seconds(self) -> float:
        """The trusted configuration's mean over the queries so far."""
        if self.queries:
            return self._trusted_seconds / self.queries
        return self.rehearsal.seconds if self.rehearsal else 0.0

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        self.rehearse(source)
        return self._race(lambda runner, limit: runner.query(source, min(limit, seconds)), source)

    def query_on_device(self, source: int | None) -> tuple[QueryStats, Any]:
        self.rehearse(source)
        if self._waiting:  # a challenger needs a deadline
            return super().query_on_device(source)
        runner, began = self._begin().open_runner, perf_counter()
        found = runner.query_on_device(source)
        self._count(perf_counter() - began, source)
        return found

    def query_many(self, problem: Problem, seconds: float = math.inf) -> Iterator[Answer]:
        """While the race lasts, an answer is held whole."""
        if not self.rehearsal:
            self.whole_ends, self.problem = problem.ends, _shortened(problem)
            self.rehearse(None)
        if self.over:
            self.queries += 1
            yield from self._begin().open_runner.query_many(problem, seconds)
        else:
            yield from self._race(
                lambda runner, limit: list(runner.query_many(problem, min(limit, seconds)))
            )
        self.stats = self.answered.open_runner.stats

    def settle(self, source: int | None) -> None:
        """Repeat one query, or the first sources of the problem's own, until the race is over."""
        self.problem = _shortened(self.problem)
        self.rehearse(source)
        began, spent = perf_counter(), self._exploring_seconds
        while self._waiting:
            self._race(lambda runner, limit: whole(runner, self.problem).query(source, limit))
        self._exploring_seconds = spent + perf_counter() - began

    def rehearse(self, source: int | None) -> Rehearsal:
        """Find new challengers, if none is waiting and the budget allows."""
        if not self.rehearsal:
            seconds, self.rehearsal = timed(
                lambda: Rehearsal(self._engine, self.problem, self._field, self._rivals, source)
            )
            self.initial_seconds += seconds
        if self._waiting or self._budget() <= self.rehearsal.price:
            return self.rehearsal
        began = perf_counter()
        self._begin()
        self.rehearsal.go_on(self._budget())
        self._exploring_seconds += perf_counter() - began
        return self.rehearsal

    def _budget(self) -> float:
        """The seconds left for exploring. Code is loaded once, so that is not held against it."""
        if not self._paced:
            return math.inf
        earned = _EXPLORED_SHARE * max(self.queries, _QUERIES_IN_ADVANCE) * self.usual_seconds
        return earned - self._exploring_seconds + self._field.loading_seconds

    def _race(self, ask: Callable[[Runner, float], Found], source: int | None = None) -> Found:
        """The answer is that of whichever ran last. They take turns at going first."""
        leader = self._begin()
        if not self._waiting:
            seconds, found = timed(lambda: ask(leader.open_runner, LONGEST_QUERY_SECONDS))
            self._count(seconds, source)
            return found
        began, challenger = perf_counter(), self._waiting[0]

        def challenge(limit: float) -> tuple[float, list[Found]]:
            with suppress(CutOff):
                return timed(lambda: [ask(challenger.open_runner, limit)])
            return limit, []

        if len(challenger.pairs) % 2:
            longest = max(self.usual_seconds * leader.relative, challenger.pairs[-1].leader)
            own, answers = challenge(deadline(longest))
            seconds, found = timed(lambda: ask(leader.open_runner, LONGEST_QUERY_SECONDS))
            own = own if answers else max(own, seconds)  # a bound is no sign that it is ahead
        else:
            seconds, found = timed(lambda: ask(leader.open_runner, LONGEST_QUERY_SECONDS))
            own, answers = challenge(deadline(seconds))
            found = answers[0] if answers else ask(leader.open_runner, LONGEST_QUERY_SECONDS)
            self.answered = challenger if answers else leader
        self._count(seconds, source)
        challenger.pairs.append(Pair(own, seconds))
        self._exploring_seconds += perf_counter() - began - seconds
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

    def download(self) -> np.ndarray:
        return self.answered.open_runner.download()

    def download_narrow(self) -> Any:
        return self.answered.open_runner.download_narrow()

    def on_device(self) -> Any:
        return self.answered.open_runner.on_device()

    def load(self, vector: np.ndarray) -> None:
        self.rehearse(None).keep(vector)
        for entrant in self.entrants:
            if entrant.runner:
                entrant.runner.load(vector)

    def close(self) -> None:
        for entrant in self.entrants:
            self._field.drop(entrant)


def _shortened(problem: Problem) -> Problem:
    if not problem.ends or problem.parameter("nearest"):
        return problem
    ends = Ends.of(problem.ends.sources[:_REHEARSED_SOURCES], problem.ends.targets)
    return replace(problem, ends=ends)
