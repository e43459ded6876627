"""What a file format provides, and what reading one gives."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from eegraph_tune.formats.source import Source
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.options import Values


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. `None` leaves a matter to the file.

    `format` is a format's name, optionally with a variant: `galois:real`. `columns` picks source,
    target and optionally weight, by header name or by number from 1: `"from,to,km"`, `"2,3"`.
    """

    format: str | None = None
    columns: str | None = None
    directed: bool | None = None
    drop_loops: bool = False
    weight_seed: int | None = None

    @staticmethod
    def of(options: Values) -> "ReadOptions":
        """From the values of the `READING` options. Those that are absent are left to the file."""
        return ReadOptions(
            format=options.get("format"),
            columns=options.get("columns"),
            directed=options.get("directed"),
            drop_loops=options.get("drop_loops", False),
            weight_seed=options.get("random_weights"),
        )

    def as_stored(self) -> dict[str, object]:
        """A sweep's digest holds this: rename no key, and add one only where it is given."""
        return {
            "format": self.format,
            "columns": self.columns,
            "directed": self.directed,
            "drop_loops": self.drop_loops,
            "weight_seed": self.weight_seed,
        }

    @property
    def variant(self) -> str:
        return (self.format or "").partition(":")[2].lower()


@dataclass(frozen=True)
class History:
    """What is known of how a graph came to be. graph.bin keeps it.

    `loops` is None until they are counted. `weight_seed` is set only while drawing weights with
    that seed would give exactly the graph's weights.
    """

    loops: int | None = None
    repeats: int = 0
    weight_seed: int | None = None


@dataclass(frozen=True)
class Read:
    """A reader's result."""

    graph: Graph
    history: History = History()


@dataclass(frozen=True)
class Loaded:
    """A graph, and what was understood of its file.

    `loops` counts the self-loops found, which are gone from `graph` if `loops_dropped`. `repeats`
    counts the exact repeats that were merged. `inputs` are the files that were read, which no
    output may replace.
    """

    graph: Graph
    format: str
    loops: int
    repeats: int
    notes: tuple[str, ...] = ()
    loops_dropped: bool = False
    weight_seed: int | None = None
    inputs: tuple[Path, ...] = ()

    @property
    def history(self) -> History:
        return History(0 if self.loops_dropped else self.loops, self.repeats, self.weight_seed)

    @property
    def summary(self) -> str:
        """One line: format, size, direction, weights, loops and repeats."""
        graph = self.graph
        if graph.weights is None:
            weights = "unweighted"
        elif self.weight_seed is not None:
            weights = f"random weights (seed {self.weight_seed})"
        else:
            weights = "real weights" if graph.weights.dtype.kind == "f" else "integer weights"
        loops = counted(self.loops, "self-loop") + (" dropped" if self.loops_dropped else "")
        return (
            f"{self.format}: {size_of(graph)}, {'directed' if graph.directed else 'undirected'}, "
            f"{weights}, {loops}, {counted(self.repeats, 'repeat')} merged"
        )

    def facts(self) -> dict[str, object]:
        """The summary and a little more, as plain values."""
        graph, weights = self.graph, self.graph.weights
        return {
            "format": self.format,
            "vertices": graph.vertices,
            "edges": graph.edges,
            "directed": graph.directed,
            "weighted": weights is not None,
            "weight_type": None if weights is None else weights.dtype.name,
            "min_weight": None if weights is None else graph.weight_range.low,
            "max_weight": None if weights is None else graph.weight_range.high,
            "weight_seed": self.weight_seed,
            "ids": "names" if graph.ids.named else "integers",
            "loops": self.loops,
            "loops_dropped": self.loops_dropped,
            "repeats": self.repeats,
            "max_degree_vertex": graph.ids.label(graph.max_degree_vertex),
        }


@dataclass(frozen=True)
class Destination:
    """Where a writer puts a graph. Its files appear together, once the writer has returned.

    `name` is the file's name in lower case, without a compression suffix. `open()` opens `path`,
    and `open(other)` a companion. The writer adds to `notes` whatever the format cannot hold.
    """

    path: Path
    name: str
    open: Callable[..., AbstractContextManager[IO[bytes]]]
    history: History = History()
    notes: list[str] = field(default_factory=list)

    @property
    def loops(self) -> int:
        return self.history.loops or 0


@dataclass(frozen=True)
class Format:
    """One file format. A file's format is the first that can `recognise` it.

    Failing that, it is the first that the file `resembles`: a guess, or a damaged file whose
    reader can say what is wrong with it.
    `suffixes` choose the format of a file to write. They play no part in reading.
    """

    name: str
    recognise: Callable[[Source], bool] | None = None
    read: Callable[[Source, ReadOptions], Read] | None = None
    write: Callable[[Graph, Destination], None] | None = None
    suffixes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    has_columns: bool = False
    resembles: Callable[[Source], bool] | None = None

    def recognises(self, source: Source) -> bool:
        return self.recognise is not None and self.recognise(source)

    def load(self, source: Source, options: ReadOptions) -> Read:
        if options.columns and not self.has_columns:
            raise source.error(f"--columns is for tables of edges, and this is {self.name}")
        assert self.read
        return self.read(source, options)


def counted(count: int, one: str, many: str | None = None) -> str:
    """`1 arc`, `2,048 arcs`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def size_of(graph: Graph) -> str:
    """`34 vertices, 156 arcs`."""
    vertices = counted(graph.vertices, "vertex", "vertices")
    return f"{vertices}{' with names' if graph.ids.named else ''}, {counted(graph.edges, 'arc')}"
