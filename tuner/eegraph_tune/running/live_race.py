"""A runner that races rivals on the user's own queries, in the time that those queries earn."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Ends, Problem
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.race import Race, Rules, Steps
from eegraph_tune.engines.base import Engine, QueryStats, Runner
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import DoesNotFit
from eegraph_tune.measure.bench import Bench, Link, Loan
from eegraph_tune.measure.lab import Lab
from eegraph_tune.measure.measured_trials import MeasuredTrials, Pace, TrialGraph
from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.timing import Result, TimingEffort, timed

_RIVALS, _RIVALS_TOGETHER = 11, 6
_SOURCES, _SOURCES_TOGETHER = 3, 1024
"""The race repeats so many of the user's first sources."""
_EXPLORED_SHARE, _QUERIES_IN_ADVANCE = 0.08, 300
_QUERIES_A_TRIAL = 12
_BRIEFLY = TimingEffort(0, 0.0004, 0.02)


class LiveRace(Runner):
    """The leader answers every query. Before one, the race may take some steps.

    The first leader is `trusted`, whose `runner` it takes over, and whose placement is the `loan`.
    `rivals` come likeliest first. If it is `paced`, a step waits until queries have paid for it.
    """

    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        trusted: Candidate,
        runner: Runner,
        loan: Loan,
        rivals: Sequence[Candidate],
        paced: bool = False,
    ) -> None:
        self.problem, self.trusted, self.leader = problem, trusted, trusted
        self._runner, self._loan, self._paced = runner, loan, paced
        self._held = ExitStack()
        self._held.enter_context(runner)
        self._bench = Bench(Link())
        self._bench.engine, self._bench.loan = engine, loan
        # Setup in another memory mode would outlast the race.
        modes = ("device", "cpu") if trusted.memory in ("device", "cpu") else (trusted.memory,)
        alike = [one for one in rivals if one.memory in modes and one != trusted]
        alike.sort(key=lambda one: one.memory != "cpu")  # the few of the other engine must race
        self._rivals = [one for one in alike if not one.builds_schedule]
        self._rivals = self._rivals[: _RIVALS_TOGETHER if problem.ends else _RIVALS]
        self.race: Race | None = None
        self._steps: Steps = iter(())
        self._vector: np.ndarray | None = None
        self.whole_ends = problem.ends
        """Those that were asked, of which `problem` may keep only the first."""
        self.sources: list[int] = []
        self.queries, self._query_seconds = 0, 0.0
        self.spent_seconds = self._last_step_seconds = 0.0
        self.over = False

    @property
    def settled(self) -> bool:
        """Whether the leader is worth keeping, though a paced race may yet try more rivals."""
        favourite = self.race and self._rivals and self.race.trials.trial(self._rivals[0])
        return self.over or bool(favourite)

    @property
    def tried(self) -> list[Trial]:
        return self.race.tried() if self.race else []

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        return self._counted(source, lambda: self._runner.query(source, seconds))

    def query_on_device(self, source: int | None) -> tuple[QueryStats, Any]:
        return self._counted(source, lambda: self._runner.query_on_device(source))

    def query_many(self, problem: Problem, seconds: float = math.inf) -> Iterator[Answer]:
        if self.race is None:
            self.problem, self.whole_ends = problem, problem.ends
            self.settle(None)
        self.queries += 1
        yield from self._runner.query_many(problem, seconds)
        self.stats = self._runner.stats

    def settle(self, source: int | None) -> None:
        """Take the race to its end."""
        self._note(source)
        while not self.over:
            self.step()

    def step(self) -> None:
        """Make one more measurement. The first is of the trusted candidate."""
        self._last_step_seconds, _ = timed(self._advance)
        self.spent_seconds += self._last_step_seconds

    def _advance(self) -> None:
        if self.race is None:
            self.race = self._begin()
            self._steps = self.race.steps([self.trusted, *self._rivals])
        self.over = next(self._steps, True) is True
        ranking, trusted = self.race.outcome().ranking, self.race.trials.trial(self.trusted)
        if not (trusted and trusted.status == "ok"):  # no rival's answer could then be checked
            self.over, ranking = True, replace(ranking, order=())
        best = ranking.winner.config if ranking.order else self.leader
        if self.over or self.leader not in (best, *ranking.ties):
            self._bench.release()
        if self.leader not in (best, *ranking.ties):
            with suppress(DoesNotFit):  # beside the leader; it was timed alone
                self._follow(best)

    def _begin(self) -> Race:
        """Many answers come in each candidate's own form, so a search checks them. A plain answer
        is compared with the trusted candidate's."""
        if (ends := self.problem.ends) and not self.problem.parameter("nearest"):
            ends = Ends.of(ends.sources[:_SOURCES_TOGETHER], ends.targets)
            self.problem = replace(self.problem, ends=ends)
        self.sources = self.sources or [self.problem.graph.max_degree_vertex]
        trials = MeasuredTrials(
            Lab(self._bench),
            TrialGraph(self.problem, self.sources),
            dict.fromkeys([self.trusted, *self._rivals], 1.0),
            pace=Pace(_BRIEFLY, verified=bool(ends)),
        )
        return Race(trials, Rules(Goal().on_resident(), references=(self.trusted,)))

    def _follow(self, leader: Candidate) -> None:
        engine, placed = self._bench.engine, self._loan.placed
        with ExitStack() as held:
            if engine.placement(self.problem, leader) != self._loan.placement:
                placed = held.enter_context(engine.place(self.problem, leader))
            runner = held.enter_context(placed.bind(leader, self.problem))
            if self._vector is not None:
                runner.load(self._vector)
            self._held.close()
            self.leader, self._runner, self._held = leader, runner, held.pop_all()
            self.answered_by = leader.name

    def _note(self, source: int | None) -> None:
        if self.race is None and source is not None and source not in self.sources:
            self.sources = [*self.sources, source][:_SOURCES]

    def _counted(self, source: int | None, ask: Callable[[], Result]) -> Result:
        self._note(source)
        while not self.over and self._affords_step():
            self.step()
        seconds, answer = timed(ask)
        self.queries, self._query_seconds = self.queries + 1, self._query_seconds + seconds
        return answer

    def _affords_step(self) -> bool:
        if not self._paced:
            return True
        if self.queries + 1 < _SOURCES:
            return False
        usual = self._query_seconds / self.queries
        earned = _EXPLORED_SHARE * max(self.queries, _QUERIES_IN_ADVANCE) * usual
        price = max(self._last_step_seconds, _QUERIES_A_TRIAL * usual)
        return earned - self.spent_seconds >= price

    def download(self) -> np.ndarray:
        return self._runner.download()

    def download_narrow(self) -> Any:
        return self._runner.download_narrow()

    def on_device(self) -> Any:
        return self._runner.on_device()

    def load(self, vector: np.ndarray) -> None:
        self._runner.load(vector)
        self._vector = vector

    def close(self) -> None:
        self._bench.release()
        self._held.close()
