"""Reads from a profile file what it takes to follow its advice. Unknown keys are ignored."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import SCHEMA_VERSION


@dataclass(frozen=True)
class Advice:
    config: str
    backend: str
    memory_limit: int | None
    tolerance: float
    iterations: int | None
    vertices: int
    edges: int


def read_advice(path: Path, algorithm: str) -> Advice:
    profile = _parse(path)

    def field(holder: Any, keys: str, *kinds: type) -> Any:
        for key in keys.split("."):
            holder = holder.get(key) if isinstance(holder, dict) else None
        if type(holder) not in kinds:
            raise InputError(f"{path} is not a profile: its {keys} is missing or of the wrong type")
        return holder

    if (version := field(profile, "schema_version", int)) > SCHEMA_VERSION:
        raise InputError(
            f"{path} is a profile of version {version}, and this eegraph-tune reads up to "
            f"version {SCHEMA_VERSION}; upgrade it"
        )
    configs = {
        field(entry, "algorithm", str): field(entry, "config.name", str)
        for entry in field(profile, "recommendations", list)
    }
    if algorithm not in configs:
        covered = ", ".join(configs) or "nothing"
        raise InputError(f"{path} has no recommendation for {algorithm}; it covers {covered}")
    return Advice(
        configs[algorithm],
        field(profile, "device.backend", str),
        field(profile, "device.memory_limit", int, type(None)),
        field(profile, "workload.tolerance", float),
        field(profile, "workload.iterations", int, type(None)),
        field(profile, "graph.vertices", int),
        field(profile, "graph.edges", int),
    )


def _parse(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not a profile: line {error.lineno}: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a profile: it is not JSON text") from error
