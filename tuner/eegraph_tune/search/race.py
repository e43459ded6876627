"""Validation: a contest on the full graph, and how far off the prediction was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from eegraph_tune.measure.trial_runner import TrialRunner
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules, select_best
from eegraph_tune.search.explore import explore
from eegraph_tune.search.goal import Goal, rank, within_factor
from eegraph_tune.search.similarity import leaders, varied
from eegraph_tune.space.config import Config

SHORTLIST = 16

_CERTAIN = 3
_LEADING = {"memory": 3, "method": 2, "direction": 3, "balance": 4}
"""How many values of each axis send their best."""
_MODE_REACH = 3.0
_SEARCH_SHARE = 0.7


@dataclass(frozen=True)
class Validation:
    scope: str
    """`all` if every candidate had its chance; else `top`, and the error may be larger."""
    predicted: str
    best: str
    selection_error: float | None
    """None if the predicted configuration could not be measured on the full graph."""
    selection_error_spread: float | None = None
    """How much of the error noise can explain; None if that is unknown."""
    cut_off: bool = False
    """The predicted configuration was stopped, so the error is only a lower bound."""


def race(
    runner: TrialRunner,
    standard: Sequence[Config],
    predicted: Outcome,
    everyone: bool,
    rules: Rules,
    budget: Budget,
    title: str,
    wide: Sequence[Config] = (),
) -> Outcome:
    """Race a shortlist of the `standard` list, or all of it. What was wrong before stays out.

    If `wide` is given, Optuna first searches it from the shortlist, and what it finds races too.
    Those of which a sample says nothing always race.
    """
    barred = {t.config for t in predicted.trials if t.status in ("wrong", "failed")}
    allowed = [config for config in standard if config not in barred]
    favourite = predicted.ranking.winner.config
    rules = replace(rules, always_measure=(favourite, *rules.always_measure), thorough=everyone)
    unpredicted = [config for config in allowed if not config.predictable]
    field = shortlist([config for config in allowed if config not in unpredicted], predicted, rules)
    if searched := [config for config in wide if config not in barred]:
        explore(runner, searched, field, rules, budget.part(_SEARCH_SHARE), title)
    field += [config for config in unpredicted if config not in field]
    reserves = [config for config in allowed if config not in field]
    outcome = select_best(runner, field + reserves if everyone else field, rules, budget, title)
    if not outcome.ranking.order and not everyone:
        outcome = select_best(runner, reserves, rules, budget, title)
    return outcome


def shortlist(allowed: Sequence[Config], predicted: Outcome, rules: Rules) -> list[Config]:
    """The predicted best and the likeliest ways for the prediction to be wrong, likeliest first."""
    contenders = [trial for trial in predicted.trials if trial.config in allowed]
    by_time = rank(contenders, Goal(queries=rules.goal.queries))
    ranked = list(dict.fromkeys([*predicted.ranking.configs(), *by_time.configs(), *allowed]))
    ranked = [config for config in ranked if config in allowed]
    favourite = predicted.ranking.winner.config
    # Setup in another mode can take longer than the whole race, so that mode must stand a chance.
    modes = {t.config.memory for t in within_factor(by_time, _MODE_REACH)} | {favourite.memory}
    if favourite.memory == "device":
        ranked = [config for config in ranked if config.memory in modes]
    certain = [
        favourite,
        *ranked[:_CERTAIN],
        predicted.resident.winner.config,
        *islice(by_time.configs(), 1),
        *(config for axis, count in _LEADING.items() for config in leaders(ranked, axis, count)),
        *allowed[:_CERTAIN],  # a prediction from a shattered sample may say nothing at all
        *(config for config in rules.always_measure if config in allowed),
    ]
    place = {config: at for at, config in enumerate(dict.fromkeys([favourite, *ranked]))}
    return sorted(varied(certain, ranked, SHORTLIST), key=lambda c: place.get(c, len(place)))


def judge(favourite: Config, measured: Outcome, everyone: bool) -> Validation:
    """Compare the predicted configuration with the cheapest one measured on the full graph."""
    ranking, goal = measured.ranking, measured.ranking.goal
    scope = "all" if everyone and measured.complete else "top"
    names = favourite.name, ranking.winner.config.name
    trial = next((trial for trial in measured.trials if trial.config == favourite), None)
    if trial and trial.query and (trial.metered or goal.objective == "time"):
        best = min((trial, *ranking.order), key=goal.cost)
        error = goal.cost(trial) / goal.cost(best) - 1
        if trial.status == "ok":
            spread = 0.0 if best is trial else goal.ratio_spread(trial, best)
            return Validation(scope, *names, error, spread)
        if trial.status == "cut-off" and error > 0:
            return Validation("top", *names, error, cut_off=True)
    return Validation(scope, *names, None)
