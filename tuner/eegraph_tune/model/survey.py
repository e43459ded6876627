"""Measures on the sample what a prediction needs, and what its favourites need to be trusted."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from eegraph_tune.measure.records import PHASES, Trial
from eegraph_tune.measure.trial_runner import Allowance, TrialRunner, until
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.forecast import Forecast, forecast
from eegraph_tune.model.model import Model
from eegraph_tune.search.budget import Budget, allowance, first_working, reference_allowance, within
from eegraph_tune.search.contest import METERED, Rules
from eegraph_tune.search.goal import Goal, Ranking
from eegraph_tune.search.similarity import varied
from eegraph_tune.space.config import Config
from eegraph_tune.support import progress

_REACH, _REACH_WHEN_LEANING = 2.0, 4.0
"""The factor by which a sample is taken to be able to lower one query's predicted time."""
_FINALISTS = 2
_METERED_PLACEMENTS = 2
_TIMING_SHARE = 0.6
_RESIDENT = Goal().on_resident()


def survey(
    runner: TrialRunner, model: Model, inputs: ModelInput, rules: Rules, budget: Budget, title: str
) -> Forecast:
    """Time the candidates, predict, verify the winners, and meter if energy counts.

    Unless the rules are thorough, it leaves out what could not change the choice. However small the
    budget, a winner that works is looked for.
    """
    metering = runner.has_sensor and (rules.exhaustive or rules.goal.objective != "time")
    # With no model of power, any candidate's own window may decide.
    brief = not (rules.exhaustive or rules.thorough or (metering and not model.watts))
    blind = forecast(model, inputs, rules, brief and metering)
    configs = list(dict.fromkeys([*blind.outcome.ranking.configs(), *inputs.needs]))
    configs = [config for config in configs if config.predictable]
    if brief:
        inputs = replace(inputs, skipped=_out_of_reach(blind) - {*rules.always_measure})
        configs = [config for config in configs if config not in inputs.skipped]
    complete = _time_all(
        runner, configs, rules, budget.part(_TIMING_SHARE if metering else 1), title
    )
    checked: set[Config] = set()

    def verified() -> Forecast:
        """A winner must finish on the sample, however slow it is there, and pass the deep check."""
        while True:
            sample = {trial.config: trial for trial in runner.trials()}
            for config in (config for config in checked if sample[config].status == "cut-off"):
                sample[config] = replace(sample[config], status="failed")
            with_energy = metering and runner.has_sensor
            made = forecast(model, replace(inputs, sample=sample), rules, with_energy)
            rankings = made.outcome.ranking, made.outcome.resident
            winners = dict.fromkeys(one.winner.config for one in rankings if one.order)
            if checked >= winners.keys():
                return made
            for config in winners:
                runner.time(config, until(math.inf))
                runner.check(config)
                checked.add(config)

    made = verified()
    if metering and made.outcome.ranking.order:
        complete &= (_meter_choice if brief else _meter)(runner, made, rules, budget, title)
        made = verified()
    return replace(made, outcome=replace(made.outcome, complete=complete))


def _out_of_reach(blind: Forecast) -> frozenset[Config]:
    """Those that would lose even if the sample showed their query to be much quicker.

    A sample moves only the prediction of the query, so setup is taken as it is.
    """
    reach = _REACH_WHEN_LEANING if any(doubt.lean for doubt in blind.doubts) else _REACH

    def loses(trial: Trial, ranking: Ranking) -> bool:
        query = trial.query and replace(trial.query, seconds=trial.query.seconds / reach)
        goal, hoped = ranking.goal, replace(trial, query=query)
        sets_limit = goal.max_slowdown is not None and all(
            goal.seconds(hoped) <= goal.seconds(other) for other in ranking.order
        )
        return goal.cost(hoped) > goal.cost(ranking.winner) and not sets_limit

    outcome = blind.outcome
    rankings = [ranking for ranking in (outcome.ranking, outcome.resident) if ranking.order]
    return frozenset(
        trial.config
        for trial in outcome.trials
        if rankings and all(loses(trial, ranking) for ranking in rankings)
    )


def _time_all(
    runner: TrialRunner, configs: Sequence[Config], rules: Rules, budget: Budget, title: str
) -> bool:
    """False if the budget ended first. Cut-offs ignore the goal, as the corpus's did."""
    placements = list(dict.fromkeys(map(runner.placement, configs)))
    ordered = sorted(configs, key=lambda config: placements.index(runner.placement(config)))
    with progress.step(f"{title}: timing", len(ordered)) as advance:
        quickest = first_working(runner, [c for c in ordered if c not in rules.reference_only])
        if quickest is None:
            return True
        ordered.remove(quickest.config)
        advance(1)
        for config in ordered:
            if not budget.left:
                return False
            runner.time(config, rules.allowance(config, _usual([quickest], budget), budget))
            own = [t for t in runner.trials() if t.config == config and t.status == "ok"]
            if config not in rules.reference_only:
                quickest = min([quickest, *own], key=_RESIDENT.seconds)
            advance(1)
    return True


def _usual(rivals: Sequence[Trial], budget: Budget) -> Allowance:
    return until(allowance(rivals, _RESIDENT, False, budget)(0.0))


def _meter_choice(
    runner: TrialRunner, made: Forecast, rules: Rules, budget: Budget, title: str
) -> bool:
    """The model gives the power. These windows check its scale, and show the sample's energy."""
    others = (config for config in rules.always_measure if config in made.inputs.needs)
    field = dict.fromkeys([made.outcome.ranking.winner.config, *others])
    with progress.step(f"{title}: metering", len(field)) as advance:
        for config in field:
            if not budget.left:
                return False
            for phase in PHASES:
                runner.meter(config, phase, long=False)
            advance(1)
    return True


def _meter(runner: TrialRunner, made: Forecast, rules: Rules, budget: Budget, title: str) -> bool:
    """Long windows for the two likeliest, and short ones for a variety of the next."""
    ranked = list(made.outcome.ranking.configs())
    finalists = ranked[:_FINALISTS]
    certain = [*finalists, made.outcome.resident.winner.config]
    certain += [config for config in rules.always_measure if config in made.inputs.needs]
    field = varied(certain, ranked, METERED)
    placements = list(islice(dict.fromkeys(map(runner.placement, field)), _METERED_PLACEMENTS))
    if rules.exhaustive:
        field = list(dict.fromkeys([*field, *(trial.config for trial in runner.trials())]))
    # A card warmed by one window reads higher in the next, so no one is always last.
    order = field[:1] + random.Random(rules.seed).sample(field[1:], len(field) - 1)
    winner = [trial for trial in runner.trials() if trial.config == ranked[0]]
    patient = reference_allowance(_usual(winner, budget), budget)

    def finish(config: Config) -> None:
        runner.time(config, until(within(budget)) if rules.exhaustive else patient)

    with progress.step(f"{title}: metering", len(order)) as advance:
        for config in finalists:  # first, so that their setup is timed between all the windows
            if budget.left:
                finish(config)
                runner.meter(config, "setup", long=True)
        for config in order:
            if not budget.left:
                return False
            finish(config)
            runner.meter(config, "query", long=config in finalists)
            if rules.exhaustive or runner.placement(config) in placements:
                final = runner.placement(config) in map(runner.placement, finalists)
                runner.meter(config, "setup", long=final)
                runner.meter(config, "download", long=False)
            advance(1)
    return True
