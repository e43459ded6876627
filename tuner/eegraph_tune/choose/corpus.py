"""The corpus file: gzipped JSON, a record a line, each naming its `kind`. Times are seconds.

A recording appends one gzip member a record, so a file that was cut short loses only its last.
"""

import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from eegraph_tune.choose.query_kind import QueryKind, Together
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import InputError
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import Phase, Status, Trial
from eegraph_tune.support import host
from eegraph_tune.support.options import check_choice
from eegraph_tune.support.stored import reading, write_file

VERSION = 3
"""Versions 1 and 2 kept a case's power and its wide space in records of their own."""

BOUND_FACTOR = 2.0
"""A query that was recorded only as a lower bound counts as this multiple of the bound."""
_SHIPPED = {"cuda": ("h100", "h200"), "cpu": ("cpu",)}
"""The prior learns from the first. The others give only their card's scale."""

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
    watts: float | None = None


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
class Timings:
    """Runs on one graph, by configuration. A candidate that is absent was not tried."""

    traits: Traits
    setups: list[float]
    download: float | None
    runs: dict[str, Run]
    device_share: float = 1.0
    watts: dict[str, float] = field(default_factory=dict)
    """The power of `download`, `idle`, and setup in each memory mode, where it was metered."""

    @staticmethod
    def of(traits: Traits, trials: Iterable[Trial], device_share: float = 1.0) -> "Timings":
        setups: dict[str | None, float] = {}
        runs, download, watts = {}, None, dict[str, float | None]()
        for trial in trials:
            if trial.status in ("ok", "cut-off") and trial.setup and trial.query:
                setups.setdefault(trial.placement, trial.setup.seconds)
                query, shape = trial.query, trial.shape
                runs[trial.config.name] = Run(
                    *(trial.status, list(setups).index(trial.placement), query.seconds),
                    query.repeats,
                    shape.rounds if shape else None,
                    round(shape.peak_active_share * traits.vertices) if shape else None,
                    _watts(query),
                )
                download = trial.download.seconds if trial.download else download
                watts[trial.config.memory] = watts.get(trial.config.memory) or _watts(trial.setup)
                watts["download"] = watts.get("download") or _watts(trial.download)
        metered = {name: drawn for name, drawn in watts.items() if drawn}
        return Timings(traits, list(setups.values()), download, runs, device_share, metered)

    @cached_property
    def by_config(self) -> dict[Config, Run]:
        return {parsed(name): run for name, run in self.runs.items()}

    @cached_property
    def finished(self) -> dict[str, Run]:
        return {name: run for name, run in self.runs.items() if run.status == "ok"}

    @property
    def metered(self) -> bool:
        return any(run.watts for run in self.runs.values())

    def with_watts(self, queries: dict[str, float], others: dict[str, float]) -> "Timings":
        runs = {name: run._replace(watts=queries.get(name)) for name, run in self.runs.items()}
        return replace(self, runs=runs, watts=others)


@dataclass(frozen=True)
class Case:
    """One kind of query, on a full graph and on each sampler's sample of it."""

    graph: str
    algorithm: str
    memory_limit: int | None
    family: str
    credit: str | None
    """None for a generated graph, and empty for a user's."""
    needs: dict[str, tuple[int, int, float]]
    """The device bytes, pinned bytes and resident share of every candidate that fits."""
    full: Timings
    samples: dict[str, Timings]
    """Empty for sources that are asked together, and for a race on live queries."""
    parameters: dict[str, Any] = field(default_factory=dict)
    together: Together | None = None
    wide: Timings | None = None
    """Part of the wide space, on the full graph."""
    kernels: str | None = None
    """The digest of the algorithm's code when the full graph was timed. None means the origin's."""

    @cached_property
    def query(self) -> QueryKind:
        return QueryKind(self.algorithm, tuple(sorted(self.parameters.items())), self.together)

    @property
    def key(self) -> Key:
        return self.graph, self.query.name, self.memory_limit is not None

    @property
    def parts(self) -> dict[str | None, Timings]:
        """The timings by sampler, with the full graph's under None."""
        return dict([(None, self.full), *self.samples.items()])

    def with_part(self, sampler: str | None, timings: Timings) -> "Case":
        if sampler is None:
            return replace(self, full=timings)
        return replace(self, samples=self.samples | {sampler: timings})

    @property
    def has_warm_setups(self) -> bool:
        """A race on live queries, which is a user's case with no sample, times its setups cold."""
        return bool(self.samples) or self.credit != ""


@dataclass
class Corpus:
    origin: Origin
    cases: dict[Key, Case] = field(default_factory=dict)

    def add(self, case: Case) -> None:
        self.cases[case.key] = case


def shipped_paths(backend: str) -> list[Path]:
    check_choice("backend", backend, list(_SHIPPED))
    return [host.shipped_folder("profiles") / f"{name}.jsonl.gz" for name in _SHIPPED[backend]]


def append(path: Path, case: Case) -> None:
    with path.open("ab") as file:
        file.write(_packed([case]))


def write(path: Path, corpus: Corpus) -> None:
    """As one gzip member, which is smaller than many."""
    write_file(path, _packed([replace(corpus.origin, version=VERSION), *corpus.cases.values()]))


def read(path: Path) -> Corpus:
    with reading(path, "corpus"):
        first, *lines = map(json.loads, _lines(path))
        if first["version"] not in range(1, VERSION + 1):
            raise InputError(f"{path} is a corpus of version {first['version']}, not {VERSION}")
        corpus = Corpus(msgspec.convert(first, Origin))
        for line in sorted(lines, key=lambda line: line["kind"] != "case"):
            is_case = line["kind"] == "case"
            corpus.add(msgspec.convert(line, Case) if is_case else _with_part(corpus, line))
    return corpus


def _with_part(corpus: Corpus, line: dict[str, Any]) -> Case:
    """A case with its `wide` or `energy` record of version 1 or 2. A window opens with watts."""
    key = graph, algorithm, _ = line["graph"], line["algorithm"], False
    if line["kind"] == "wide":
        wide = msgspec.convert(line["full"], Timings)
        bare = Case(graph, algorithm, None, graph, None, {}, Timings(wide.traits, [], None, {}), {})
        return replace(corpus.cases.get(key, bare), wide=wide)
    case = corpus.cases[key]
    others = {parsed(name).memory: window[0] for name, window in line["setups"].items()}
    others |= {"download": line["download"][0]} if line["download"] else {}
    queries = {name: window[0] for name, window in line["queries"].items()}
    return replace(case, full=case.full.with_watts(queries, others))


def _watts(phase: Phase | None) -> float | None:
    return phase.power.watts if phase and phase.power else None


def _lines(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file, suppress(EOFError):
        yield from file


def _packed(records: Sequence[Origin | Case]) -> bytes:
    lines = ({"kind": type(one).__name__.lower()} | _rounded(asdict(one)) for one in records)
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    return gzip.compress(text.encode(), mtime=0)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.4g}") if isinstance(value, float) and value % 1 else value
