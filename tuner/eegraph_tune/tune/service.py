"""`recommend --rate`: adds a `service` to each recommendation of a finished profile."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.choose.budget import Budget
from eegraph_tune.engines.backends import CPU
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import CutOff, InputError
from eegraph_tune.graph.sources import draw_sources
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.serving import study
from eegraph_tune.serving.demand import Demand
from eegraph_tune.support import progress
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request

if TYPE_CHECKING:  # what only predicts never imports the sensors
    from eegraph_tune.measure.device_session import DeviceSession

RELEASE_SECONDS = 4.0
"""How long a card stays at its higher idle power after the last process has let go of it."""

_SOURCES = 1024
_SHORTEST_REPLAY_SECONDS, _REPLAY_SECONDS, _TABLE_REPLAYS = 0.2, 1.0, 2
"""The table may take as long as this many replays."""
_CPU_PATIENCE_SECONDS = 0.1, 5.0
_WORTH_RELEASING = 0.05
_START_SECONDS = 1.0
"""Roughly what Python, the imports and a context take, with every kernel cached."""


def measured(
    profile: Profile,
    session: "DeviceSession",
    request: Request,
    tuned: Sequence[tuple[Problem, Findings]],
    named_sources: Sequence[int],
) -> Profile:
    """Tunes in the session's worker, which may be closed afterwards."""
    from eegraph_tune.measure.bench import Bench

    demand, data, released = request.demand, profile.to_dict(), None
    assert demand
    seconds = min(_REPLAY_SECONDS, Budget(request.budget_seconds).left / len(tuned))
    seconds = max(seconds, _SHORTEST_REPLAY_SECONDS)
    for entry, (problem, found) in zip(data["recommendations"], tuned, strict=True):
        work = partial(_tuned, request, found.outcome.ranking.winner.config, named_sources, seconds)
        with progress.step(f"Tuning the service of {problem.algorithm.title}"):
            entry["service"] = session.call(Bench.lend, session.job(problem), work)
    if demand.is_occasional and session.device.on_gpu and session.has_sensor:
        with progress.step("Metering the card with no process"):
            session.worker.close()
            time.sleep(RELEASE_SECONDS)
            power = session.meter.window(0.2)
            released = power.watts if power else None
    profile = Profile(data | {"tuning": vars(session.spent())})
    return with_releases(profile, [found for _, found in tuned], demand, released)


def _tuned(
    request: Request, config: Candidate, named: Sequence[int], seconds: float, problem: Problem
) -> Json:
    from eegraph_tune.serving.costs import costs_of
    from eegraph_tune.serving.traffic import Traffic

    demand, objective, seed = request.demand, request.goal.objective, request.seed
    assert demand
    sources = named or draw_sources(problem.graph, _SOURCES, seed).tolist()
    with Traffic(request.engine, problem, config, sources, request.memory_modes) as traffic:
        costs = costs_of(traffic, demand, _TABLE_REPLAYS * seconds)
        service = study.confirmed(traffic, costs, demand, objective, seed, seconds)
    if request.engine.on_gpu:
        least, most = _CPU_PATIENCE_SECONDS
        patience, on_cpu = min(most, max(least, demand.max_latency)), None
        with (
            suppress(CutOff, InputError),
            Traffic(EngineOptions(CPU), problem, None, sources) as own,
        ):
            on_cpu = costs_of(own, demand, seconds, patience)
        service["cpu"] = study.on_cpu(on_cpu, demand, objective, service)
    return service


def with_releases(
    profile: Profile, findings: Sequence[Findings], demand: Demand | None, watts: float | None
) -> Profile:
    """For a job that runs now and then, add what ending the process between requests would do.

    `watts` is what the card draws with no process.
    """
    if not (demand and demand.is_occasional):
        return profile
    data = profile.to_dict()
    for entry, found in zip(data["recommendations"], findings, strict=True):
        if service := entry.get("service"):
            service["release"] = _release(profile, service, found, demand, watts)
    return Profile(data)


def _release(
    profile: Profile, service: Json, found: Findings, demand: Demand, released_watts: float | None
) -> Json:
    loading, setup = profile["loading"] or {}, found.outcome.ranking.winner.setup
    cold = sum(loading.get(key, 0.0) for key in ("read_seconds", "build_seconds"))
    cold += _START_SECONDS + (setup.seconds if setup else 0.0) + service["p50_seconds"]
    joules, advised = None, None if cold <= demand.max_latency else False
    if released_watts and (resident := service["joules_per_query"]):
        free_seconds = max(0.0, 1 / service["served_rate"] - cold - RELEASE_SECONDS)
        joules = resident - max(0.0, service["idle_watts"] - released_watts) * free_seconds
        advised = advised is None and joules < (1 - _WORTH_RELEASING) * resident
    return {
        "advised": advised,
        "cold_seconds": cold,
        "released_watts": released_watts,
        "joules_per_query": joules,
    }
