"""Measures on the sample what a prediction needs, and what its favourites need to be trusted."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.trial_runner import Allowance, TrialRunner, until
from eegraph_tune.model.cases import ModelInput
from eegraph_tune.model.forecast import Forecast, forecast
from eegraph_tune.model.model import Model
from eegraph_tune.search.budget import Budget, allowance, first_working, reference_allowance, within
from eegraph_tune.search.contest import METERED, Rules
from eegraph_tune.search.goal import Goal
from eegraph_tune.search.similarity import varied
from eegraph_tune.space.config import Config
from eegraph_tune.support import progress

_FINALISTS = 2
_METERED_PLACEMENTS = 2
_TIMING_SHARE = 0.6
_RESIDENT = Goal().on_resident()


def survey(
    runner: TrialRunner, model: Model, inputs: ModelInput, rules: Rules, budget: Budget, title: str
) -> Forecast:
    """Time every candidate, predict, verify the winners, and meter if energy counts.

    However small the budget, a winner that works is looked for.
    """
    metering = runner.has_sensor and (rules.exhaustive or rules.goal.objective != "time")
    likeliest = forecast(model, inputs, rules, False).outcome.ranking.configs()
    configs = list(dict.fromkeys([*likeliest, *inputs.needs]))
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
        complete &= _meter(runner, made, rules, budget, title)
        made = verified()
    return replace(made, outcome=replace(made.outcome, complete=complete))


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
