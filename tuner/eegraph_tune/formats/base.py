"""What a file format provides, and what reading one gives."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from eegraph_tune.errors import InputError, LacksColumns
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.tables.table import Table
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels
from eegraph_tune.support.options import Values, check_choice
from eegraph_tune.support.reading_options import DUPLICATES, READING
from eegraph_tune.support.text import counted

TABLE_OPTIONS = ("columns", "bipartite", "skip_missing", "skip_lines")
ONLY_ARCS = "this format has only arcs, so each edge is written as two"


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. `None` leaves a matter to the file.

    `format` is a format's name, optionally with a variant: `galois:real`. `columns` picks source,
    target and optionally weight, by header name or by number from 1: `"from,to,km"`, `"2,3"`.
    Without `needs_weights`, a gap among a table's weights leaves the graph with none, and becomes
    its `weight_fault`. Without `reads_weights`, a table's weights are left out. A graph.bin is
    mapped for `one_pass`, and otherwise copied, so that writing over the file changes nothing.
    """

    format: str | None = None
    columns: str | None = None
    directed: bool | None = None
    drop_loops: bool = False
    weight_seed: int | None = None
    duplicates: str | None = None
    bipartite: bool | None = None
    skip_missing: bool = False
    skip_lines: int = 0
    encoding: str | None = None
    needs_weights: bool = True
    reads_weights: bool = True
    one_pass: bool = False

    def __post_init__(self) -> None:
        if self.weight_seed is not None and not 0 <= self.weight_seed < 2**64:
            raise InputError("the seed of --random-weights must be from 0 to 2^64 - 1")
        if self.duplicates is not None:
            check_choice("rule for --duplicates", self.duplicates, DUPLICATES)
        if self.skip_lines < 0:
            raise InputError("--skip-lines must be 0 or more")

    @staticmethod
    def of(options: Values, needs_weights: bool = False) -> "ReadOptions":
        """From the values of the `READING` options. Those that are absent are left to the file."""
        given = {one.name: options[one.name] for one in READING if one.name in options}
        seed = given.pop("random_weights", None)
        needed = needs_weights and seed is None and given.get("duplicates") != "count"
        return ReadOptions(**given, weight_seed=seed, needs_weights=needed)

    def as_stored(self) -> dict[str, object]:
        """A sweep's digest holds this: rename no key, and add one only where it is given."""
        first = ("format", "columns", "directed", "drop_loops", "weight_seed")
        later = ("duplicates", "bipartite", "skip_missing", "skip_lines", "encoding")
        given = [name for name in later if getattr(self, name) != getattr(ReadOptions, name)]
        return {name: getattr(self, name) for name in (*first, *given)}

    @property
    def says_table(self) -> bool:
        return any(getattr(self, name) for name in TABLE_OPTIONS)

    @property
    def counts_repeats(self) -> bool:
        """Whether a reader has to keep exact repeats, since they change the graph."""
        return self.duplicates in ("keep", "sum", "count")

    @property
    def variant(self) -> str:
        return (self.format or "").partition(":")[2].lower()


@dataclass(frozen=True)
class History:
    """What is known of how a graph came to be. graph.bin keeps it.

    `loops` is None until they are counted. `weight_seed` is set only while drawing weights with
    that seed would give exactly the graph's weights. `duplicates` is the rule that was asked for.
    """

    loops: int | None = None
    repeats: int = 0
    weight_seed: int | None = None
    duplicates: str | None = None


@dataclass(frozen=True)
class Read:
    """A reader's result."""

    graph: Graph
    history: History = History()
    columns: tuple[str, ...] = ()
    """What messages call the source's, the target's and any weight's column, in a table."""
    labels: Labels | None = None
    """The ids, where they may be objects that the graph cannot hold."""
    hides_edges: bool = False
    """Whether edges were left out because their weight is None."""


@dataclass(frozen=True)
class Loaded:
    """A graph, and what was understood of its file.

    `loops` counts the self-loops found, which are gone from `graph` if `loops_dropped`. `repeats`
    counts the edges that were merged into others. `inputs` are the files that were read, which no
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
    duplicates: str | None = None
    columns: tuple[str, ...] = ()
    read_seconds: float = 0.0
    build_seconds: float = 0.0
    """From when the last edge was read."""

    @property
    def history(self) -> History:
        loops = 0 if self.loops_dropped else self.loops
        return History(loops, self.repeats, self.weight_seed, self.duplicates)

    @property
    def summary(self) -> str:
        """One line: format, size, direction, weights, loops, repeats and a table's columns."""
        graph = self.graph
        if not graph.weighted:
            weights = "unweighted"
        elif self.weight_seed is not None:
            weights = f"random weights (seed {self.weight_seed})"
        else:
            weights = f"{'real' if graph.arrays.weights.dtype.kind == 'f' else 'integer'} weights"
        loops = counted(self.loops, "self-loop") + (" dropped" if self.loops_dropped else "")
        return (
            f"{self.format}: {size_of(graph)}, {'directed' if graph.directed else 'undirected'}, "
            f"{weights}, {loops}, {counted(self.repeats, 'repeat')} merged"
        ) + "".join(map("{} {}".format, ("; from", " to", ", weighted by"), self.columns))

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

    def refusal(self, cause: str) -> InputError:
        return InputError(f"cannot write {self.path}: {cause}")

    def require_weights(self, graph: Graph, low: int, high: int) -> None:
        """Refuse any weights that are not integers in this range."""
        if graph.weights is None:
            return
        found, real = graph.weight_range, graph.weights.dtype.kind == "f"
        if real or not low <= found.low <= found.high <= high:
            raise self.refusal(
                f"this format holds integer weights from {low} to {high:,}, and the graph's are "
                f"{'reals' if real else 'integers'} from {found.low} to {found.high}; "
                "choose another format, or replace them with --random-weights"
            )


@dataclass(frozen=True)
class Format:
    """One file format. A file's format is the first that can `recognise` it.

    Failing that, it is the first that the file `resembles`: a guess, or a damaged file whose
    reader can say what is wrong with it.
    `suffixes` choose the format of a file to write. They play no part in reading.
    """

    name: str
    recognise: Callable[[Source], object] = lambda _: False
    read: Callable[[Source, ReadOptions], Read] | None = None
    write: Callable[[Graph, Destination], None] | None = None
    suffixes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    resembles: Callable[[Source], object] = lambda _: False
    options: tuple[str, ...] = ()
    """Which of `TABLE_OPTIONS` its reader obeys."""
    table: Callable[[Source, ReadOptions], Table] | None = None
    """For a format that holds any table, so that it may be a part of one, or list vertices."""
    first_id: int | None = None
    """The number that its writer gives the first vertex, if it cannot hold ids."""
    only_arcs: bool = False
    """Whether its writer cannot say that a graph is undirected."""

    def load(self, source: Source, options: ReadOptions) -> Read:
        self.prepare(source, options)
        assert self.read
        try:
            read = self.read(source, options)
        except BadLine as fault:
            raise source.error(str(fault)) from None
        return read if "columns" in self.options else replace(read, columns=())

    def prepare(self, source: Source, options: ReadOptions) -> None:
        """Refuse the options that do not apply, and tell the source of those that do."""
        if options.columns and "columns" not in self.options:
            cause = f"--columns is for tables of edges, and this is {self.name}"
            raise LacksColumns(source.error(cause), is_table=False)
        for name in TABLE_OPTIONS:
            if getattr(options, name) and name not in self.options:
                raise source.error(f"--{name.replace('_', '-')} does not apply to {self.name}")
        source.keeps_repeats = options.counts_repeats


def size_of(graph: Graph) -> str:
    """`34 vertices, 156 arcs`."""
    vertices = f"{graph.vertices:,} {'vertex' if graph.vertices == 1 else 'vertices'}"
    return f"{vertices}{' with names' if graph.ids.named else ''}, {counted(graph.edges, 'arc')}"
