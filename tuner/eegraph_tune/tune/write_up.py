"""Writes a finished tuning run up as a profile. The keys here are the profile's stored format."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from eegraph_tune import __version__
from eegraph_tune.algorithms.parameters import as_stored
from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.structure import graph_entry, structure
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.measure.records import Spent
from eegraph_tune.profiles.profile import SCHEMA_VERSION, Json, Profile
from eegraph_tune.tune import notes
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples
from eegraph_tune.tune.scope import Problems
from eegraph_tune.tune.workload import Workload

if TYPE_CHECKING:  # what only predicts never imports the sensors
    from eegraph_tune.measure.device_session import DeviceSession

_CLOCKS = ("clock_mhz", "memory_clock_mhz")
_NOTHING = Spent(0.0, None)


@dataclass(frozen=True)
class FinishedRun:
    graph: Graph
    name: str
    workload: Workload
    request: Request
    problems: Problems
    samples: Samples
    findings: Sequence[Findings]
    traits: Traits | None = None
    """Of the graph, where no sample comes with them."""
    live: Json | None = None


@dataclass(frozen=True)
class Conditions:
    """What a profile says of the engine and the device."""

    device: Json
    kernel_hash: str
    fingerprint: str
    startup_seconds: float = 0.0
    spent: Spent = _NOTHING
    idle_watts: float | None = None

    @staticmethod
    def of_engine(engine: Engine, options: EngineOptions, fingerprint: str) -> "Conditions":
        """Where no session watched the device."""
        info = engine.info()
        unread = ("energy_sensor", "host_energy_sensor", "power_limit_watts", *_CLOCKS)
        device = {"backend": info.backend, "name": info.name, "driver": info.driver}
        rest = dict.fromkeys(unread) | {"memory_limit": options.memory_limit, "shared": False}
        return Conditions(device | rest, engine.kernel_hash(), fingerprint)


def write_up(session: "DeviceSession", run: FinishedRun, remarks: Sequence[str]) -> Profile:
    program = run.request.program
    conditions = Conditions(
        _device(session, run.findings),
        program.digest() if program and run.request.is_program_alone else session.key.kernel_hash,
        session.fingerprint(run.graph),
        session.startup_seconds,
        session.spent(),
        idle.watts if _is_metered(run.findings) and (idle := session.idle()) else None,
    )
    remarks = [*remarks, *notes.on_findings(session, run.request, run.findings)]
    return profile_of(conditions, run, remarks)


def profile_of(conditions: Conditions, run: FinishedRun, remarks: Sequence[str]) -> Profile:
    graph, request, findings, goal = run.graph, run.request, run.findings, run.request.goal
    traits = run.samples.traits[0] if run.samples.traits else run.traits
    traits = traits or examine(graph, run.workload.sources)
    return Profile(
        {
            "schema_version": SCHEMA_VERSION,
            "tool_version": __version__,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "objective": goal.objective,
            "queries": goal.queries,
            "max_slowdown": goal.max_slowdown,
            "graph": asdict(graph_entry(graph, run.name, conditions.fingerprint, traits)),
            "reading": dict(request.reading),
            "workload": {
                "sources": [graph.ids.label(source) for source in run.workload.sources],
                "sources_from": request.sources_from,
                **as_stored(run.problems.parameters),
                "weight_seed": request.weight_seed,
                "together": _together(run),
                "memory": list(request.memory_modes),
                "configs": list(request.configs),
                "assumed": [
                    key for key, _ in run.problems.parameters if key not in dict(request.parameters)
                ],
            },
            "kernel_hash": conditions.kernel_hash,
            "device": conditions.device,
            "sample": _sample(run),
            "model": _model(findings),
            "loading": _loading(request.loading, conditions.idle_watts),
            "startup_seconds": conditions.startup_seconds,
            "tuning": asdict(conditions.spent),
            "recommendations": [one.recommendation() for one in findings],
            "trials": [entry for one in findings for entry in one.trial_entries()],
            "predictions": [entry for one in findings for entry in one.prediction_entries()],
            "notes": list(dict.fromkeys(remarks)),
            "power_windows": [window for one in findings for window in one.windows],
            "program": request.program and request.program.describe(),
            "live": run.live,
            "schedules": [entry for one in findings for entry in one.schedule_entries()],
        }
    )


def _loading(seconds: tuple[float, float] | None, idle_watts: float | None) -> Json | None:
    """No window covers the loading, so its joules are only those of the idle device."""
    if seconds is None:
        return None
    read, build = seconds
    return {
        "read_seconds": read,
        "build_seconds": build,
        "read_idle_joules": idle_watts and idle_watts * read,
        "build_idle_joules": idle_watts and idle_watts * build,
    }


def _is_metered(findings: Sequence[Findings]) -> bool:
    return any(t.query and t.query.power for one in findings for t in one.every_trial())


def _together(run: FinishedRun) -> Json | None:
    if not (asked := [problem for problem in run.problems.posed if problem.ends]):
        return None
    workload, ends = run.workload, asked[0].ends
    return {
        "by": [problem.algorithm.name for problem in asked],
        "sources": len(workload.together),
        "measured": ends and len(ends.sources),
        "targets": None if workload.targets is None else len(workload.targets),
    }


def _device(session: "DeviceSession", findings: Sequence[Findings]) -> Json:
    key, meter = session.key, session.meter
    sensor = meter.sensor if _is_metered(findings) or not meter.obstacle else None
    return {
        "backend": key.backend,
        "name": key.name,
        "driver": key.driver,
        "energy_sensor": sensor.name if sensor else None,
        "host_energy_sensor": meter.host_sensor.name if meter.host_sensor else None,
        "power_limit_watts": key.power_limit_watts,
        "clock_mhz": key.clocks and key.clocks.cores,
        "memory_clock_mhz": key.clocks and key.clocks.memory,
        "memory_limit": key.memory_limit,
        "shared": bool(session.interference()),
    }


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
        "build_seconds": samples.seconds if samples.drawn else None,
        "informative": not samples.idle,
        "structure": asdict(structure(parts[0], samples.traits[1])) if samples.traits else None,
    }


def _model(findings: Sequence[Findings]) -> Json | None:
    model = next((one.forecast.prior for one in findings if one.forecast), None)
    if model is None:
        return None
    return {
        "device": model.origin.device,
        "kernel_hash": model.origin.kernel_hash,
        "validated_runs": model.validated_runs,
        "doubts": notes.doubts(findings),
    }
