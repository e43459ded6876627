"""The trade between time and energy."""

import math
from collections.abc import Iterable

from eegraph_tune.measure.records import Trial
from eegraph_tune.search.goal import Goal


def front(trials: Iterable[Trial], goal: Goal) -> list[Trial]:
    """The working, metered trials that no other beats on both the workload's time and its energy.

    The quickest comes first and the thriftiest last. Of two that are equal, the earlier stays.
    One that moves work to the CPU is left out, since its energy is only part of what it takes.
    """
    metered = [t for t in trials if t.status == "ok" and t.metered and not t.shares_work]
    kept, least = [], math.inf
    for trial in sorted(metered, key=lambda trial: (goal.seconds(trial), goal.joules(trial))):
        if goal.joules(trial) < least:
            kept.append(trial)
            least = goal.joules(trial)
    return kept
