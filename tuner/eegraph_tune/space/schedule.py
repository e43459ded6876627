"""A CPU+GPU schedule as plain data: who works on each segment of the vertices, and why."""

from dataclasses import dataclass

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
class Schedule:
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
