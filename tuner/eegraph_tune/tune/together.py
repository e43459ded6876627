"""Measures what asking sources together would save someone who asks them one after another."""

from dataclasses import replace

from eegraph_tune.algorithms.base import Ends
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.race import Outcome
from eegraph_tune.engines import space
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.engines.planning import Plan
from eegraph_tune.graph.sources import draw_sources
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.measured_trials import MeasuredTrials, Pace, TrialGraph
from eegraph_tune.measure.trials import until
from eegraph_tune.tune.findings import FEWEST_QUERIES, MOST_SOURCES, Saving


def saving(
    session: DeviceSession, plan: Plan, outcome: Outcome, trials: MeasuredTrials, seed: int
) -> Saving | None:
    """By the likeliest configuration, on the graph on which `trials` have measured the winner."""
    goal, backend, problem = outcome.ranking.goal, session.device.backend, trials.graph.problem
    winner = trials.trial(outcome.ranking.winner.config)
    if goal.queries < FEWEST_QUERIES or problem.ends or not problem.algorithm.takes_source:
        return None
    if not (winner and winner.status == "ok"):
        return None
    count = min(goal.queries, MOST_SOURCES, BACKENDS[backend].widest_batch)
    ends = Ends.of(draw_sources(problem.graph, count, seed))
    whole, many = replace(plan.problem, ends=ends), replace(problem, ends=ends)
    configs = [one for one in space.candidates(backend, whole, plan.modes) if one.together]
    fitting = zip(configs, session.needs(whole, configs), strict=True)
    if (config := next((one for one, needs in fitting if not needs.shortfall), None)) is None:
        return None
    rival = MeasuredTrials(session, TrialGraph(many, ()), {config: 1.0}, pace=Pace(verified=False))
    apart = Goal(queries=count, resident=True).seconds(winner)
    rival.time(config, until(apart))
    trial, on = rival.trial(config), "sample" if trials.graph.stands_in else "full"
    if trial is None or trial.status not in ("ok", "cut-off"):
        return None
    speed_up = apart / Goal(resident=True).seconds(trial) if trial.status == "ok" else 1.0
    return Saving(config.name if speed_up > 1 else None, count, on, max(1.0, speed_up))
