"""Writes a finished tuning run up as a profile. The keys here are the profile's stored format."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from eegraph_tune import __version__
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import as_stored
from eegraph_tune.choose.prior import Prior
from eegraph_tune.engines.base import DeviceInfo, Engine
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.structure import graph_entry, structure
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.measure.records import Spent
from eegraph_tune.profiles.profile import SCHEMA_VERSION, Json, Profile
from eegraph_tune.tune import notes
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples
from eegraph_tune.tune.scope import Workload

if TYPE_CHECKING:  # what only predicts never imports the sensors
    from eegraph_tune.measure.device_session import DeviceSession

_SENSORS = "energy_sensor", "host_energy_sensor"
_READINGS = *_SENSORS, "power_limit_watts", "clock_mhz", "memory_clock_mhz"


@dataclass(frozen=True)
class FinishedRun:
    graph: Graph
    name: str
    fingerprint: str
    request: Request
    workload: Workload
    problems: Sequence[Problem]
    findings: Sequence[Findings]
    spent: Spent
    notes: Sequence[str]
    samples: Samples = field(default_factory=Samples)
    traits: Traits | None = None
    """The graph's traits, where no sample comes with them."""
    live: Json | None = None


def measured(run: FinishedRun, session: "DeviceSession") -> Profile:
    """The profile of a run whose device a session watched."""
    key, meter, program = session.key, session.meter, run.request.program
    is_metered = any(t.query and t.query.power for one in run.findings for t in one.every_trial())
    sensor = meter.sensor if is_metered or not meter.obstacle else None
    device = {
        "energy_sensor": sensor.name if sensor else None,
        "host_energy_sensor": meter.host_sensor.name if meter.host_sensor else None,
        "power_limit_watts": key.power_limit_watts,
        "clock_mhz": key.clocks and key.clocks.cores,
        "memory_clock_mhz": key.clocks and key.clocks.memory,
        "memory_limit": key.memory_limit,
        "shared": bool(session.interference()),
    }
    kernel_hash = program.digest() if program and run.request.is_program_alone else key.kernel_hash
    idle = session.idle() if is_metered else None
    data = _profile(run, session.device, kernel_hash, idle.watts if idle else None)
    data["device"] |= device
    return Profile(data | {"startup_seconds": session.startup_seconds})


def unwatched(run: FinishedRun, engine: Engine) -> Profile:
    """The profile of a run that read no sensor: an instant one, or a race on live queries."""
    return Profile(_profile(run, engine.info(), engine.kernel_hash(), None))


def _profile(run: FinishedRun, device: DeviceInfo, kernels: str, idle_watts: float | None) -> Json:
    graph, request, findings, goal = run.graph, run.request, run.findings, run.request.goal
    traits = run.samples.traits[0] if run.samples.traits else run.traits
    traits = traits or examine(graph, run.workload.sources)
    prior = next((one.forecast.prior for one in findings if one.forecast), None)
    return {
        "schema_version": SCHEMA_VERSION,
        "tool_version": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "objective": goal.objective,
        "queries": goal.queries,
        "max_slowdown": goal.max_slowdown,
        "graph": asdict(graph_entry(graph, run.name, run.fingerprint, traits)),
        "reading": dict(request.reading),
        "workload": _workload(run),
        "kernel_hash": kernels,
        "device": {"backend": device.backend, "name": device.name, "driver": device.driver}
        | dict.fromkeys(_READINGS)
        | {"memory_limit": request.engine.memory_limit, "shared": False},
        "sample": _sample(run),
        "model": prior and _model(prior, findings),
        "loading": request.loading and _loading(request.loading, idle_watts),
        "startup_seconds": 0.0,
        "tuning": asdict(run.spent),
        "recommendations": [one.recommendation() for one in findings],
        "trials": [entry for one in findings for entry in one.trial_entries()],
        "predictions": [entry for one in findings for entry in one.prediction_entries()],
        "notes": list(dict.fromkeys(run.notes)),
        "power_windows": [window for one in findings for window in one.windows],
        "program": request.program and request.program.describe(),
        "live": run.live,
        "schedules": [entry for one in findings for entry in one.schedule_entries()],
    }


def _workload(run: FinishedRun) -> Json:
    """Its parameters are those that were asked for and apply, and those that are assumed."""
    request, workload, together = run.request, run.workload, None
    values = tuple(sorted({pair for problem in run.problems for pair in problem.parameters}))
    if asked := {problem.algorithm.name: problem.ends for problem in run.problems if problem.ends}:
        together = {
            "by": list(asked),
            "sources": len(workload.together),
            "measured": len(next(iter(asked.values())).sources),
            "targets": None if workload.targets is None else len(workload.targets),
        }
    return {
        "sources": [run.graph.ids.label(source) for source in workload.sources],
        "sources_from": request.sources_from,
        **as_stored(values),
        "weight_seed": request.weight_seed,
        "together": together,
        "memory": list(request.memory_modes),
        "configs": list(request.configs),
        "assumed": [key for key, _ in values if key not in dict(request.parameters)],
    }


def _loading(seconds: tuple[float, float], idle_watts: float | None) -> Json:
    """No window covers the loading, so its joules are only those of the idle device."""
    read, build = (idle_watts and idle_watts * step for step in seconds)
    times = {"read_seconds": seconds[0], "build_seconds": seconds[1]}
    return times | {"read_idle_joules": read, "build_idle_joules": build}


def _model(prior: Prior, findings: Sequence[Findings]) -> Json:
    origin = {"device": prior.origin.device, "kernel_hash": prior.origin.kernel_hash}
    return origin | {"validated_runs": prior.validated_runs, "doubts": notes.doubts(findings)}


def _sample(run: FinishedRun) -> Json:
    samples, unsampled = run.samples, "none" if run.request.instant else "whole"
    parts = [part for part, _ in samples.drawn] or [run.graph]
    return {
        "sampler": run.request.sampler if samples.drawn else unsampled,
        "fraction": samples.fraction,
        "vertices": parts[0].vertices,
        "edges": parts[0].edges,
        "device_share": samples.device_share,
        "count": len(parts),
        "seed": run.request.seed,
        "build_seconds": samples.seconds,
        "informative": not samples.idle,
        "structure": asdict(structure(parts[0], samples.traits[1])) if samples.traits else None,
    }
