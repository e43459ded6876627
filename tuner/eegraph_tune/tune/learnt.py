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
from eegraph_tune.tune.samples import Samples
from eegraph_tune.tune.scope import Problems
from eegraph_tune.tune.workload import Workload
from eegraph_tune.tune.write_up import Conditions, FinishedRun, profile_of

_ON_ENERGY = (
    "live queries are ranked by time alone, since an energy sensor is too slow for one query; "
    "`recommend --objective energy` meters"
)


def learnt(resident: ResidentGraph, name: str, reading: tuple[tuple[str, Any], ...]) -> Profile:
    """Of the kind of query that was asked most. `name` and `reading` are the graph's."""
    live, plan, forecast = resident.busiest_race()
    if live.race is None and not live.problem.ends:
        live.step()
    trials = tuple(live.tried)
    if not (leader := [t for t in trials if (t.config, t.status) == (live.leader, "ok")]):
        raise InputError("nothing has been learnt, since no query has been timed")
    graph, options, problem = resident.graph, resident.options, live.problem
    workload, spent = _workload(live), Spent(live.spent_seconds, None)
    goal = Goal(queries=resident.queries * workload.parts)
    others = [trial for trial in rank(trials, goal).order if trial.config != live.leader]
    ranking = replace(rank(leader, goal), order=(*leader, *others))
    needs = dict(
        [*plan.needs.items(), (live.trusted, resident.engine.needs(problem, live.trusted))]
    )
    outcome = Outcome(trials, ranking, ranking, live.over)
    findings = Findings(
        *(problem.algorithm.name, needs, Rules(goal), "measured", outcome, [], forecast, None),
        untuned=live.trusted,
        queries=resident.queries,
        spent=spent,
    )
    request = Request(
        options.engine,
        Goal(queries=resident.queries),
        memory_modes=options.modes,
        reading=reading,
        parameters=problem.parameters,
    )
    run = FinishedRun(
        *(graph, name, workload, request, Problems([problem], {}), Samples([], 1.0, 0.0)),
        findings=[findings],
        traits=examine(graph, workload.sources, quickly=True),
        live={"queries": live.queries, "settled": live.settled},
    )
    conditions = Conditions.of_engine(resident.engine, options.engine, fingerprint(graph))
    remarks = [_ON_ENERGY]
    remarks += [
        f"{t.config.name} gave a wrong answer: {t.reason}" for t in trials if t.status == "wrong"
    ]
    remarks += ["the race is not over, so more queries may change the choice"] * (not live.over)
    return profile_of(replace(conditions, spent=spent), run, remarks)


def _workload(live: LiveRace) -> Workload:
    if live.whole_ends is None or live.problem.ends is None:
        return Workload(live.sources, np.array(live.sources[:1]), None, False, 1, [])
    sources = live.whole_ends.sources
    parts = round(len(sources) / len(live.problem.ends.sources))
    return Workload([int(sources[0])], sources, live.whole_ends.targets, True, parts, [])
