"""Searches the wide space with Optuna, from some favourites outwards."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import TYPE_CHECKING

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.trial_runner import TrialRunner
from eegraph_tune.search.budget import Budget, allowance, first_working
from eegraph_tune.search.contest import Rules
from eegraph_tune.search.similarity import varied
from eegraph_tune.space import wide
from eegraph_tune.space.config import Config
from eegraph_tune.support import progress

if TYPE_CHECKING:
    from optuna import Study

BATCH = 6
"""Trials that are chosen together, so that those which share a placement can run together."""
LEAST_TRIALS, MOST_TRIALS = 32, 200
DISCOVERIES = 4


def admitted(
    backend: str,
    problem: Problem,
    modes: Sequence[str],
    planner: Callable[[Problem, Sequence[Config]], Sequence[MemoryPlan]],
) -> dict[Config, MemoryPlan]:
    """The wide space's entries in these memory modes that fit, with what each needs."""
    configs = wide.configs(backend, problem, modes)
    planned = zip(configs, planner(problem, configs), strict=True)
    return {config: needs for config, needs in planned if needs.shortfall is None}


def default_trials(size: int) -> int:
    """A fifth of a space of this size, within limits. A small space is tried whole."""
    return min(size, MOST_TRIALS, max(LEAST_TRIALS, size // 5))


def explore(
    runner: TrialRunner,
    configs: Sequence[Config],
    favourites: Iterable[Config],
    rules: Rules,
    budget: Budget,
    title: str,
    trials: int | None = None,
) -> list[Trial]:
    """Time entries of `configs`, the favourites first. Returns those that work, quickest first.

    Without `trials` it uses up the budget, or makes `default_trials` if that has no end. However
    small the budget, one that works is looked for. Nothing is metered, checked on the deep graph
    or measured twice: that is for a contest on the same runner, which sees all of these trials.
    """
    if trials is None:
        trials = len(configs) if math.isfinite(budget.left) else default_trials(len(configs))
    if not configs:
        return []
    with _study(configs, rules.seed) as study, progress.step(f"{title}: searching", trials) as tick:
        search = _Search(runner, configs, rules, budget, study)
        starts = [configs[entry] for entry in search.entries(favourites)]
        first = first_working(runner, starts)
        waiting = search.entries([first.config, *starts] if first else starts)
        while search.left and (not search.working or (search.made < trials and budget.left)):
            size = min(BATCH, search.left, trials - search.made) if search.working else 1
            chosen, waiting = waiting[:size], waiting[size:]
            search.run_batch(chosen, len(chosen) or size)
            tick(len(chosen) or size)
    return sorted(search.working, key=rules.goal.seconds)


def discoveries(found: Sequence[Trial], known: Container[Config]) -> list[Trial]:
    """A varied few of what `explore` found, from those that beat every known configuration."""
    better = {t.config: t for t in takewhile(lambda trial: trial.config not in known, found)}
    return [better[config] for config in varied((), list(better), DISCOVERIES)]


@contextmanager
def _study(configs: Sequence[Config], seed: int) -> Iterator["Study"]:
    """A silent study in memory. The store is what lets a search resume."""
    import optuna

    from eegraph_tune.search.sampler import SimilaritySampler

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield optuna.create_study(sampler=SimilaritySampler(configs, seed))
    finally:
        optuna.logging.set_verbosity(verbosity)


class _Search:
    def __init__(
        self,
        runner: TrialRunner,
        configs: Sequence[Config],
        rules: Rules,
        budget: Budget,
        study: "Study",
    ) -> None:
        self._runner, self._configs, self._rules = runner, configs, rules
        self._budget, self._study = budget, study
        self._tried: set[Config] = set()
        self._placement: str | None = None
        self.working: list[Trial] = []

    @property
    def made(self) -> int:
        return len(self._tried)

    @property
    def left(self) -> int:
        return len(self._configs) - self.made

    def entries(self, configs: Iterable[Config]) -> list[int]:
        index = {config: entry for entry, config in enumerate(self._configs)}
        return [index[config] for config in dict.fromkeys(configs) if config in index]

    def run_batch(self, chosen: Sequence[int], size: int) -> None:
        """Try the `chosen` entries, or else `size` of the sampler's."""
        from optuna.trial import TrialState

        from eegraph_tune.search.sampler import PARAMETER

        for entry in chosen:
            self._study.enqueue_trial({PARAMETER: entry})
        asked = {}
        for _ in range(size):
            trial = self._study.ask()
            asked[self._configs[trial.suggest_int(PARAMETER, 0, len(self._configs) - 1)]] = trial
        self._time(asked)
        costs = {trial.config: self._rules.goal.seconds(trial) for trial in self.working}
        for config, trial in asked.items():
            state = TrialState.COMPLETE if config in costs else TrialState.PRUNED
            self._study.tell(trial, costs.get(config), state)

    def _time(self, configs: Iterable[Config]) -> None:
        runner, rules = self._runner, self._rules
        usual = allowance(self.working, rules.goal, runner.has_sensor, self._budget)
        placed = {config: runner.placement(config) for config in configs}
        for config in sorted(placed, key=lambda c: (placed[c] != self._placement, placed[c])):
            if self.working and not self._budget.left:
                break
            runner.time(config, usual)
            self._tried.add(config)
            self._placement = placed[config]
        self.working = [t for t in runner.trials() if t.status == "ok" and t.config in self._tried]
