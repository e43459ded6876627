"""A characterisation. Its fields are its JSON's keys: see docs/reference/characterization.md.

Stored files and other programs rely on these keys. Within a version, add only keys with defaults.
"""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from eegraph_tune.graph.structure import GraphEntry

VERSION = 1

Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Size = Annotated[int, Meta(ge=1, le=2**63 - 1)]
Amount = Annotated[float, Meta(ge=0, le=1e30)]


@dataclass(frozen=True)
class Active:
    """The active vertices of one round of the replay, and their out-degrees."""

    vertices: Size
    arcs: Count
    least_degree: Count
    median_degree: Amount
    mean_degree: Amount
    largest_degree: Count
    degree_spread: Amount
    """The standard deviation."""
    lane_shares: dict[str, Amount | None]
    """By schedule. None if it gives no lane an arc in this round."""


@dataclass(frozen=True)
class Round:
    number: Count
    """From 1."""
    replayed: Active | None
    measured_active: Count | None


@dataclass(frozen=True)
class Replayed:
    """Totals over every round of the replay."""

    method: str
    own: bool
    """False if one sweep stands in for the algorithm."""
    complete: bool
    """False if it was stopped at its limit."""
    rounds: Count
    peak_active: Count
    vertices: Size
    arcs: Count
    degree_spread: Amount
    obtained: str = "replayed"


@dataclass(frozen=True)
class Measured:
    """The rounds of the configuration that ran."""

    rounds: Count
    peak_active: Count
    obtained: str = "measured"


@dataclass(frozen=True)
class Lanes:
    shares: dict[str, Amount | None]
    """By schedule, over every round of the replay."""
    chosen: str | None
    """The configuration's schedule. None if its kernel has one of its own."""
    queued: bool
    """Active vertices come from a queue, and not from flags."""
    warps: Count
    warps_assumed: bool
    obtained: str = "computed"


@dataclass(frozen=True)
class Split:
    """Host, transfer and kernels add up to `seconds`."""

    seconds: Annotated[float, Meta(ge=1e-30, le=1e30)]
    host_seconds: Amount
    transfer_seconds: Amount | None
    kernel_seconds: Amount
    hidden_transfer_seconds: Amount | None
    """Copying while a kernel ran, which counts as kernel time."""


@dataclass(frozen=True)
class Time:
    """Of the pass whose total is the median."""

    total: Split
    phases: dict[str, Split]
    clock: str
    """`cuda-events` or `host`."""
    passes: Count
    least_seconds: Amount
    most_seconds: Amount
    seconds_without_events: Amount | None
    obtained: str = "measured"


@dataclass(frozen=True)
class Query:
    source: int | str | None
    tolerance: Amount
    iterations: Count | None
    parameters: dict[str, bool | int | float]


@dataclass(frozen=True)
class Character:
    characterization_version: Count
    tool_version: str
    created: str
    algorithm: str
    graph: GraphEntry
    query: Query
    backend: str
    device: str
    kernel_hash: str
    config: dict[str, int | str]
    replay: Replayed
    measured: Measured
    lanes: Lanes
    time: Time
    rounds: list[Round]
    """Every round, or an even choice of them with the busiest."""

    def __post_init__(self) -> None:
        if not ("name" in self.config and any(one.replayed for one in self.rounds)):
            raise ValueError("it lacks its configuration or its replay")
