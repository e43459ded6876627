"""What measuring yields. Choosing sees nothing else.

A spread is half the width of a 95% interval, in the unit of its figure; None means unknown.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.hybrid.schedule import HybridSchedule

Status = Literal["ok", "cut-off", "wrong", "does-not-fit", "failed"]
PhaseName = Literal["setup", "query", "download"]

PHASES: tuple[PhaseName, ...] = ("setup", "query", "download")

_MOST_POINTS = 200


@dataclass(frozen=True)
class Readings:
    """The intervals into which the sensor's updates divide a window."""

    began: float
    """Unix time."""
    seconds: list[float]
    watts: list[float]


@dataclass(frozen=True)
class Power:
    """Mean power over one window."""

    watts: float
    spread: float | None
    window_seconds: float
    host_watts: float | None = None
    """The CPU's, where the device is a GPU and the CPU has a sensor."""
    readings: Readings | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Phase:
    """One phase's median time, and its power if it was metered. With no repeats, a lower bound."""

    seconds: float
    spread: float | None
    repeats: int
    power: Power | None = None
    process_seconds: float | None = None
    """A program reports a part of its time as `seconds`, but draws power for all of this."""

    @property
    def joules(self) -> float | None:
        return self.power.watts * self._metered_seconds if self.power else None

    @property
    def joules_spread(self) -> float | None:
        if self.power is None or self.power.spread is None or self.spread is None:
            return None
        return math.hypot(self.power.spread * self._metered_seconds, self.power.watts * self.spread)

    @property
    def host_joules(self) -> float | None:
        if self.power is None or self.power.host_watts is None:
            return None
        return self.power.host_watts * self._metered_seconds

    @property
    def _metered_seconds(self) -> float:
        return self.process_seconds or self.seconds


@dataclass(frozen=True)
class Spent:
    """What measuring itself took."""

    seconds: float
    joules: float | None

    def plus(self, other: "Spent", times: float = 1) -> "Spent":
        seconds = max(0.0, self.seconds + times * other.seconds)
        if self.joules is None or other.joules is None:
            return Spent(seconds, None)
        return Spent(seconds, max(0.0, self.joules + times * other.joules))

    def share(self, parts: int) -> "Spent":
        return Spent(0.0, 0.0).plus(self, 1 / parts)


@dataclass(frozen=True)
class Shape:
    """How a query unfolded, at its largest over the sources."""

    rounds: int
    peak_active_share: float
    link_bytes: int | None


@dataclass(frozen=True)
class Activity:
    """The vertices that were active in the rounds of one query."""

    rounds: int
    stride: int
    active: list[int]
    """The most in each stretch of `stride` rounds."""

    @staticmethod
    def thinned(counts: Sequence[int]) -> "Activity":
        stride = max(1, math.ceil(len(counts) / _MOST_POINTS))
        peaks = [int(max(counts[at : at + stride])) for at in range(0, len(counts), stride)]
        return Activity(len(counts), stride, peaks)


@dataclass(frozen=True)
class Measurement:
    """The outcome of one request to the worker: the unit that the store keeps."""

    status: Status
    reason: str | None = None
    phase: Phase | None = None
    shape: Shape | None = None
    activity: Activity | None = None
    schedule: HybridSchedule | None = None


@dataclass(frozen=True)
class Trial:
    """All that is known of one configuration on one graph.

    Trials with the same `placement` share one measurement of setup, and all share the download.
    A hybrid `config` carries the schedule that was measured.
    """

    config: Candidate
    status: Status
    reason: str | None = None
    placement: str | None = None
    setup: Phase | None = None
    query: Phase | None = None
    download: Phase | None = None
    shape: Shape | None = None

    def phase(self, name: PhaseName) -> Phase | None:
        return getattr(self, name)

    @property
    def metered(self) -> bool:
        phases = (self.setup, self.query, self.download) if self.config.has_setup else (self.query,)
        return all(phase and phase.power for phase in phases)

    @property
    def shares_work(self) -> bool:
        """Whether its schedule gives the CPU work, which the GPU's sensor does not see."""
        return bool(self.config.schedule and self.config.schedule.on("cpu"))
