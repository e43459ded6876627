"""The race on the full graph, and how a predicted or an incumbent choice stands in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from eegraph_tune.choose.race import Outcome, Race, Rules
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.measure.trials import Trials

SHORTLIST = 6

_LOSSES, _ESCAPES = 4, 2
"""Of up to five duels, the number that settles an incumbent's standing either way."""


@dataclass(frozen=True)
class Validation:
    """Its fields are keys of a profile's `validation`."""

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


@dataclass(frozen=True)
class Standing:
    """Its fields are keys of a profile's `check`."""

    config: str
    holds: bool
    best: str
    error: float | None = None
    """The incumbent's relative slowdown."""
    error_spread: float | None = None
    cut_off: bool = False
    reason: str | None = None
    """Why it has no figure."""


def shortlist(predicted: Outcome, size: int = SHORTLIST) -> list[Candidate]:
    """The predicted best for the workload, and the best on a resident graph."""
    return list(dict.fromkeys([*islice(predicted.ranking.configs(), size), *predicted.winners]))


def validate(race: Race, field: Sequence[Candidate], reserves: Sequence[Candidate]) -> Outcome:
    """Race `field`. The `reserves` join under thorough rules, or if nothing else works."""
    outcome = race.run([*field, *reserves] if race.rules.thorough else field)
    return outcome if outcome.ranking.order else race.run(reserves)


def judge(favourite: Candidate, measured: Outcome, everyone: bool) -> Validation:
    """Compare the predicted candidate with the cheapest one measured on the full graph."""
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


def standing(
    incumbent: Candidate,
    raced: Outcome,
    limit: float,
    anew: Callable[[], Trials],
    rules: Rules,
    title: str,
) -> Standing:
    """The winner of many has luck on its side, and a machine's speed drifts. So an incumbent that
    lost the race by over `limit` meets the winner again, each time in new trials."""

    def lost(found: Validation) -> bool:
        error, spread = found.selection_error, found.selection_error_spread or 0
        return error is None or error - spread > limit

    rival, outcomes, losses, escapes = raced.ranking.winner.config, [raced], 0, 0
    holds = not lost(judge(incumbent, raced, False))
    if not holds and _fault(incumbent, raced) is None:
        outcomes, pair = [], (incumbent, rival)
        while losses < _LOSSES and escapes < _ESCAPES:
            pair = pair[1], pair[0]
            paired = replace(rules, references=pair, outsiders=(), seed=len(outcomes))
            outcomes.append(_duel(Race(anew(), paired, title=title)))
            beaten = not outcomes[-1].ranking.order or lost(judge(incumbent, outcomes[-1], False))
            losses, escapes = losses + beaten, escapes + (not beaten)
        holds = escapes == _ESCAPES
    judged = [judge(incumbent, one, False) for one in outcomes if one.ranking.order]
    figures = [one for one in judged if one.selection_error is not None and lost(one) != holds]
    if not figures:
        reason = _fault(incumbent, outcomes[-1]) or "it could not be measured"
        return Standing(incumbent.name, False, rival.name, reason=reason)
    middle = sorted(figures, key=lambda one: one.selection_error or 0)[len(figures) // 2]
    error = middle.selection_error, middle.selection_error_spread, middle.cut_off
    return Standing(incumbent.name, holds, middle.best, *error)


def _duel(race: Race) -> Outcome:
    """A race times only those near the lead at length. Here the loser gets the same care."""
    race.run(race.rules.references)
    for candidate in race.rules.references:
        race.trials.retime(candidate, "query")
    return race.outcome()


def _fault(candidate: Candidate, outcome: Outcome) -> str | None:
    own = (t for t in outcome.trials if t.config == candidate and t.status not in ("ok", "cut-off"))
    return next((f"{trial.status}: {trial.reason}" for trial in own), None)
