"""Finds the best of a program's settings on a graph: a first look at all, finals, and energy."""

import random
from collections.abc import Callable, Sequence
from typing import cast

from eegraph_tune.programs.launcher import Abandoned
from eegraph_tune.programs.program import Setting
from eegraph_tune.programs.trial_runner import ProgramTrialRunner
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules
from eegraph_tune.search.goal import Goal, Ranking, rank, within_factor
from eegraph_tune.support import progress

FINALISTS = 3

_FINAL_REACH = 1.5
"""The multiple of the leader's time up to which one may be a finalist."""


def select_best(
    runner: ProgramTrialRunner,
    settings: Sequence[Setting],
    rules: Rules,
    budget: Budget,
    title: str,
) -> Outcome:
    """`settings` come likeliest first. However small the budget, one that works is looked for."""
    contest = _ProgramContest(runner, title)
    metering = runner.has_sensor and (rules.exhaustive or rules.goal.objective != "time")
    for_timing = budget.part(0.5 if metering else 1)
    contest.look(settings, for_timing.part(0.8))
    contest.finals(rules.seed, for_timing)
    if metering:
        contest.meter(rules.seed, budget)
    trials = tuple(runner.trials())
    ranking = rank(trials, rules.goal)
    return Outcome(trials, ranking, ranking, contest.complete)


def in_order(ranking: Ranking) -> list[Setting]:
    return cast(list[Setting], list(ranking.configs()))


class _ProgramContest:
    def __init__(self, runner: ProgramTrialRunner, title: str) -> None:
        self._runner, self._title = runner, title
        self.complete = True

    def look(self, settings: Sequence[Setting], budget: Budget) -> None:
        def time(setting: Setting) -> None:
            rivals = any(trial.status == "ok" for trial in self._runner.trials())
            self._runner.time(setting, False, lambda: rivals and not budget.left)

        self.complete &= self._each("timing", settings, time)

    def finals(self, seed: int, budget: Budget) -> None:
        """Measuring again takes the luck out of the leaders' figures, so others may then lead."""
        done: set[Setting] = set()
        while (leaders := self._leaders()) and leaders[0] not in done:
            finalists = [setting for setting in leaders if setting not in done]
            random.Random(seed).shuffle(finalists)
            done.update(finalists)
            self._each(
                "finals",
                finalists,
                lambda one: self._runner.time(one, True, lambda: not budget.left),
            )

    def meter(self, seed: int, budget: Budget) -> None:
        """Every setting that works: a process's energy need not follow the time it reports."""
        working = in_order(rank(self._runner.trials(), Goal()))
        # The fastest goes first, so that a budget that ends early has at least metered it.
        field = working[:1] + random.Random(seed).sample(working[1:], len(working[1:]))
        self.complete &= self._each(
            "metering", field, lambda one: self._runner.meter(one, lambda: not budget.left)
        )

    def _leaders(self) -> list[Setting]:
        ranking = rank(self._runner.trials(), Goal())
        return in_order(ranking)[: min(FINALISTS, len(within_factor(ranking, _FINAL_REACH)))]

    def _each(
        self, step: str, settings: Sequence[Setting], request: Callable[[Setting], None]
    ) -> bool:
        """Whether the budget allowed them all. After its end the store may still have some."""
        complete = True
        with progress.step(f"{self._title}: {step}", len(settings)) as advance:
            for setting in settings:
                try:
                    request(setting)
                except Abandoned:
                    complete = False
                advance(1)
        return complete
