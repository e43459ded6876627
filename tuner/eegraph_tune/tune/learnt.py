"""Writes up what a race on live queries has learnt, as a profile like any other."""

from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.choose.goal import Goal, rank
from eegraph_tune.choose.race import Outcome, Rules
from eegraph_tune.errors import InputError
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.traits import examine
from eegraph_tune.measure.records import Spent
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.live_race import LiveRace
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.scope import Workload
from eegraph_tune.tune.write_up import FinishedRun, unwatched

_ON_ENERGY = (
    "live queries are ranked by time alone, since an energy sensor is too slow for one query; "
    "`recommend --objective energy` meters"
)


def learnt(resident: ResidentGraph, name: str, reading: tuple[tuple[str, Any], ...]) -> Profile:
    """The profile of the commonest kind of query. `name` and `reading` are the graph's."""
    live, plan, forecast = resident.busiest_race()
    if live.race is None and not live.problem.ends:
        live.step()
    trials = tuple(live.tried)
    if not (leader := [t for t in trials if (t.config, t.status) == (live.leader, "ok")]):
        raise InputError("nothing has been learnt, since no query has been timed")
    graph, options, engine = resident.graph, resident.options, resident.engine
    problem, workload, spent = live.problem, _workload(live), Spent(live.spent_seconds, None)
    goal = Goal(queries=resident.queries * workload.parts)
    others = [trial for trial in rank(trials, goal).order if trial.config != live.leader]
    ranking = replace(rank(leader, goal), order=(*leader, *others))
    needs = dict([*plan.needs.items(), (live.trusted, engine.needs(problem, live.trusted))])
    outcome, queries = Outcome(trials, ranking, ranking, live.over), resident.queries
    raced = problem.algorithm.name, needs, Rules(goal), "measured", outcome, forecast
    findings = Findings(*raced, untuned=live.trusted, queries=queries, spent=spent)
    request = Request(options.engine, Goal(queries=queries), memory_modes=options.modes)
    request = replace(request, reading=reading, parameters=problem.parameters)
    wrong = (trial for trial in trials if trial.status == "wrong")
    remarks = [_ON_ENERGY, *(f"{t.config.name} gave a wrong answer: {t.reason}" for t in wrong)]
    remarks += ["the race is not over, so more queries may change the choice"] * (not live.over)
    run = FinishedRun(
        *(graph, name, fingerprint(graph), request, workload),
        *([problem], [findings], spent, remarks),
        traits=examine(graph, workload.sources, quickly=True),
        live={"queries": live.queries, "settled": live.settled},
    )
    return unwatched(run, engine)


def _workload(live: LiveRace) -> Workload:
    if live.whole_ends is None or live.problem.ends is None:
        return Workload(live.sources, np.array(live.sources[:1]), None, False, 1)
    sources = live.whole_ends.sources
    parts = round(len(sources) / len(live.problem.ends.sources))
    return Workload([int(sources[0])], sources, live.whole_ends.targets, True, parts)
