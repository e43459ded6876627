"""Turns whatever the caller holds into a graph that shares no memory with it."""

import io
import os
from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune import formats
from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.api import frames, tables
from eegraph_tune.api.keywords import PROGRESS, Progress, public, showing, warn
from eegraph_tune.api.loaded import InputGraph, LoadedGraph
from eegraph_tune.api.networkx_edges import Edges
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError, LacksColumns, own_errors
from eegraph_tune.formats import matrices, stopwatch
from eegraph_tune.formats.edges import of_listed
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text.fields import BadLine, weights_of
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.labels import Labels
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running import building, reading
from eegraph_tune.support.foreign import is_array, is_of
from eegraph_tune.support.host import on_host
from eegraph_tune.support.options import (
    BUILDING,
    DEVICE,
    Option,
    Values,
    as_path,
    checked,
    several,
    words,
)
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import counted

_FILE, _MATRIX, _NETWORKX = "file", "sparse matrix", "NetworkX graph"
_FRAME, _EDGES, _LOADED = "data frame", "edge list", "loaded graph"
_GEOMETRIC = "PyTorch Geometric graph"
_TAKERS = {
    "format": [_FILE],
    "skip_lines": [_FILE],
    "encoding": [_FILE],
    "columns": [_FILE, _FRAME],
    "bipartite": [_FILE, _FRAME, _EDGES],
    "skip_missing": [_FILE, _FRAME, _EDGES],
    "weight": [_NETWORKX],
}
_ABSENT = object()
_WEIGHT = Option(
    "weight", str, "The attribute that holds a NetworkX graph's weights.", if_none=False
)


KEYWORDS = (*READING, _WEIGHT, *DEVICE, *DECLARED.values())


@public(*READING, _WEIGHT, *BUILDING, PROGRESS)
def load(graph: Any, *, progress: Progress = False, **options: Any) -> LoadedGraph:
    """Convert a graph once, for any number of calls to `run`, `prepare` and `recommend`.

    `graph` is anything that those take, and the keywords are their options for reading.
    A large graph is built on the GPU, unless `backend` is "cpu".
    """
    with own_errors(), showing(progress):
        values = checked(options, (*READING, _WEIGHT, *BUILDING))
        return LoadedGraph(read(graph, values, building.engine_for(values)))


def from_profile(data: Any, profile: Profile | None, given: Collection[str]) -> Values:
    """The options for reading `data` that a profile supplies. Those given to `load` win too."""
    if profile is None:
        return {}
    if (kind := _kind(data)) == _FILE:
        return reading.for_file(profile, given, as_path("graph", data))
    given = {*given, *(data._given.read_by if kind == _LOADED else ())}
    taken = [option for option, takers in _TAKERS.items() if kind in takers]
    return reading.for_object(profile, given, f"({kind})", taken)


def read(data: Any, keywords: Values, engine: EngineOptions) -> InputGraph:
    """The graph, once the caller has been warned of what was assumed or left out in reading it."""
    kind, columns = _kind(data), keywords["columns"]
    columns = columns if isinstance(columns, str) else several("columns", columns)
    with building.on(engine):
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
    given, hides_edges = _in_memory(data, kind, options, columns, keywords["weight"])
    if not hides_edges:
        return given
    whole, _ = _in_memory(data, kind, replace(options, reads_weights=False), columns, False)
    needs_none = options.weight_seed is not None or options.duplicates == "count"
    return whole if needs_none else replace(given, unweighted=whole)


def _in_memory(
    data: Any, kind: str, options: formats.ReadOptions, columns: frames.Wanted, weight: Hashable
) -> tuple[InputGraph, bool]:
    """The graph, and whether weights of None hide some of its edges."""
    source = Source(f"the {kind}", io.BytesIO(), keeps_repeats=options.counts_repeats)
    with stopwatch.Stopwatch() as watch:
        made = _of_kind(source, data, kind, options, columns, weight)
        if made.hides_edges:
            source.notes.append("an edge whose weight is None is absent wherever weights are read")
        loaded = watch.stamped(formats.adjusted(made, options, kind, source.notes))
    return InputGraph(loaded, made.labels or Labels(made.graph.ids), f"({kind})"), made.hides_edges


def _of_kind(
    source: Source,
    data: Any,
    kind: str,
    options: formats.ReadOptions,
    columns: frames.Wanted,
    weight: Hashable,
) -> formats.Read:
    if kind == _MATRIX:
        return _of_matrix(source, on_host(data), options)
    if kind == _NETWORKX:
        return _of_networkx(source, data, weight)
    if kind == _GEOMETRIC:
        return tables.of_geometric(source, options, data)
    if kind == _EDGES:
        return tables.of_arrays(source, options, data)
    if is_of(data, "pandas", "DataFrame"):
        return frames.of_pandas(source, options, data, columns)
    if is_of(data, "cudf", "DataFrame"):
        return frames.of_cudf(source, options, data, columns)
    table = data.collect() if is_of(data, "polars", "LazyFrame") else data
    return frames.of_arrow(source, options, table, columns)


def _adjusted(given: InputGraph, options: formats.ReadOptions) -> InputGraph:
    if given.unweighted and options.weight_seed is not None:
        return _adjusted(given.unweighted, options)
    was = given.loaded
    read = formats.Read(was.graph, was.history, was.columns)
    loaded = formats.adjusted(read, options, was.format, was.notes)
    loaded = replace(loaded, notes=tuple(dict.fromkeys(loaded.notes)), inputs=was.inputs)
    unweighted = given.unweighted and _adjusted(given.unweighted, options)
    shelf = given.shelf if loaded.graph is was.graph else None  # another would only fill it
    return replace(given, loaded=loaded, unweighted=unweighted, shelf=shelf)


def _kind(data: object) -> str:
    if isinstance(data, str | os.PathLike):
        return _FILE
    if isinstance(data, LoadedGraph):
        return _LOADED
    if hasattr(type(data), "tocoo"):  # SciPy's or CuPy's
        return _MATRIX
    if isinstance(data, tuple | list) or is_array(data):
        return _EDGES
    for module, name, kind in (
        ("torch_geometric.data", "Data", _GEOMETRIC),
        ("cudf", "DataFrame", _FRAME),
        ("networkx", "Graph", _NETWORKX),
        ("pandas", "DataFrame", _FRAME),
        ("polars", "LazyFrame", _FRAME),
    ):
        if is_of(data, module, name):
            return kind
    if hasattr(data, "__arrow_c_stream__") and type(data).__name__ not in (
        "Series",
        "ChunkedArray",
    ):
        return _FRAME
    raise InputError(
        "a graph is a path, a sparse matrix, an array or list of edges, a table from pandas, "
        f"polars, Arrow, DuckDB or cuDF, or a NetworkX graph, not {type(data).__name__}"
    )


def _of_matrix(source: Source, matrix: Any, options: formats.ReadOptions) -> formats.Read:
    if matrix.ndim != 2:
        raise source.error(f"its shape is {matrix.shape}, so it is no graph")
    matrices.expect_square(source, *matrix.shape)
    try:
        entries = matrices.entries_of(matrix.copy(), options)
    except (ValueError, TypeError, IndexError) as error:
        raise source.error(f"it is damaged: {error}") from None
    return matrices.of_entries(source, options, entries)


def _of_networkx(source: Source, graph: Any, attribute: Hashable) -> formats.Read:
    """As in NetworkX, an edge that lacks the attribute weighs 1, and None hides it.

    With False, no attribute is read.
    """
    name, edges = attribute or "weight", Edges(graph)
    column = [] if attribute is False else edges.column(name, _ABSENT)
    arcs, fault, count = Arcs(edges.sources, edges.targets), None, len(column)
    lacking = sum(weight is _ABSENT for weight in column)
    if lacking < count:
        present = [1 if weight is _ABSENT else weight for weight in column if weight is not None]
        try:
            weights = weights_of(np.fromiter(present, object, len(present)))
            kept = np.array([weight is not None for weight in column])
            arcs = Arcs(edges.sources[kept], edges.targets[kept], weights)
        except BadLine as bad:
            fault = str(source.error(f"{bad} (attribute {name!r}); weight=None leaves them out"))
        if lacking:
            those = f"{lacking:,} of the {counted(count, 'edge')}"
            source.notes.append(f"the attribute {name!r} is missing from {those}; each weighs 1")
    elif attribute and count:
        raise source.error(f"no edge has the attribute {attribute!r}")
    made = of_listed(source, edges.nodes, arcs, graph.is_directed())
    hides_edges = len(arcs.sources) < len(edges.sources)
    return replace(made, graph=made.graph.described(weight_fault=fault), hides_edges=hides_edges)
