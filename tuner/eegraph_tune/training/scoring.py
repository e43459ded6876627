"""Replays a recorded case through the code of `recommend`, and scores each way to choose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from eegraph_tune import space
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER
from eegraph_tune.measure.records import PHASES, Trial
from eegraph_tune.measure.trial_runner import until
from eegraph_tune.model.cases import ModelInput, input_of
from eegraph_tune.model.forecast import Forecast, forecast
from eegraph_tune.model.model import Model
from eegraph_tune.model.records import Case, Energy, GraphTimings, Origin
from eegraph_tune.model.replay import ReplayTrialRunner
from eegraph_tune.model.survey import survey
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Rules
from eegraph_tune.search.goal import Goal, Ranking, rank
from eegraph_tune.search.race import race
from eegraph_tune.space.config import Config
from eegraph_tune.training.catalogue import THESIS

GOALS = tuple(Goal(objective, queries) for objective in ("time", "energy") for queries in (1000, 1))


@dataclass(frozen=True)
class Score:
    """A choice's cost over the lowest. If `assumed`, the corpus has no figure for that choice."""

    ratio: float
    assumed: bool


@dataclass(frozen=True)
class CostAccuracy:
    """The predicted cost of the predicted winner, against what was measured."""

    error: float
    covered: bool


@dataclass(frozen=True)
class Marks:
    """One case under one goal."""

    case: Case
    goal: Goal
    candidates: dict[Config, Score]
    choices: dict[str, Score]
    accuracy: CostAccuracy | None
    thesis: tuple[float, float] | None
    """Among the thesis's variants: its sample's selection error, and its lost speed-up."""


def _replayed(
    timings: GraphTimings, configs: list[Config], energy: Energy | None = None
) -> list[Trial]:
    runner = ReplayTrialRunner(timings, energy)
    for config in configs:
        runner.time(config, until(math.inf))
        for phase in PHASES if energy else ():
            runner.meter(config, phase, long=False)
    return runner.trials()


def _scores(truth: list[Trial], timings: GraphTimings, goal: Goal) -> dict[Config, Score]:
    """The lowest cost is always a measured one. A query that has no window of its own is charged
    the highest power metered in its case, so a choice gains nothing by being unmetered."""
    timed = {config for config, run in timings.by_config.items() if run.status == "ok"}
    exact = {t.config for t in truth if t.config in timed and t.status == "ok"}
    costs = {trial.config: goal.cost(trial) for trial in truth}
    if goal.objective != "time":
        exact &= {trial.config for trial in truth if trial.metered}
        hottest = max(t.query.power.watts for t in truth if t.query and t.query.power)
        for trial in (trial for trial in truth if not trial.metered):
            costs[trial.config] += hottest * goal.seconds(trial, ["query"])
    lowest = min(costs[config] for config in exact)
    return {c: Score(max(1.0, cost / lowest), c not in exact) for c, cost in costs.items()}


def mark(model: Model, origin: Origin, case: Case, energy: Energy | None) -> Iterator[Marks]:
    """Under each goal that the case can be scored for."""
    blind = input_of(case, origin, None)
    configs = list(blind.needs)
    baseline = None if case.together else space.baseline(origin.backend, case.query.definition)
    predictable = [config for config in configs if config.predictable]
    sampled = {name: _replayed(timings, predictable) for name, timings in case.samples.items()}
    metered = energy and energy.queries and energy.setups and energy.download
    for goal in (goal for goal in GOALS if goal.objective == "time" or metered):
        rules = Rules(goal, always_measure=(baseline,) if baseline else ())
        windows = energy if goal.objective != "time" else None
        truth = _replayed(case.full, configs, windows)
        scores = _scores(truth, case.full, goal)
        predicted = forecast(model, blind, rules, bool(windows))
        rankings = {"no sample": predicted.outcome.ranking} if case.samples else {}
        if case.samples:
            predicted, with_samples = _surveyed(model, blind, case, rules, windows)
            rankings |= with_samples
            rankings |= {f"{name} winner": rank(trials, goal) for name, trials in sampled.items()}
        rankings["predicted"] = predicted.outcome.ranking
        choices = {way: scores[ranking.winner.config] for way, ranking in rankings.items()}
        choices["first"] = scores[configs[0]]
        thesis = _thesis(case, origin, sampled.get("thesis", []), scores, goal)
        yield Marks(case, goal, scores, choices, _accuracy(predicted, truth, scores), thesis)


def _surveyed(
    model: Model, blind: ModelInput, case: Case, rules: Rules, windows: Energy | None
) -> tuple[Forecast, dict[str, Ranking]]:
    """The default sampler's forecast, and the rankings with each sampler and after a race."""
    made, configs = {}, list(blind.needs)
    for name, timings in case.samples.items():
        if name == DEFAULT_SAMPLER or rules.goal == GOALS[0]:
            runner = ReplayTrialRunner(timings, has_sensor=bool(windows))
            placements = {
                c: runner.placement(c) if c.predictable else blind.placements[c] for c in configs
            }
            inputs = replace(
                blind, placements=placements, sampler=name, sample_traits=timings.traits
            )
            made[name] = survey(runner, model, inputs, rules, Budget(), "")
            if name == DEFAULT_SAMPLER:
                thorough = replace(rules, thorough=True)
                before_race = survey(runner, model, inputs, thorough, Budget(), "").outcome
    raced = race(
        ReplayTrialRunner(case.full, windows), configs, before_race, False, rules, Budget(), ""
    )
    rankings = {f"{name} model": one.outcome.ranking for name, one in made.items()}
    return made[DEFAULT_SAMPLER], rankings | {"validated": raced.ranking}


def _accuracy(
    made: Forecast, truth: list[Trial], scores: dict[Config, Score]
) -> CostAccuracy | None:
    goal, winner = made.outcome.ranking.goal, made.outcome.ranking.winner
    by_time = goal.objective == "time"
    interval = (made.seconds_interval if by_time else made.joules_interval)(winner, goal)
    if interval is None or scores[winner.config].assumed:
        return None
    measured = next(goal.cost(trial) for trial in truth if trial.config == winner.config)
    return CostAccuracy(
        abs(goal.cost(winner) / measured - 1), interval[0] <= measured <= interval[1]
    )


def _thesis(
    case: Case, origin: Origin, sampled: list[Trial], scores: dict[Config, Score], goal: Goal
) -> tuple[float, float] | None:
    """A speed-up is the baseline's cost over a variant's. All four need a measured figure."""
    if not (sampled and case.query.group == "default"):
        return None
    variants = [space.resolve(origin.backend, case.query.definition, name) for name in THESIS]
    if any(c not in scores or scores[c].assumed for c in variants):
        return None
    chosen = min((trial for trial in sampled if trial.config in variants), key=goal.seconds).config
    baseline, own = scores[variants[0]].ratio, scores[chosen].ratio
    best = min(scores[config].ratio for config in variants)
    return own / best - 1, baseline / best - baseline / own
