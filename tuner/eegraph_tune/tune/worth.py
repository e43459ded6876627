"""What tuning gained over running untuned, and how many queries repay what it spent."""

import math
from dataclasses import dataclass

from eegraph_tune.choose.race import Outcome
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure.records import Spent


@dataclass(frozen=True)
class Worth:
    """Its fields are keys of the profile. What is unknown is None."""

    tuning_seconds: float
    tuning_joules: float | None
    untuned: str | None = None
    gain: float | None = None
    """The untuned cost over the choice's."""
    is_bound: bool = False
    """The untuned query was cut off, so the gain is in time, and higher than this."""
    saved_seconds: float | None = None
    saved_joules: float | None = None
    repays: bool | None = None
    repaid_after_queries: int | None = None


def worth(spent: Spent, untuned: Candidate | None, outcome: Outcome | None, queries: int) -> Worth:
    """`outcome` is for the full graph. Savings are for each of the user's `queries`."""
    known = Worth(spent.seconds, spent.joules, untuned.name if untuned else None)
    trial = next((t for t in outcome.trials if t.config == untuned), None) if outcome else None
    if outcome is None or not (trial and trial.query and trial.status in ("ok", "cut-off")):
        return known
    goal, chosen, bound = outcome.ranking.goal, outcome.ranking.winner, trial.status == "cut-off"
    seconds, joules = (goal.seconds(trial) - goal.seconds(chosen)) / queries, None
    if trial.metered and chosen.metered:
        joules = (goal.joules(trial) - goal.joules(chosen)) / queries
    by_time = goal.objective == "time" or bound
    if (bound and seconds <= 0) or (joules is None and not by_time):
        return known
    judged = goal.for_time() if by_time else goal
    gain = judged.cost(trial) / judged.cost(chosen)
    ahead = judged.cost(trial) - judged.cost(chosen) > judged.noise(chosen, trial)
    cost, saved = spent.seconds, seconds
    if joules is not None and joules > 0 and not by_time and (spent.joules or seconds <= 0):
        cost, saved = spent.joules or math.nan, joules
    repays, after = ahead and saved > 0, None
    if repays and not math.isnan(cost):
        after = max(1, math.ceil(cost / saved))
    name = known.untuned
    return Worth(spent.seconds, spent.joules, name, gain, bound, seconds, joules, repays, after)
