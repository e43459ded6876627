"""How long a candidate's query may run before it is known to have lost."""

import math
from collections.abc import Sequence

from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.trial_runner import Allowance
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.goal import Goal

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
