"""A CPU+GPU schedule as plain data: who works on each segment of the vertices, and why."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from eegraph_tune.errors import InputError

KERNELS = ("thread", "warp", "block")
"""The GPU's kernels, by what folds one vertex's in-arcs."""


_Count = Annotated[int, msgspec.Meta(ge=0)]
_Seconds = Annotated[float, msgspec.Meta(ge=0)]


@dataclass(frozen=True)
class Segment:
    """Vertices `first` up to `end`, by number. Its times are of one round, run by itself."""

    first: _Count
    end: _Count
    arcs: _Count
    """That lead into it."""
    processor: str
    """`cpu` or `gpu`."""
    kernel: str | None = None
    """None on the CPU."""
    cpu_seconds: _Seconds | None = None
    thread_seconds: _Seconds | None = None
    """The GPU's times are None for a segment that the device cannot hold."""
    warp_seconds: _Seconds | None = None
    block_seconds: _Seconds | None = None


@dataclass(frozen=True)
class HybridSchedule:
    segments: Annotated[tuple[Segment, ...], msgspec.Meta(min_length=1)]
    cpu_seconds: _Seconds | None = None
    """What the CPU's share of a round was expected to take. Likewise the next two."""
    gpu_seconds: _Seconds | None = None
    exchange_seconds: _Seconds | None = None
    build_seconds: _Seconds | None = None
    """What it took to time the segments and choose."""

    def on(self, processor: str) -> list[Segment]:
        return [segment for segment in self.segments if segment.processor == processor]

    def arcs_on(self, processor: str) -> int:
        return sum(segment.arcs for segment in self.on(processor))

    @staticmethod
    def read(data: Any) -> "HybridSchedule":
        """From its JSON. Unknown keys are ignored; a value of the wrong type raises InputError."""
        try:
            return msgspec.convert(data, HybridSchedule)
        except msgspec.ValidationError as error:
            raise InputError(f"a schedule is not valid: {error}") from None
