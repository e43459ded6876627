"""Limits on the time spent measuring: in all, and on a query that is losing."""

import math
from collections.abc import Sequence
from time import monotonic

from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.trial_runner import Allowance
from eegraph_tune.search.goal import Goal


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


def within(budget: Budget, seconds: float = math.inf) -> float:
    """A deadline that the budget can afford, but long enough to mean something."""
    return max(min(seconds, budget.left), LEAST_DEADLINE_SECONDS)
