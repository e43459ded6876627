"""Writes up what a race on live queries has learnt, as a profile like any other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.traits import examine
from eegraph_tune.measure.records import Phase, Spent, Trial
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.entrants import Entrant
from eegraph_tune.running.live_race import LiveRace
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.search.contest import Outcome, Rules
from eegraph_tune.search.goal import Goal, Ranking, rank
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
    race, plan, forecast = resident.busiest_race()
    graph, options, problem = resident.graph, resident.options, race.problem
    workload, spent = _workload(race), Spent(race.spent_seconds, None)
    goal = Goal(queries=resident.queries * workload.parts)
    trials = [_trial(race, entrant) for entrant in race.entrants]
    ranking = _led_by(trials[race.entrants.index(race.leader)], trials, goal)
    outcome = Outcome(tuple(trials), ranking, ranking, race.over)
    trusted = race.trusted.config
    needs = plan.needs | {trusted: resident.engine.needs(problem, trusted)}
    findings = Findings(
        *(problem.algorithm.name, needs, Rules(goal), "measured", outcome, [], forecast, None),
        untuned=trusted,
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
        live={"queries": race.queries, "settled": race.settled},
    )
    conditions = Conditions.of_engine(resident.engine, options.engine, fingerprint(graph))
    remarks = [_ON_ENERGY]
    remarks += [
        f"{t.config.name} gave a wrong answer: {t.reason}" for t in trials if t.status == "wrong"
    ]
    remarks += ["the race is not over, so more queries may change the choice"] * (not race.over)
    return profile_of(replace(conditions, spent=spent), run, remarks)


def _workload(race: LiveRace) -> Workload:
    """A plain query's source is the one whose time was most like the mean."""
    if race.whole_ends is None or race.problem.ends is None:
        times = race.sources or {race.problem.graph.max_degree_vertex: 0.0}
        typical = min(times, key=lambda source: abs(times[source] - race.usual_seconds))
        return Workload([typical], np.array([typical]), None, False, 1, [])
    sources = race.whole_ends.sources
    parts = round(len(sources) / len(race.problem.ends.sources))
    return Workload([int(sources[0])], sources, race.whole_ends.targets, True, parts, [])


def _trial(race: LiveRace, entrant: Entrant) -> Trial:
    """Its query is its share of the trusted configuration's time. Setup was timed once, cold."""
    assert race.rehearsal
    scale = race.rehearsal.seconds if race.problem.ends else race.usual_seconds
    placement = next(one for one in race.entrants if one.placement == entrant.placement)
    phases = (
        Phase(entrant.setup_seconds, None, 1),
        Phase(entrant.relative * scale, None, entrant.repeats),
        Phase(race.rehearsal.download_seconds, None, 1),
    )
    return Trial(entrant.config, entrant.status, entrant.reason, placement.config.name, *phases)


def _led_by(leader: Trial, trials: Sequence[Trial], goal: Goal) -> Ranking:
    """One that only seems quicker has not beaten the leader."""
    others = [trial for trial in rank(trials, goal).order if trial is not leader]
    return Ranking(goal, (leader, *others), ())
