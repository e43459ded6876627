"""A characterisation. Its fields are its JSON's keys: see docs/reference/characterization.md.

Stored files and other programs rely on these keys. Within a version, add only keys with defaults.
"""

from dataclasses import dataclass

from eegraph_tune.graph.structure import GraphEntry

VERSION = 1


@dataclass(frozen=True)
class Active:
    """The active vertices of one round of the replay, and their out-degrees."""

    vertices: int
    arcs: int
    least_degree: int
    median_degree: float
    mean_degree: float
    largest_degree: int
    degree_spread: float
    """The standard deviation."""
    lane_shares: dict[str, float | None]
    """By schedule. None if it gives no lane an arc in this round."""


@dataclass(frozen=True)
class Round:
    number: int
    """From 1."""
    replayed: Active | None
    measured_active: int | None


@dataclass(frozen=True)
class Replayed:
    """Totals over every round of the replay."""

    method: str
    own: bool
    """False if one sweep stands in for the algorithm."""
    complete: bool
    """False if it was stopped at its limit."""
    rounds: int
    peak_active: int
    vertices: int
    arcs: int
    degree_spread: float
    obtained: str = "replayed"


@dataclass(frozen=True)
class Measured:
    """The rounds of the configuration that ran."""

    rounds: int
    peak_active: int
    obtained: str = "measured"


@dataclass(frozen=True)
class Lanes:
    shares: dict[str, float | None]
    """By schedule, over every round of the replay."""
    chosen: str | None
    """The configuration's schedule. None if its kernel has one of its own."""
    queued: bool
    """Active vertices come from a queue, and not from flags."""
    warps: int
    warps_assumed: bool
    obtained: str = "computed"


@dataclass(frozen=True)
class Split:
    """Host, transfer and kernels add up to `seconds`."""

    seconds: float
    host_seconds: float
    transfer_seconds: float | None
    kernel_seconds: float
    hidden_transfer_seconds: float | None
    """Copying while a kernel ran, which counts as kernel time."""


@dataclass(frozen=True)
class Time:
    """Of the pass whose total is the median."""

    total: Split
    phases: dict[str, Split]
    clock: str
    """`cuda-events` or `host`."""
    passes: int
    least_seconds: float
    most_seconds: float
    seconds_without_events: float | None
    obtained: str = "measured"


@dataclass(frozen=True)
class Query:
    source: int | str | None
    tolerance: float
    iterations: int | None
    parameters: dict[str, bool | int | float]


@dataclass(frozen=True)
class Character:
    characterization_version: int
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
