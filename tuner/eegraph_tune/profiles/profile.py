"""The profile. Its fields are the keys of its JSON, which docs/profile.md describes.

Other programs read these keys: add to them freely, but change none within a schema version.
"""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any

from eegraph_tune.graph.structure import Structure
from eegraph_tune.measure.records import Activity
from eegraph_tune.model.forecast import Interval
from eegraph_tune.search.race import Validation
from eegraph_tune.space.schedule import HybridSchedule

SCHEMA_VERSION = 1

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\s]+\]")  # no JSON string holds a line break


@dataclass(frozen=True)
class GraphEntry:
    name: str
    vertices: int
    edges: int
    directed: bool
    weighted: bool
    fingerprint: str
    structure: Structure | None = None


@dataclass(frozen=True)
class Workload:
    sources: list[int | str]
    tolerance: float
    iterations: int | None
    weight_seed: int | None
    parameters: dict[str, int] = field(default_factory=dict)
    assumed: list[str] = field(default_factory=list)
    """The names of the parameters that tuning chose, and nobody asked for."""


@dataclass(frozen=True)
class DeviceEntry:
    backend: str
    name: str
    driver: str
    energy_sensor: str | None
    host_energy_sensor: str | None
    power_limit_watts: float | None
    memory_limit: int | None
    shared: bool


@dataclass(frozen=True)
class SampleEntry:
    sampler: str
    fraction: float
    vertices: int
    edges: int
    count: int
    seed: int
    build_seconds: float | None
    informative: bool
    structure: Structure | None = None


@dataclass(frozen=True)
class Cost:
    """Of the whole workload."""

    seconds: float | None = None
    seconds_spread: float | None = None
    joules: float | None = None
    joules_spread: float | None = None
    host_joules: float | None = None


@dataclass(frozen=True)
class Rival:
    config: str
    relative_cost: float
    tie: bool


@dataclass(frozen=True)
class Resident:
    config: str
    break_even_queries: int | None


@dataclass(frozen=True)
class Tradeoff:
    config: str
    seconds: float
    joules: float


@dataclass(frozen=True)
class Recommendation:
    algorithm: str
    config: dict[str, Any]
    basis: str
    ranked_by: str
    cost: Cost
    """On the full graph. Its keys stand directly in the recommendation's JSON."""
    sample_cost: Cost | None
    """For the terminal only: in JSON, a sample's figures stand in `trials` alone."""
    seconds_interval: Interval | None
    joules_interval: Interval | None
    reason: str | None
    validation_seconds: float | None
    device_bytes: int | None
    host_bytes: int | None
    rounds: int | None
    peak_active_share: float | None
    baseline: Rival | None
    runners_up: list[Rival]
    resident: Resident
    pareto: list[Tradeoff]
    validation: Validation | None
    activity: Activity | None = None


@dataclass(frozen=True)
class PhaseEntry:
    obtained: str
    seconds: float
    seconds_spread: float | None
    repeats: int
    joules: float | None
    joules_spread: float | None
    host_joules: float | None
    watts: float | None
    window_seconds: float | None


@dataclass(frozen=True)
class TrialEntry:
    algorithm: str
    config: str
    on: str
    sample_index: int | None
    status: str
    reason: str | None
    setup_seconds: float | None
    query_seconds: float | None
    download_seconds: float | None
    cost: Cost
    """Its keys stand directly in the trial's JSON."""
    phases: dict[str, PhaseEntry | None]
    placement: str | None
    rounds: int | None
    peak_active_share: float | None
    link_bytes: int | None


@dataclass(frozen=True)
class PredictionEntry:
    algorithm: str
    config: str
    setup_seconds: float
    query_seconds: float
    download_seconds: float
    seconds: float
    seconds_interval: Interval
    joules: float | None
    joules_interval: Interval | None
    device_bytes: int
    host_bytes: int
    resident_share: float


@dataclass(frozen=True)
class WindowEntry:
    algorithm: str
    config: str
    on: str
    phase: str
    began: float
    seconds: list[float]
    watts: list[float]


@dataclass(frozen=True)
class ScheduleEntry:
    algorithm: str
    config: str
    schedule: HybridSchedule
    """Its keys stand directly in the entry's JSON."""


@dataclass(frozen=True)
class ModelEntry:
    device: str
    kernel_hash: str
    validated_runs: int
    doubts: list[str]


@dataclass(frozen=True)
class ProgramEntry:
    file: str
    command: list[str]
    parameters: dict[str, list[str | int | float | bool]]
    format: str
    time_limit_seconds: float
    time_pattern: str | None
    time_unit: str | None


@dataclass(frozen=True)
class Profile:
    schema_version: int
    tool_version: str
    created: str
    objective: str
    queries: int
    max_slowdown: float | None
    graph: GraphEntry
    workload: Workload
    kernel_hash: str
    device: DeviceEntry
    sample: SampleEntry
    model: ModelEntry | None
    startup_seconds: float
    recommendations: list[Recommendation]
    trials: list[TrialEntry]
    predictions: list[PredictionEntry]
    notes: list[str]
    power_windows: list[WindowEntry] = field(default_factory=list)
    program: ProgramEntry | None = None
    modelled_hash: str | None = None
    schedules: list[ScheduleEntry] = field(default_factory=list)

    def to_json(self) -> str:
        text = json.dumps(asdict(self, dict_factory=_as_written), indent=2, allow_nan=False)
        return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text)


def _as_written(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    written: dict[str, Any] = {}
    for key, value in fields:
        if key != "sample_cost":
            written |= value if key in ("cost", "schedule") else {key: value}
    return written
