"""Reads from a profile file what it takes to follow its advice. Unknown keys are ignored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eegraph_tune.algorithms.base import Parameters
from eegraph_tune.errors import InputError
from eegraph_tune.profiles.loading import parse
from eegraph_tune.space.schedule import HybridSchedule


@dataclass(frozen=True)
class Advice:
    config: str
    backend: str
    memory_limit: int | None
    tolerance: float
    iterations: int | None
    vertices: int
    edges: int
    fingerprint: str | None = None
    device: str | None = None
    kernel_hash: str | None = None
    parameters: Parameters = ()
    """Those that were asked for. One that tuning only assumed is no advice."""
    schedule: HybridSchedule | None = None


def read_advice(path: Path, algorithm: str) -> Advice:
    profile = parse(path)

    def field(holder: Any, keys: str, *kinds: type) -> Any:
        for key in keys.split("."):
            holder = holder.get(key) if isinstance(holder, dict) else None
        if type(holder) not in kinds:
            raise InputError(f"{path} is not a profile: its {keys} is missing or of the wrong type")
        return holder

    if profile.get("program") is not None:
        raise InputError(
            f"{path} tunes your own program, and a profile never runs code; "
            "run the program yourself with its recommended parameters"
        )
    configs = {
        field(entry, "algorithm", str): field(entry, "config.name", str)
        for entry in field(profile, "recommendations", list)
    }
    if algorithm not in configs:
        covered = ", ".join(configs) or "nothing"
        raise InputError(f"{path} has no recommendation for {algorithm}; it covers {covered}")
    values = field(profile, "workload.parameters", dict, type(None)) or {}
    assumed = field(profile, "workload.assumed", list, type(None)) or []
    if not all(type(value) is int for value in values.values()):
        raise InputError(f"{path} is not a profile: its workload.parameters are not all integers")
    schedules = {
        (field(entry, "algorithm", str), field(entry, "config", str)): entry
        for entry in field(profile, "schedules", list, type(None)) or ()
    }
    stored = schedules.get((algorithm, configs[algorithm]))
    try:
        schedule = HybridSchedule.read(stored) if stored else None
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return Advice(
        configs[algorithm],
        field(profile, "device.backend", str),
        field(profile, "device.memory_limit", int, type(None)),
        field(profile, "workload.tolerance", float),
        field(profile, "workload.iterations", int, type(None)),
        field(profile, "graph.vertices", int),
        field(profile, "graph.edges", int),
        field(profile, "graph.fingerprint", str, type(None)),
        field(profile, "device.name", str, type(None)),
        field(profile, "kernel_hash", str, type(None)),
        tuple((name, value) for name, value in values.items() if name not in assumed),
        schedule,
    )
