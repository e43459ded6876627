"""What a profile must hold: to be one at all, to be run, and to be reported on."""

import json
from functools import cache
from typing import Annotated, Any

from msgspec import Meta, Struct, defstruct

from eegraph_tune.support import host
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import printable

_LONGEST_MESSAGE = 120
_Size = Annotated[int, Meta(ge=1, le=2**63 - 1)]


class _Config(Struct):
    name: str


class _Choice(Struct):
    algorithm: str
    config: _Config
    queries: _Size | None = None


class AnyProfile(Struct):
    recommendations: list[_Choice]
    notes: list[str] | None = None


class _Graph(Struct):
    vertices: int
    edges: int
    fingerprint: str | None = None
    name: str | None = None


class _Together(Struct):
    sources: _Size
    by: list[str]
    measured: _Size | None = None
    targets: _Size | None = None


class _Workload(Struct):
    tolerance: float
    sources: list[int | str] | None = None
    weight_seed: int | None = None
    memory: list[str] | None = None
    iterations: int | None = None
    parameters: dict[str, bool | int | float] | None = None
    assumed: list[str] | None = None
    sources_from: str | None = None
    seed: int | None = None
    together: _Together | None = None


class _Device(Struct):
    backend: str
    name: str | None = None
    memory_limit: int | None = None


class _Schedule(Struct):
    algorithm: str
    config: str


_READING: dict[str, Any] = {option.name: option.kind for option in READING}
_READING |= {"columns": str | list[str | int], "weight": str | bool}
_Reading: Any = defstruct("_Reading", [(key, kind | None, None) for key, kind in _READING.items()])


class Runnable(Struct):
    graph: _Graph
    workload: _Workload
    device: _Device
    objective: str | None = None
    queries: _Size | None = None
    max_slowdown: float | None = None
    reading: _Reading | None = None
    kernel_hash: str | None = None
    schedules: list[_Schedule] | None = None


@cache
def whole() -> dict[str, Any]:
    """The published JSON Schema."""
    return json.loads((host.shipped_folder("profiles") / "profile.schema.json").read_bytes())


def fault_in(data: object) -> str | None:
    """The first way in which JSON departs from the published schema."""
    from jsonschema import Draft202012Validator

    fault = next(Draft202012Validator(whole()).iter_errors(data), None)
    if fault is None:
        return None
    place, message = fault.json_path.removeprefix("$").removeprefix("."), fault.message
    if len(message) > _LONGEST_MESSAGE:  # it quotes the whole of the wrong value
        message = f"{message[:40]} ... {message[-60:]}"
    return f"{place}{': ' if place else ''}{printable(message)}"
