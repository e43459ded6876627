"""Turns whatever the caller holds into a graph that shares no memory with it."""

import io
import os
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune import formats
from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.api import tables
from eegraph_tune.errors import InputError
from eegraph_tune.formats import compressed_rows, matrices
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.labels import Labels
from eegraph_tune.support.host import on_host
from eegraph_tune.support.options import DEVICE, Option, Values, as_path, several, words
from eegraph_tune.support.reading_options import READING

_FILE, _MATRIX, _NETWORKX = "file", "sparse matrix", "NetworkX graph"
_FRAME, _EDGES = "data frame", "edge list"


@dataclass(frozen=True)
class InputGraph:
    """The caller's graph. `name` is what a profile calls it."""

    graph: Graph
    labels: Labels
    name: str
    notes: tuple[str, ...]


def read(data: Any, keywords: Values) -> InputGraph:
    data = on_host(data)
    kind, columns = _kind(data), keywords["columns"]
    columns = columns if isinstance(columns, str) else several("columns", columns)
    for option, value, takers in (
        ("format", keywords["format"], [_FILE]),
        ("columns", columns, [_FILE, _FRAME]),
        ("weight", keywords["weight"], [_NETWORKX]),
    ):
        if value and kind not in takers:
            raise InputError(f"{option} applies to a {' or a '.join(takers)}, not to this {kind}")
    listed = ",".join(words("columns", columns)) if kind == _FILE else None
    options = formats.ReadOptions.of({**keywords, "columns": listed or None})
    if kind == _FILE:
        path = as_path("graph", data)
        loaded = formats.load(path, options)
        return InputGraph(loaded.graph, Labels(loaded.graph.ids), str(path), loaded.notes)
    source = Source(f"the {kind}", io.BytesIO())
    if kind == _MATRIX:
        made, labels = _of_matrix(source, data, options)
    elif kind == _NETWORKX:
        made, labels = _of_networkx(source, data, keywords["weight"])
    elif kind == _FRAME:
        table = tables.frame_columns(source, data, columns)
        made, labels = tables.of_columns(source, table, options.directed)
    else:
        made, labels = tables.of_columns(
            source, tables.array_columns(source, data), options.directed
        )
    loaded = formats.adjusted(made, options, kind, source.notes)
    return InputGraph(loaded.graph, labels, f"({kind})", loaded.notes)


def _kind(data: object) -> str:
    """A library that has not been imported cannot have made `data`, so none is imported here."""
    if isinstance(data, str | os.PathLike):
        return _FILE
    if isinstance(data, np.ndarray | tuple | list):
        return _EDGES
    for module, name, kind in (
        ("scipy.sparse", "sparray", _MATRIX),
        ("scipy.sparse", "spmatrix", _MATRIX),
        ("networkx", "Graph", _NETWORKX),
        ("pandas", "DataFrame", _FRAME),
    ):
        if isinstance(data, getattr(sys.modules.get(module), name, ())):
            return kind
    raise InputError(
        "a graph is a path, a sparse matrix, an array or list of edges, a pandas data frame or "
        f"a NetworkX graph, not {type(data).__name__}"
    )


def _of_matrix(source: Source, matrix: Any, options: formats.ReadOptions) -> tables.Made:
    if matrix.ndim != 2:
        raise source.error(f"its shape is {matrix.shape}, so it is no graph")
    matrices.expect_square(source, *matrix.shape)
    try:
        entries = _entries(matrix.copy())
    except (ValueError, TypeError, IndexError) as error:
        raise source.error(f"it is damaged: {error}") from None
    rows, columns, ids = entries.row, entries.col, VertexIds(matrix.shape[0])
    if entries.dtype.kind == "b":
        built = from_edges(rows[entries.data], columns[entries.data], None, ids, directed=True)
    else:
        weights = tables.weights_of(source, entries.data) if entries.nnz else None
        built = from_edges(rows, columns, weights, ids, directed=True)
    return compressed_rows.paired(formats.Read(built.graph), options), Labels(ids)


def _entries(matrix: Any) -> Any:
    """As coordinates, with repeated entries summed. SciPy's conversions trust the indices."""
    if not hasattr(matrix, "indptr"):
        matrix = matrix.tocoo().tocsr()
    matrix.check_format(full_check=True)
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("the offsets decrease")
    rows = matrix.tocsr()
    rows.sum_duplicates()
    if matrix.format == "bsr":  # zeros there only fill the blocks
        rows.eliminate_zeros()
    return rows.tocoo()


def _of_networkx(source: Source, graph: Any, attribute: str | None) -> tables.Made:
    """As in NetworkX, an edge that lacks the attribute weighs 1."""
    places = {node: place for place, node in enumerate(graph)}
    source.expect_vertices(len(places))
    edges = list(graph.edges(data=attribute or "weight", default=None))
    weights = None
    if any(weight is not None for _, _, weight in edges):
        filled = (1 if weight is None else weight for _, _, weight in edges)
        weights = tables.weights_of(source, np.fromiter(filled, object, len(edges)))
    elif attribute and edges:
        raise source.error(f"no edge has the attribute {attribute!r}")
    sources, targets = ([places[edge[end]] for edge in edges] for end in (0, 1))
    return tables.of_codes(list(places), sources, targets, weights, graph.is_directed())


_WEIGHT = Option("weight", str, "The attribute that holds a NetworkX graph's weights.")

KEYWORDS = (*READING, _WEIGHT, *DEVICE, *DECLARED.values())
