"""Whether a configuration that is in use has really fallen behind the winner of a race."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from eegraph_tune.measure.trial_runner import TrialRunner
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules, select_best
from eegraph_tune.search.goal import rank
from eegraph_tune.search.race import Validation, judge
from eegraph_tune.space.config import Config

_LOSSES, _ESCAPES = 4, 2
"""Of up to five duels, those that settle it either way."""


@dataclass(frozen=True)
class Standing:
    """Its fields are keys of a profile's `check`."""

    config: str
    holds: bool
    best: str
    error: float | None = None
    """Its cost over the best's, less 1."""
    error_spread: float | None = None
    cut_off: bool = False
    reason: str | None = None
    """Why it has no figure."""


def standing(
    config: Config,
    raced: Outcome,
    limit: float,
    anew: Callable[[], TrialRunner],
    rules: Rules,
    title: str,
) -> Standing:
    """The winner of many has luck on its side, and a machine's speed drifts. So one that lost the
    race by over `limit` meets the winner again, each time by a runner that knows nothing."""

    def lost(found: Validation) -> bool:
        error, spread = found.selection_error, found.selection_error_spread or 0
        return error is None or error - spread > limit

    rival, outcomes, losses, escapes = raced.ranking.winner.config, [raced], 0, 0
    holds = not lost(judge(config, raced, False))
    if not holds and _fault(config, raced) is None:
        outcomes, pair = [], (config, rival)
        while losses < _LOSSES and escapes < _ESCAPES:
            pair = pair[1], pair[0]
            paired = replace(rules, always_measure=pair, reference_only=(), seed=len(outcomes))
            outcomes.append(_duel(anew(), paired, title))
            beaten = not outcomes[-1].ranking.order or lost(judge(config, outcomes[-1], False))
            losses, escapes = losses + beaten, escapes + (not beaten)
        holds = escapes == _ESCAPES
    judged = [judge(config, one, False) for one in outcomes if one.ranking.order]
    figures = [one for one in judged if one.selection_error is not None and lost(one) != holds]
    if not figures:
        reason = _fault(config, outcomes[-1]) or "it could not be measured"
        return Standing(config.name, False, rival.name, reason=reason)
    middle = sorted(figures, key=lambda one: one.selection_error or 0)[len(figures) // 2]
    error = middle.selection_error, middle.selection_error_spread, middle.cut_off
    return Standing(config.name, holds, middle.best, *error)


def _duel(runner: TrialRunner, rules: Rules, title: str) -> Outcome:
    """A contest times only those near the lead at length. Here the loser gets the same care."""
    outcome = select_best(runner, rules.always_measure, rules, Budget(), title)
    for config in rules.always_measure:
        runner.retime(config, "query")
    trials = runner.trials()
    return replace(outcome, trials=tuple(trials), ranking=rank(trials, rules.goal))


def _fault(config: Config, outcome: Outcome) -> str | None:
    faulty = (t for t in outcome.trials if t.config == config and t.status not in ("ok", "cut-off"))
    return next((f"{trial.status}: {trial.reason}" for trial in faulty), None)
