"""Validation: a contest on the full graph, and how far off the prediction was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from eegraph_tune.measure.bench import Bench
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules, hold
from eegraph_tune.search.goal import rank
from eegraph_tune.search.variety import varied
from eegraph_tune.space.config import Config

SHORTLIST = 14
_FROM_EACH = 4


@dataclass(frozen=True)
class Validation:
    scope: str
    """`all` if every candidate had its chance, so that the error is exact; else `top`."""
    predicted: str
    best: str
    selection_error: float | None
    """None if the predicted configuration could not be measured on the full graph."""


def race(
    bench: Bench,
    standard: Sequence[Config],
    predicted: Outcome,
    everyone: bool,
    rules: Rules,
    budget: Budget,
    title: str,
) -> Outcome:
    """Race a shortlist of the `standard` list, or all of it. What was wrong before stays out."""
    barred = {t.config for t in predicted.trials if t.status in ("wrong", "failed")}
    allowed = [config for config in standard if config not in barred]
    favourite = predicted.ranking.winner.config
    rules = replace(rules, protected=(favourite, *rules.protected), thorough=everyone)
    # A shattered sample says little, so the standard list's own favourites always run.
    certain = [
        favourite,
        *allowed[:_FROM_EACH],
        *islice(predicted.ranking.configs(), _FROM_EACH),
        predicted.resident.winner.config,
        *(config for config in rules.protected if config in allowed),
    ]
    contenders = (trial for trial in predicted.trials if trial.config in allowed)
    by_time = rank(contenders, rules.goal.for_time()).configs()
    field = varied(certain, list(dict.fromkeys([*by_time, *allowed])), SHORTLIST)
    reserves = [config for config in allowed if config not in field]
    outcome = hold(bench, field + reserves if everyone else field, rules, budget, title)
    if not outcome.ranking.order and not everyone:
        outcome = hold(bench, reserves, rules, budget, title)
    return outcome


def judge(favourite: Config, measured: Outcome, everyone: bool) -> Validation:
    """Compare the predicted configuration with the cheapest one measured on the full graph."""
    ranking, error = measured.ranking, None
    trial = next((trial for trial in measured.trials if trial.config == favourite), None)
    if trial and trial.status == "ok" and (trial.metered or ranking.goal.objective == "time"):
        error = ranking.goal.cost(trial) / min(map(ranking.goal.cost, (trial, *ranking.order))) - 1
    scope = "all" if everyone and measured.complete else "top"
    return Validation(scope, favourite.name, ranking.winner.config.name, error)
