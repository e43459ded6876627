"""Races the prior's favourites on a sample, and forecasts the full graph from both."""

import math
from dataclasses import replace
from itertools import islice

from eegraph_tune.choose.budget import Budget
from eegraph_tune.choose.forecast import Forecast, Forecaster, Sample
from eegraph_tune.choose.goal import Goal, Ranking
from eegraph_tune.choose.race import METERED, Race, Rules
from eegraph_tune.choose.validation import shortlist
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.trials import Trials, until

FRACTION = 0.05
FRACTION_WHEN_TOO_LARGE = 0.01

_SAMPLED, _SAMPLED_WHEN_DECIDING = 15, 35
_REACH = 2.0
"""A sample on the whole device skips candidates that are predicted this far behind the best."""
_CLOSE = 1.15
"""The runner-up is metered if it is predicted within this factor of the choice, and queries take
most of the time. Otherwise its power would seldom change the ranking."""
_TIMING_SHARE = 0.6


def survey(
    trials: Trials,
    forecaster: Forecaster,
    traits: Traits,
    device_share: float,
    rules: Rules,
    budget: Budget,
    title: str = "",
) -> Forecast:
    """`traits` and `device_share` are the sample's.

    However small the budget, a winner that works is looked for.
    """
    metering = trials.has_sensor and (rules.exhaustive or rules.goal.objective != "time")
    # Only the query is learnt from a sample, so its cut-offs ignore the workload.
    by_query = replace(rules, goal=Goal().on_resident())
    race = Race(trials, by_query, budget.part(_TIMING_SHARE if metering else 1), title)
    checked: set[Candidate] = set()

    def forecast(with_energy: bool = False) -> Forecast:
        tried = {trial.config: trial for trial in race.tried()}
        for late in (one for one in checked if tried[one].status == "cut-off"):
            tried[late] = replace(tried[late], status="failed")
        idle = trials.idle_watts() if with_energy and device_share < 1 else None
        return forecaster.forecast(rules, Sample(traits, device_share, tried, idle), with_energy)

    def verified(with_energy: bool = False) -> Forecast:
        """A winner must finish on the sample, however slow it is there, and pass the deep check."""
        while not checked.issuperset((made := forecast(with_energy)).outcome.winners):
            race.follow(race.first_look(made.outcome.winners))
            for winner in made.outcome.winners:
                trials.time(winner, until(math.inf))
                trials.check(winner)
                checked.add(winner)
        return made

    field = [*_favourites(forecast(), rules, device_share), *rules.references]
    race.follow(race.first_look(field), len(field))
    made = verified()
    if metering and made.outcome.ranking.order:
        metered = _to_meter(made, rules)
        race.follow(race.meter(metered, budget), len(metered))
        made = verified(trials.has_sensor)
    return replace(made, outcome=replace(made.outcome, complete=race.outcome().complete))


def _favourites(expected: Forecast, rules: Rules, device_share: float) -> list[Candidate]:
    """The prior's best, and all that it has not seen."""
    outcome, decides = expected.outcome, any(doubt.sample_decides for doubt in expected.doubts)
    size = _SAMPLED_WHEN_DECIDING if decides else _SAMPLED
    unseen = [one for one in outcome.ranking.configs() if not expected.knows(one)]
    best = shortlist(outcome, len(outcome.trials) if rules.exhaustive else size)
    best += islice(outcome.resident.configs(), size // 5)
    if device_share == 1 and not (decides or rules.exhaustive):
        near = {*_within(outcome.ranking, _REACH), *_within(outcome.resident, _REACH)}
        best = [one for one in best if one in near]
    return [*best, *unseen]


def _within(ranking: Ranking, factor: float) -> list[Candidate]:
    """The candidates that take at most `factor` times as long as the winner, best first."""
    seconds = ranking.goal.seconds
    return [t.config for t in ranking.order if seconds(t) <= factor * seconds(ranking.winner)]


def _to_meter(made: Forecast, rules: Rules) -> list[Candidate]:
    """With no prior for power, any quick candidate's own window may decide."""
    ranking, goal = made.outcome.ranking, made.outcome.ranking.goal
    is_mostly_queries = 2 * goal.seconds(ranking.winner, ["query"]) > goal.seconds(ranking.winner)
    reach, most = (_CLOSE, 1 + is_mostly_queries) if made.prior.watts else (math.inf, METERED)
    close = _within(ranking, reach)[:most]
    everyone = ranking.configs() if rules.exhaustive else ()
    return list(dict.fromkeys([*close, *rules.references, *everyone]))
