"""A CPU+GPU schedule as plain data: who works on each segment of the vertices, and why."""

from dataclasses import dataclass, fields
from typing import Any

from eegraph_tune.errors import InputError

KERNELS = ("thread", "warp", "block")
"""The GPU's kernels, by what folds one vertex's in-arcs."""


@dataclass(frozen=True)
class Segment:
    """Vertices `first` up to `end`, by number. Its times are of one round, run by itself."""

    first: int
    end: int
    arcs: int
    """That lead into it."""
    processor: str
    """`cpu` or `gpu`."""
    kernel: str | None = None
    """None on the CPU."""
    cpu_seconds: float | None = None
    thread_seconds: float | None = None
    """The GPU's times are None for a segment that the device cannot hold."""
    warp_seconds: float | None = None
    block_seconds: float | None = None


@dataclass(frozen=True)
class HybridSchedule:
    segments: tuple[Segment, ...]
    cpu_seconds: float | None = None
    """What the CPU's share of a round was expected to take. Likewise the next two."""
    gpu_seconds: float | None = None
    exchange_seconds: float | None = None
    build_seconds: float | None = None
    """What it took to time the segments and choose."""

    def on(self, processor: str) -> list[Segment]:
        return [segment for segment in self.segments if segment.processor == processor]

    def arcs_on(self, processor: str) -> int:
        return sum(segment.arcs for segment in self.on(processor))

    @staticmethod
    def read(data: Any) -> "HybridSchedule":
        """From its JSON. Unknown keys are ignored; a value of the wrong type raises InputError."""
        listed = data.get("segments") if isinstance(data, dict) else None
        if not listed or not isinstance(listed, list):
            raise InputError("a schedule has no segments")
        segments = tuple(Segment(**_values(Segment, one)) for one in listed)
        return HybridSchedule(segments, **_values(HybridSchedule, data))


def _values(kind: type, data: Any) -> dict[str, Any]:
    values = {}
    for one in (one for one in fields(kind) if one.name != "segments"):
        value = values[one.name] = data.get(one.name) if isinstance(data, dict) else None
        wanted: Any = int | float | None if one.name.endswith("_seconds") else one.type
        if not isinstance(value, wanted) or (isinstance(value, int | float) and value < 0):
            raise InputError(f"a schedule has no valid {one.name}")
    return values
