"""Finds the best of some configurations on a graph: a first look at all, a second round (or an
energy window) for the better half, then finals that check the leaders and measure them again."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from eegraph_tune.measure.records import PHASES, Trial
from eegraph_tune.measure.trial_runner import Allowance, TrialRunner, until
from eegraph_tune.search.budget import (
    MARGIN,
    Budget,
    allowance,
    first_working,
    reference_allowance,
    within,
)
from eegraph_tune.search.goal import Goal, Ranking, contenders, rank, within_factor, within_noise
from eegraph_tune.search.similarity import leaders, varied
from eegraph_tune.space.config import Config
from eegraph_tune.support import progress

SECOND_ROUND = 8
FINALISTS = 3
METERED = 8
METERED_PLACEMENTS = 4
"""Each placement's setup costs a window of its own."""
MINOR_PHASE = 0.15
"""A shared phase under this share of the workload's time keeps its first measurement."""

_SECOND_ROUND_REACH, _FINAL_REACH = 8, 4
"""Multiples of the noise by which one may trail the leader and still go on."""
_POWER_AXES = ("method", "direction", "memory", "balance", "activation", "driver")
_IDLE_DISCOUNT = 0.9
"""A card that has just been working reads high when idle."""


@dataclass(frozen=True)
class Rules:
    goal: Goal
    seed: int = 0
    always_measure: tuple[Config, ...] = ()
    """Others are compared with these, so they are cut off only when very far behind."""
    reference_only: tuple[Config, ...] = ()
    """Those of `always_measure` that are no candidates, and so cannot win."""
    exhaustive: bool = False
    """Cut nothing off and meter everything."""
    thorough: bool = False
    """Meter everything that the idle power does not rule out."""

    def allowance(self, config: Config, usual: Allowance, budget: Budget) -> Allowance:
        """What this configuration gets, where an ordinary candidate gets `usual`."""
        if self.exhaustive:
            return until(within(budget))
        return reference_allowance(usual, budget) if config in self.always_measure else usual


@dataclass(frozen=True)
class Outcome:
    trials: tuple[Trial, ...]
    ranking: Ranking
    resident: Ranking
    complete: bool
    """False if the budget ended before every candidate had its chance."""


def select_best(
    runner: TrialRunner, configs: Sequence[Config], rules: Rules, budget: Budget, title: str
) -> Outcome:
    """`configs` come likeliest first. However small the budget, one that works is looked for."""
    return _Contest(runner, rules, budget, title).run(configs)


class _Contest:
    def __init__(self, runner: TrialRunner, rules: Rules, budget: Budget, title: str) -> None:
        self._runner, self._rules, self._budget, self._title = (runner, rules, budget, title)
        self._goal = rules.goal
        self._random = random.Random(rules.seed)
        self._complete = True
        self._checked: set[Config] = set()

    def run(self, configs: Sequence[Config]) -> Outcome:
        while True:
            self._time_all([*configs, *self._rules.reference_only])
            working = len(self._working())
            if working and self._metering:
                self._meter_field(configs)
            elif working:
                self._second_round()
            self._finals()
            # If a leader has dropped out, those that were cut off against it get another chance.
            if len(self._working()) == working:
                return Outcome(tuple(self._runner.trials()), *self._rankings(), self._complete)

    @property
    def _metering(self) -> bool:
        wanted = self._rules.exhaustive or self._goal.objective != "time"
        return wanted and self._runner.has_sensor

    def _working(self) -> list[Trial]:
        trials, reference_only = self._runner.trials(), self._rules.reference_only
        return contenders(
            (trial for trial in trials if trial.config not in reference_only), self._goal
        )

    def _rankings(self, goal: Goal | None = None) -> tuple[Ranking, Ranking]:
        goal, trials = goal or self._goal, self._working()
        return rank(trials, goal), rank(trials, goal.on_resident())

    def _affords(self, budget: Budget) -> bool:
        self._complete &= budget.left > 0
        return budget.left > 0

    def _time_all(self, configs: Sequence[Config]) -> None:
        budget = self._budget.part(0.5 if self._metering else 0.85)
        placements = list(dict.fromkeys(map(self._runner.placement, configs)))
        ordered = sorted(configs, key=lambda c: placements.index(self._runner.placement(c)))
        with progress.step(f"{self._title}: timing", len(ordered)) as advance:
            candidates = [config for config in ordered if config not in self._rules.reference_only]
            first = None if self._working() else first_working(self._runner, candidates)
            for config in ordered:
                if not (first and first.config == config):
                    self._time(config, budget)
                advance(1)

    def _time(self, config: Config, budget: Budget) -> None:
        rivals = self._working()
        if rivals and self._affords(budget):
            usual = allowance(rivals, self._goal, self._runner.has_sensor, budget)
            self._runner.time(config, self._rules.allowance(config, usual, budget))
            self._affords(budget)

    def _second_round(self) -> None:
        """Give more repeats to the better half of the field, less those that are clearly behind."""
        half = min(SECOND_ROUND, (len(self._runner.trials()) + 1) // 2)
        survivors = [
            t.config for t in within_noise(self._rankings()[0], _SECOND_ROUND_REACH)[:half]
        ]
        if len(survivors) <= FINALISTS:
            return
        budget = self._budget.part(0.5)
        with progress.step(f"{self._title}: second round", len(survivors)) as advance:
            for config in self._shuffled(survivors):
                if budget.left:
                    self._runner.retime(config, "query", long=False)
                advance(1)

    def _meter_field(self, configs: Sequence[Config]) -> None:
        working = [trial.config for trial in self._working()]
        field = self._likeliest(working, configs)
        rest = [config for config in working if config not in field]
        # The quickest CPU+GPU schedule is metered for show, even where it cannot win.
        sharing = rank((t for t in self._runner.trials() if t.shares_work), self._goal.for_time())
        field += [config for config in islice(sharing.configs(), 1) if config not in working]
        budget = self._budget.part(0.7)
        if self._rules.exhaustive:
            field += rest
        with progress.step(f"{self._title}: metering", len(field)) as advance:
            # The fastest goes first, so that a budget that ends early has at least metered it.
            for config in field[:1] + self._shuffled(field[1:]):
                self._meter(config, budget)
                advance(1)
        if self._rules.thorough:
            with progress.step(f"{self._title}: metering the rest", len(rest)) as advance:
                for config in rest:
                    if self._could_win(config):
                        self._meter(config, budget)
                    advance(1)

    def _likeliest(self, working: Sequence[Config], expected: Sequence[Config]) -> list[Config]:
        """The quickest, the caller's favourites, and a variety of those close behind."""
        workload, resident = self._rankings(self._goal.for_time())
        present = [*working, *self._rules.reference_only]
        always_measure = [config for config in self._rules.always_measure if config in present]
        near = [trial.config for trial in within_factor(workload, MARGIN)]
        certain = [*varied((), near, 3), resident.winner.config, *always_measure]
        certain += [config for config in expected if config in near][:3]
        placements = list(dict.fromkeys(map(self._runner.placement, certain + near)))
        near = [c for c in near if self._runner.placement(c) in placements[:METERED_PLACEMENTS]]
        close = varied((), near, 3 * METERED)
        others = [config for axis in _POWER_AXES for config in leaders(close, axis, 3)]
        return varied(certain, list(dict.fromkeys(others + close)), METERED)

    def _meter(self, config: Config, budget: Budget) -> None:
        if self._affords(budget):
            for phase in PHASES:
                self._runner.meter(config, phase, long=False)

    @cached_property
    def _least_watts(self) -> float:
        return _IDLE_DISCOUNT * (self._runner.idle_watts() or 0)

    def _could_win(self, config: Config) -> bool:
        """Whether it would beat the leader if its unmetered phases drew only the idle power."""
        ranking, trial = self._rankings()[0], self._trial(config)
        goal = ranking.goal
        if trial.metered or goal.objective == "time":
            return not trial.metered
        parts = goal.parts(trial)
        joules = sum(n * (phase.joules or self._least_watts * phase.seconds) for n, phase in parts)
        bound = joules * (goal.seconds(trial) if goal.objective == "edp" else 1)
        return bound < goal.cost(ranking.winner)

    def _finals(self) -> None:
        workload, resident = self._rankings()
        if self._metering:
            finalists = list(islice(workload.configs(), 2))
        else:
            finalists = [t.config for t in within_noise(workload, _FINAL_REACH)[:FINALISTS]]
            finalists += islice(resident.configs(), 1)
        finalists = self._shuffled(c for c in dict.fromkeys(finalists) if c not in self._checked)
        with progress.step(f"{self._title}: finals", len(finalists)) as advance:
            for config in finalists:
                self._confirm(config, again=True)
                advance(1)
            # Measuring again takes the luck out of the finalists' figures, so others may now lead.
            spare = 1 if self._metering else 3
            while unchecked := self._unchecked_leaders():
                again = spare > 0 and unchecked[0] == self._rankings()[0].winner.config
                spare -= again
                self._confirm(unchecked[0], again)

    def _unchecked_leaders(self) -> list[Config]:
        winners = [ranking.winner.config for ranking in self._rankings() if ranking.order]
        return [config for config in winners if config not in self._checked]

    def _confirm(self, config: Config, again: bool) -> None:
        self._checked.add(config)
        self._runner.check(config)
        if self._metering and not self._trial(config).metered:
            self._meter(config, self._budget)
        trial = self._trial(config)
        for phase in PHASES if again else ():
            minor = self._goal.seconds(trial, [phase]) < MINOR_PHASE * self._goal.seconds(trial)
            if (minor and phase != "query") or not self._budget.left:
                continue
            if self._metering:
                self._runner.meter(config, phase, long=True)
            else:
                self._runner.retime(config, phase, long=True)

    def _trial(self, config: Config) -> Trial:
        return next(trial for trial in self._runner.trials() if trial.config == config)

    def _shuffled(self, configs: Iterable[Config]) -> list[Config]:
        """A card warmed by one window reads higher in the next, so no one is always last."""
        listed = list(configs)
        self._random.shuffle(listed)
        return listed
