"""The corpus file: gzipped JSON, a record a line, each naming its `kind`. Times are seconds.

A recording appends one gzip member a record, so a file that was cut short loses only its last.
"""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from eegraph_tune.engines.base import DeviceInfo
from eegraph_tune.errors import InputError
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import Power, Status
from eegraph_tune.model.query_kind import QueryKind, Together
from eegraph_tune.space.config import Config
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing

if TYPE_CHECKING:  # what only predicts never imports the sensors
    from eegraph_tune.measure.energy.meter import Meter

VERSION = 2
"""Version 1 had only the default five, and is read as it is."""

_SHIPPED = {"cuda": "h100.jsonl.gz", "cpu": "cpu.jsonl.gz"}
_OTHER_CARDS = {"cuda": ["h200.jsonl.gz"], "cpu": []}

Key = tuple[str, str, bool]
"""A case's graph, the name of its kind of query, and whether memory was capped."""

parsed = cache(Config.parse)
"""A corpus spells the same few hundred names tens of thousands of times."""


class Run(NamedTuple):
    """One configuration's query. If it was cut off, `seconds` is a lower bound."""

    status: Status
    placement: int
    """Its place in the graph's `setups`."""
    seconds: float
    repeats: int = 0
    rounds: int | None = None
    peak_active: int | None = None


class Window(NamedTuple):
    """The metered power of a phase that was repeated without pause."""

    watts: float
    window_seconds: float
    seconds: float


@dataclass(frozen=True)
class Origin:
    """What made a recording."""

    version: int
    backend: str
    device: str
    driver: str
    kernel_hash: str
    cores: int
    sensor: str | None
    idle_watts: float | None
    created: str


@dataclass(frozen=True)
class GraphTimings:
    """Runs on one graph, by configuration. A candidate that is absent was not tried."""

    traits: Traits
    setups: list[float]
    download: float | None
    runs: dict[str, Run]

    @cached_property
    def by_config(self) -> dict[Config, Run]:
        return {parsed(name): run for name, run in self.runs.items()}

    def least(self, other: "GraphTimings") -> "GraphTimings":
        """The lower of each time in two recordings. Any time counts for more than a bound."""
        setups, runs, places = list(self.setups), dict(self.runs), dict[int, int]()
        for name in runs.keys() & other.runs.keys():
            own, again = runs[name], other.runs[name]
            places[again.placement] = own.placement
            setups[own.placement] = min(setups[own.placement], other.setups[again.placement])
            lower = min(own, again, key=lambda run: (run.status != "ok", run.seconds))
            runs[name] = lower._replace(placement=own.placement)
        for name, new in other.runs.items():
            if new.placement not in places:
                places[new.placement] = len(setups)
                setups.append(other.setups[new.placement])
            runs.setdefault(name, new._replace(placement=places[new.placement]))
        download = min(filter(None, (self.download, other.download)), default=None)
        return GraphTimings(self.traits, setups, download, runs)


@dataclass(frozen=True)
class Case:
    """One kind of query, on a full graph and on each sampler's sample of it."""

    graph: str
    algorithm: str
    memory_limit: int | None
    family: str
    credit: str | None
    """None for a generated graph."""
    needs: dict[str, tuple[int, int, float]]
    """Of every candidate that fits: device bytes, pinned bytes and resident share."""
    full: GraphTimings
    samples: dict[str, GraphTimings]
    """Empty for sources that are asked together, and for a race on live queries."""
    parameters: dict[str, Any] = field(default_factory=dict)
    together: Together | None = None

    @cached_property
    def query(self) -> QueryKind:
        return QueryKind(self.algorithm, tuple(sorted(self.parameters.items())), self.together)

    @property
    def key(self) -> Key:
        return self.graph, self.query.name, self.memory_limit is not None

    @property
    def has_warm_setups(self) -> bool:
        """A race on live queries times each setup only once, and cold."""
        return bool(self.samples or self.together)

    def least(self, other: "Case") -> "Case":
        samples = {name: own.least(other.samples[name]) for name, own in self.samples.items()}
        return replace(self, full=self.full.least(other.full), samples=samples)


@dataclass(frozen=True)
class Energy:
    """Power on a case's full graph, by the configuration that ran."""

    graph: str
    algorithm: str
    """The name of the case's kind of query."""
    queries: dict[str, Window]
    setups: dict[str, Window]
    download: Window | None


@dataclass(frozen=True)
class Wide:
    """The wide space's `size` device-memory configurations on a case's full graph."""

    graph: str
    algorithm: str
    size: int
    full: GraphTimings


Record = Origin | Case | Energy | Wide

_KINDS: dict[str, Any] = {"origin": Origin, "case": Case, "energy": Energy, "wide": Wide}
"""By the `kind` of a line."""


@dataclass
class Corpus:
    origin: Origin
    cases: dict[Key, Case] = field(default_factory=dict)
    energy: dict[Key, Energy] = field(default_factory=dict)
    wide: dict[Key, Wide] = field(default_factory=dict)

    def add(self, record: Record) -> None:
        if isinstance(record, Case):
            self.cases[record.key] = record
        elif isinstance(record, Energy):
            self.energy[record.graph, record.algorithm, False] = record
        elif isinstance(record, Wide):
            self.wide[record.graph, record.algorithm, False] = record

    def records(self) -> list[Record]:
        return [self.origin, *self.cases.values(), *self.energy.values(), *self.wide.values()]


def origin_of(
    device: DeviceInfo, kernel_hash: str, meter: "Meter", idle: Power | None = None
) -> Origin:
    return Origin(
        VERSION,
        device.backend,
        device.name,
        meter.driver,
        kernel_hash,
        host.cores(),
        meter.sensor.name if meter.sensor and not meter.obstacle else None,
        idle.watts if idle else None,
        datetime.now(UTC).date().isoformat(),
    )


def shipped_path(backend: str) -> Path:
    if backend not in _SHIPPED:
        raise InputError(f"unknown backend {backend!r}; choose from {', '.join(_SHIPPED)}")
    return host.shipped_folder("profiles") / _SHIPPED[backend]


def of_other_cards(origin: Origin) -> list[Corpus]:
    """The shipped recordings of the same kernels on other devices."""
    folder = host.shipped_folder("profiles")
    found = (read(folder / name) for name in _OTHER_CARDS.get(origin.backend, ()))
    return [
        one
        for one in found
        if one.origin.kernel_hash == origin.kernel_hash and one.origin.device != origin.device
    ]


def append(path: Path, record: Record) -> None:
    with path.open("ab") as file:
        file.write(_packed([record]))


def write(path: Path, corpus: Corpus) -> None:
    """As one gzip member, which is smaller than many."""
    with replacing(path) as partial:
        partial.write_bytes(_packed(corpus.records()))


def read(path: Path) -> Corpus:
    try:
        lines = map(json.loads, _lines(path))
        first = next(lines)
        if first["version"] not in (1, VERSION):
            raise InputError(f"{path} is a corpus of version {first['version']}, not {VERSION}")
        corpus = Corpus(msgspec.convert(first, Origin))
        for line in lines:
            corpus.add(_record(line))
    except (StopIteration, ValueError, KeyError, TypeError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is not a corpus, or is damaged") from error
    except OSError as error:
        raise InputError(f"cannot read the corpus {path}: {error.strerror or error}") from error
    return corpus


def _lines(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file:
        try:
            yield from file
        except EOFError:
            return


def _packed(records: Sequence[Record]) -> bytes:
    names = {kind: name for name, kind in _KINDS.items()}
    lines = ({"kind": names[type(one)]} | _rounded(asdict(one)) for one in records)
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    return gzip.compress(text.encode(), mtime=0)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.4g}") if isinstance(value, float) and value % 1 else value


def _record(line: dict[str, Any]) -> Record:
    return msgspec.convert(line, _KINDS[line["kind"]])
