"""Turns whatever the caller holds into a graph that shares no memory with it."""

import io
import os
import sys
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from eegraph_tune import formats
from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.api import frames, tables
from eegraph_tune.api.keywords import PROGRESS, Progress, in_keywords, public, showing, warn
from eegraph_tune.api.networkx_edges import Edges
from eegraph_tune.errors import InputError, LacksColumns, own_errors
from eegraph_tune.formats import matrices
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import Labels, ObjectLabels
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import reading
from eegraph_tune.support.host import on_host
from eegraph_tune.support.options import DEVICE, Option, Values, as_path, checked, several, words
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import counted

_FILE, _MATRIX, _NETWORKX = "file", "sparse matrix", "NetworkX graph"
_FRAME, _EDGES, _LOADED = "data frame", "edge list", "loaded graph"
_TAKERS = {
    "format": [_FILE],
    "skip_lines": [_FILE],
    "columns": [_FILE, _FRAME],
    "bipartite": [_FILE, _FRAME, _EDGES],
    "skip_missing": [_FILE, _FRAME, _EDGES],
    "weight": [_NETWORKX],
}
_WEIGHT = Option(
    "weight", str, "The attribute that holds a NetworkX graph's weights.", if_none=False
)

_LACKING = object()

KEYWORDS = (*READING, _WEIGHT, *DEVICE, *DECLARED.values())


@dataclass(frozen=True)
class InputGraph:
    """The caller's graph. `name` is what a profile calls it."""

    loaded: formats.Loaded
    labels: Labels
    name: str
    read_by: Values = field(default_factory=dict)
    """The options for reading that made it, as a profile records them."""

    @property
    def graph(self) -> Graph:
        return self.loaded.graph

    @property
    def notes(self) -> tuple[str, ...]:
        return self.loaded.notes


class LoadedGraph:
    """A graph that `load` has converted. Pass it wherever a graph is taken, as often as needed."""

    def __init__(self, given: InputGraph) -> None:
        self._given = given

    def __repr__(self) -> str:
        return f"<LoadedGraph from {self._given.loaded.summary}>"

    @property
    def vertices(self) -> int:
        """The number of vertices."""
        return self._given.graph.vertices

    @property
    def edges(self) -> int:
        """The number of arcs: an undirected edge is two."""
        return self._given.graph.edges

    @property
    def ids(self) -> np.ndarray:
        """Every vertex's id, in the order of a result's values."""
        return self._given.labels.array

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or left out in reading."""
        return tuple(map(in_keywords, self._given.notes))

    def save(self, path: str | os.PathLike[str]) -> tuple[str, ...]:
        """Write it as graph.bin, or as the suffix says. Returns notes on what the file lacks."""
        loaded = self._given.loaded
        if isinstance(self._given.labels, ObjectLabels):
            raise InputError("a file holds ids that are all integers or all text; these are not")
        with own_errors():
            target = as_path("path", path)
            notes = formats.save(loaded.graph, target, None, loaded.inputs, loaded.history)
        warn(notes)
        return tuple(map(in_keywords, notes))


@public(*READING, _WEIGHT, PROGRESS)
def load(graph: Any, *, progress: Progress = False, **options: Any) -> LoadedGraph:
    """Convert a graph once, for any number of calls to `run`, `prepare` and `recommend`.

    `graph` is anything that those take, and the keywords are their options for reading.
    """
    with own_errors(), showing(progress):
        return LoadedGraph(read(graph, checked(options, (*READING, _WEIGHT))))


def from_profile(data: Any, profile: Profile | None, given: Collection[str]) -> Values:
    """The options for reading `data` that a profile supplies. Those given to `load` win too."""
    if profile is None:
        return {}
    if (kind := _kind(on_host(data))) == _FILE:
        return reading.for_file(profile, given, as_path("graph", data))
    given = {*given, *(data._given.read_by if kind == _LOADED else ())}
    taken = [option for option, takers in _TAKERS.items() if kind in takers]
    return reading.for_object(profile, given, f"({kind})", taken)


def read(data: Any, keywords: Values) -> InputGraph:
    """The graph, once the caller has been warned of what was assumed or left out in reading it."""
    data, columns = on_host(data), keywords["columns"]
    kind, columns = (
        _kind(data),
        columns if isinstance(columns, str) else several("columns", columns),
    )
    made = _converted(data, kind, columns, keywords)
    told = data._given.notes if kind == _LOADED else ()
    warn(text for text in made.notes if text not in told)
    spelt = ",".join(columns) if kind == _FILE and not isinstance(columns, str) else columns
    used = reading.recorded({**keywords, "columns": spelt or None})
    return replace(made, read_by={**made.read_by, **dict(used)})


def _converted(data: Any, kind: str, columns: Any, keywords: Values) -> InputGraph:
    for option, takers in _TAKERS.items():
        if (columns if option == "columns" else keywords[option]) and kind not in takers:
            cause = f"{option} applies to a {' or a '.join(takers)}, not to this {kind}"
            raise LacksColumns(cause, is_table=False) if option == "columns" else InputError(cause)
    listed = ",".join(words("columns", columns)) if kind == _FILE else None
    options = formats.ReadOptions.of({**keywords, "columns": listed or None})
    if kind == _FILE:
        path = as_path("graph", data)
        loaded = formats.load(path, options)
        loaded = replace(loaded, inputs=(*loaded.inputs, path))  # it may be a folder of parts
        return InputGraph(loaded, Labels(loaded.graph.ids), str(path))
    if kind == _LOADED:
        return _adjusted(data._given, options)
    if kind == _NETWORKX and data.is_multigraph():
        options = replace(options, duplicates=options.duplicates or "keep")
    source = Source(f"the {kind}", io.BytesIO(), keeps_repeats=options.counts_repeats)
    if kind == _MATRIX:
        made, labels = _of_matrix(source, data, options)
    elif kind == _NETWORKX:
        made, labels = _of_networkx(source, data, keywords["weight"])
    elif kind == _EDGES:
        made, labels = tables.of_columns(source, options, tables.array_columns(source, data))
    elif _is(data, "pandas", "DataFrame"):
        made, labels = frames.of_pandas(source, options, data, columns)
    else:
        table = data.collect() if _is(data, "polars", "LazyFrame") else data
        made, labels = frames.of_arrow(source, options, table, columns)
    return InputGraph(formats.adjusted(made, options, kind, source.notes), labels, f"({kind})")


def _adjusted(given: InputGraph, options: formats.ReadOptions) -> InputGraph:
    was = given.loaded
    loaded = formats.adjusted(formats.Read(was.graph, was.history), options, was.format, was.notes)
    notes = tuple(dict.fromkeys(loaded.notes))
    return replace(given, loaded=replace(loaded, notes=notes, inputs=was.inputs))


def _kind(data: object) -> str:
    if isinstance(data, str | os.PathLike):
        return _FILE
    if isinstance(data, LoadedGraph):
        return _LOADED
    if isinstance(data, np.ndarray | tuple | list):
        return _EDGES
    for module, name, kind in (
        ("scipy.sparse", "sparray", _MATRIX),
        ("scipy.sparse", "spmatrix", _MATRIX),
        ("networkx", "Graph", _NETWORKX),
        ("pandas", "DataFrame", _FRAME),
        ("polars", "LazyFrame", _FRAME),
    ):
        if _is(data, module, name):
            return kind
    if hasattr(data, "__arrow_c_stream__") and type(data).__name__ not in (
        "Series",
        "ChunkedArray",
    ):
        return _FRAME
    raise InputError(
        "a graph is a path, a sparse matrix, an array or list of edges, a table from pandas, "
        f"polars, Arrow or DuckDB, or a NetworkX graph, not {type(data).__name__}"
    )


def _is(data: object, module: str, name: str) -> bool:
    """A library that has not been imported cannot have made `data`, so none is imported here."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _of_matrix(source: Source, matrix: Any, options: formats.ReadOptions) -> tables.Made:
    if matrix.ndim != 2:
        raise source.error(f"its shape is {matrix.shape}, so it is no graph")
    matrices.expect_square(source, *matrix.shape)
    try:
        entries = matrices.entries_of(matrix.copy(), options)
    except (ValueError, TypeError, IndexError) as error:
        raise source.error(f"it is damaged: {error}") from None
    made = matrices.of_entries(source, options, entries)
    return made, Labels(made.graph.ids)


def _of_networkx(source: Source, graph: Any, attribute: Hashable) -> tables.Made:
    """As in NetworkX, an edge that lacks the attribute weighs 1, and one with None is absent.

    With False for the attribute, none is read.
    """
    source.expect_vertices(len(graph))
    name, edges = attribute or "weight", Edges(graph)
    column = [] if attribute is False else edges.column(name, _LACKING)
    ends, weights, fault = [edges.sources, edges.targets], None, None
    if attribute and column and all(weight is _LACKING for weight in column):
        raise source.error(f"no edge has the attribute {attribute!r}")
    present = np.array([weight is not None for weight in column], bool)
    if absent := int(np.count_nonzero(~present)):
        column, ends = list(compress(column, present)), [end[present] for end in ends]
        source.notes.append(
            f"left out {counted(absent, 'edge')} whose {name!r} is None; weight=None keeps them"
        )
    count, lacking = len(column), sum(weight is _LACKING for weight in column)
    if lacking < count:
        filled = (1 if weight is _LACKING else weight for weight in column)
        try:
            weights = tables.weights_of(np.fromiter(filled, object, count))
        except BadLine as bad:
            fault = str(source.error(f"{bad} (attribute {name!r}); weight=None leaves them out"))
        if lacking:
            those = f"{lacking:,} of the {counted(count, 'edge')}"
            source.notes.append(f"the attribute {name!r} is missing from {those}; each weighs 1")
    made, labels = tables.of_codes(
        source, edges.nodes, ends[0], ends[1], weights, graph.is_directed()
    )
    return replace(made, graph=replace(made.graph, weight_fault=fault)), labels
