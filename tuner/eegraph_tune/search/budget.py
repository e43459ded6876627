"""Limits on the time spent measuring: in all, and on a query that is losing."""

import math
from collections.abc import Sequence
from itertools import product
from time import monotonic

from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.trial_runner import Allowance, TrialRunner
from eegraph_tune.search.goal import Goal
from eegraph_tune.space.config import Config


class Budget:
    """Runs from the moment it is made. With no seconds given it never ends."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - monotonic())

    def part(self, share: float) -> "Budget":
        """A share of what is left. What the part does not use stays with the whole."""
        return Budget(self.left * share)


MARGIN = 2.5
"""A query is cut off at this multiple of the time with which it could still win."""
ENERGY_MARGIN = 5.0
"""The same where energy counts: a slower kernel may draw a third of the power."""
LEAST_DEADLINE_SECONDS = 0.002
REFERENCE_FACTOR = 10.0
"""One that others are compared with gets this multiple of the usual deadline."""
NEGLIGIBLE_SECONDS = 1.0
"""A query this long is always waited for if its figure is needed."""

_OPENING_SETUPS = 4.0
"""With no rival to go by, this multiple of the setup's time stands for the size of the graph."""
_OPENING_GROWTH = (1, 4, 16, 64, 256, math.inf)


def allowance(rivals: Sequence[Trial], goal: Goal, has_sensor: bool, budget: Budget) -> Allowance:
    """A multiple of the slowest query that wins the workload, or wins on a resident graph.

    With no working rival there is no limit, not even the budget.
    """
    if not rivals:
        return lambda _: math.inf
    margin = ENERGY_MARGIN if goal.objective != "time" and has_sensor else MARGIN
    to_beat = goal.seconds(min(rivals, key=goal.seconds), ["setup", "query"])
    quickest = min(goal.seconds(trial, ["query"]) for trial in rivals)
    return lambda setup: within(budget, max(to_beat - setup, quickest) / goal.queries * margin)


def reference_allowance(usual: Allowance, budget: Budget) -> Allowance:
    """For the baseline and the predicted winner. Past it, a bound says enough of them."""
    return lambda setup: within(budget, max(REFERENCE_FACTOR * usual(setup), NEGLIGIBLE_SECONDS))


def first_working(runner: TrialRunner, configs: Sequence[Config]) -> Trial | None:
    """Time configurations until one works, whatever the budget, so that there is a rival.

    The deadline grows with each pass over them: the first may be quadratic where the next is not.
    Those that build a schedule are a last resort, since they may be barred from winning.
    """
    for builds, growth in product((False, True), _OPENING_GROWTH):
        for config in (config for config in configs if config.builds_schedule == builds):
            runner.time(config, _opening_allowance(growth))
            for trial in runner.trials():
                if trial.config == config and trial.status == "ok":
                    return trial
    return None


def _opening_allowance(growth: float) -> Allowance:
    return lambda setup: growth * max(NEGLIGIBLE_SECONDS, _OPENING_SETUPS * setup)


def within(budget: Budget, seconds: float = math.inf) -> float:
    """A deadline that the budget can afford, but long enough to mean something."""
    return max(min(seconds, budget.left), LEAST_DEADLINE_SECONDS)
