"""Measures what asking sources together would save someone who asks them one after another."""

from dataclasses import dataclass, replace

from eegraph_tune import space
from eegraph_tune.algorithms.base import Ends
from eegraph_tune.engines.planning import Plan
from eegraph_tune.graph.sources import draw_sources
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.live import ON_SAMPLE, LiveTrialRunner, TrialGraph
from eegraph_tune.measure.trial_runner import until
from eegraph_tune.search.contest import Outcome
from eegraph_tune.search.goal import Goal

FEWEST_QUERIES = 64
_MOST_SOURCES = {"cuda": 256, "cpu": 64}


@dataclass(frozen=True)
class Saving:
    """Its fields are keys of the profile."""

    config: str | None
    """None if asking together is no quicker."""
    sources: int
    on: str
    speed_up: float
    """Of the queries with their downloads."""


def saving(
    session: DeviceSession, plan: Plan, outcome: Outcome, runner: LiveTrialRunner, seed: int
) -> Saving | None:
    """By the likeliest configuration, on the graph on which `runner` has measured the winner."""
    goal, backend, problem = outcome.ranking.goal, session.device.backend, runner.case.problem
    winner = runner.trial(outcome.ranking.winner.config)
    if goal.queries < FEWEST_QUERIES or problem.ends or not problem.algorithm.takes_source:
        return None
    if not (winner and winner.status == "ok"):
        return None
    count = min(goal.queries, _MOST_SOURCES[backend])
    ends = Ends.of(draw_sources(problem.graph, count, seed))
    whole, many = replace(plan.problem, ends=ends), replace(problem, ends=ends)
    configs = [one for one in space.candidates(backend, whole, plan.modes) if one.together]
    fitting = zip(configs, session.needs(whole, configs), strict=True)
    if (config := next((one for one, needs in fitting if not needs.shortfall), None)) is None:
        return None
    case = TrialGraph(many, (), stands_in=False)
    rival = LiveTrialRunner(session, case, case, {config: 1.0}, replace(ON_SAMPLE, verified=False))
    apart = Goal(queries=count, resident=True).seconds(winner)
    rival.time(config, until(apart))
    trial, on = rival.trial(config), "sample" if runner.case.stands_in else "full"
    if trial is None or trial.status not in ("ok", "cut-off"):
        return None
    speed_up = apart / Goal(resident=True).seconds(trial) if trial.status == "ok" else 1.0
    return Saving(config.name if speed_up > 1 else None, count, on, max(1.0, speed_up))
