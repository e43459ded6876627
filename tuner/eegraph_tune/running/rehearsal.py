"""Tries rivals on one query before they may answer the user's, likeliest first."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from time import perf_counter
from typing import TypeVar

import numpy as np

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem, Verifier, result_bytes
from eegraph_tune.engines.base import Engine, Runner
from eegraph_tune.errors import CutOff
from eegraph_tune.measure.whole_query import WholeQuery, verifier_of
from eegraph_tune.running.entrants import Entrant, Field
from eegraph_tune.search.budget import LEAST_DEADLINE_SECONDS, MARGIN
from eegraph_tune.search.scout import Scout
from eegraph_tune.space.config import Config

Found = TypeVar("Found")

_TURNS, _TURNS_TOGETHER = 11, 6
_NOISY_SECONDS, _NOISY_REPEATS = 0.001, 3
_QUERIES_TO_JUDGE = 4
"""What a challenger is expected to cost once it is let in."""
_SECONDS_TO_ENTER = {"cuda": 0.004, "cpu": 0.0003}
"""To choose a rival, allocate its state and free it again."""
_SECONDS_TO_CHECK_A_BYTE = 8e-10


class Rehearsal:
    """Making one times the trusted configuration. `rivals` gives each one's predicted time."""

    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        field: Field,
        rivals: Mapping[Config, float],
        source: int | None,
    ) -> None:
        self._problem, self._field, self._source = problem, field, source
        trusted = field.entrants[0]
        self._trusted, self._rivals = trusted, rivals
        self._favourite = min(rivals, key=rivals.__getitem__, default=trusted.config)
        self._placement = cache(partial(engine.placement, problem))
        self._turns = _TURNS_TOGETHER if problem.ends else _TURNS
        self._verifier: Verifier | None = None
        self._vector: np.ndarray | None = None
        runner = whole(trusted.open_runner, problem)
        self.seconds, trusted.repeats = _warm_seconds(runner, source, LONGEST_QUERY_SECONDS), 1
        self._judging = _QUERIES_TO_JUDGE * self.seconds
        checking = _SECONDS_TO_CHECK_A_BYTE * result_bytes(problem)
        self._least_price = _SECONDS_TO_ENTER[engine.info().backend] + checking + self._judging
        self.price = self._least_price
        """The budget that the next rival needs, in seconds. Infinite once none is left."""

    @cached_property
    def _scout(self) -> Scout:
        return Scout(self._trusted.config, self._rivals)

    @cached_property
    def download_seconds(self) -> float:
        """Only a write-up needs it. 0 where a query's time includes it, or no runner is left."""
        runner = next((one.runner for one in self._field.entrants if one.runner), None)
        if self._problem.ends or runner is None:
            return 0.0
        runner.query(self._source, LONGEST_QUERY_SECONDS)
        return [timed(runner.download_narrow)[0] for _ in range(2)][-1]

    @property
    def over(self) -> bool:
        return self.price == math.inf

    @property
    def compared_favourite(self) -> bool:
        """Whether two have been compared, and one of them was predicted to be quickest."""
        tried = [one.config for one in self._field.entrants]
        return self.over or (len(tried) > 1 and self._favourite in tried)

    def go_on(self, budget: float) -> None:
        """Try rivals while these seconds last, loading code aside. The next is saved up for."""
        field, end = self._field, self._clock() + budget
        while self._turns and (config := self._scout.best(self._is_placed)):
            setup = 0.0 if self._is_placed(config) else self._trusted.setup_seconds
            self.price = self._least_price + setup
            if budget <= self.price + self._judging * len(field.waiting):
                return
            self._turns -= 1
            self._scout.strike(config)
            if field.enter(entrant := Entrant(config, self._placement(config)), self._problem):
                self._try_out(entrant)
            budget = end - self._clock()
        self.price, self._verifier, self._vector = math.inf, None, None

    def keep(self, vector: np.ndarray) -> None:
        """Call it before any runner loads this. Later rivals get it once they are checked."""
        if not self.over:
            self._verifier, self._vector = self._verifier or self._make_verifier(), vector

    def _clock(self) -> float:
        return perf_counter() - self._field.loading_seconds

    def _is_placed(self, config: Config) -> bool:
        return self._field.holds(self._placement(config))

    def _try_out(self, entrant: Entrant) -> None:
        """Only one that is quick enough to be let in is worth checking."""
        field, runner = self._field, whole(entrant.open_runner, self._problem)
        limit = deadline(field.least * self.seconds)
        try:
            entrant.relative = _warm_seconds(runner, self._source, limit) / self.seconds
            entrant.repeats = 1
        except CutOff:
            entrant.status, entrant.reason = "cut-off", f"a query takes over {limit:.3g} s"
            entrant.relative = limit / self.seconds
        if entrant.status == "ok" and not field.is_hopeless(entrant):
            self._verifier = self._verifier or self._make_verifier()
            entrant.reason = self._verifier(runner.download())
            entrant.status = "wrong" if entrant.reason else "ok"
        if entrant.status != "wrong":
            self._scout.tell(entrant.config, entrant.relative)
        if entrant.status != "ok":
            field.drop(entrant)
        elif self._vector is not None:
            runner.load(self._vector)
        field.thin_out()

    def _make_verifier(self) -> Verifier:
        """Many answers come in each configuration's own form, so a search checks them."""
        if self._problem.ends:
            return verifier_of(self._problem, None)
        trusted = self._trusted.open_runner  # nothing unchecked can have beaten it
        trusted.query(self._source, LONGEST_QUERY_SECONDS)
        return self._problem.algorithm.agreeing(self._problem, trusted.download())


def whole(runner: Runner, problem: Problem) -> Runner:
    return WholeQuery(runner, problem) if problem.ends else runner


def timed(work: Callable[[], Found]) -> tuple[float, Found]:
    began = perf_counter()
    found = work()
    return max(perf_counter() - began, 1e-9), found


def deadline(leaders_seconds: float) -> float:
    return min(max(MARGIN * leaders_seconds, LEAST_DEADLINE_SECONDS), LONGEST_QUERY_SECONDS)


def _warm_seconds(runner: Runner, source: int | None, limit: float) -> float:
    with suppress(CutOff):
        runner.query(source, limit)
    ask = partial(runner.query, source, limit)
    times = [timed(ask)[0]]
    while len(times) < _NOISY_REPEATS and times[0] < min(_NOISY_SECONDS, limit / 2):
        times.append(timed(ask)[0])
    return min(times)
