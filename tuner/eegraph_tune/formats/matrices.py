"""What it takes for a sparse matrix to be a graph. Entry (i, j) is an arc from i to j."""

from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import compressed_rows
from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.edges import Edges, graph_of
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.ids import VertexIds

COMPLEX = "its values are complex, and a weight has to be a real number"


def expect_square(source: Source, rows: int, columns: int, line: int | None = None) -> None:
    if rows != columns:
        shape = f"{rows:,} rows and {columns:,} columns"
        raise source.error(f"the matrix is not square: it has {shape}, so it is no graph", line)
    source.expect_vertices(rows, line)


def build(source: Source, options: ReadOptions, edges: Edges, size: int, symmetry: str) -> Read:
    """The graph of entries that are numbered from 1. Only a `general` matrix lists them all."""
    if symmetry == "skew-symmetric":
        source.notes.append("the matrix is skew-symmetric: each reverse arc has the negated weight")
        for sources, targets, weights in edges:
            off = sources != targets
            negated = None if weights is None else np.negative(weights[off])
            edges.add(targets[off], sources[off], negated)
    directed = symmetry in ("general", "skew-symmetric") and options.directed is not False
    return edges.build_numbered(source, size, directed)


def entries_of(matrix: Any, options: ReadOptions) -> Any:
    """A SciPy matrix as coordinates. Repeated entries add up, as there, unless a rule is given.

    It may change the matrix. A damaged one is a ValueError: SciPy's conversions trust the indices.
    """
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
            raise ValueError("the offsets decrease")
        entries = matrix
    else:
        entries = matrix.tocoo()
        entries = type(entries)((entries.data, (entries.row, entries.col)), entries.shape)
    if not options.duplicates:
        entries = entries.tocsr()
        entries.sum_duplicates()
    entries = entries.tocoo()
    if matrix.format == "bsr":  # zeros there only fill the blocks
        entries.eliminate_zeros()
    return entries


def of_entries(source: Source, options: ReadOptions, entries: Any) -> Read:
    """The graph of what `entries_of` gave. Truth values are no weights."""
    rows, columns, weights = entries.row, entries.col, entries.data
    if weights.dtype.kind not in "biuf":
        raise source.error(COMPLEX)
    if not (finite := np.isfinite(weights)).all():
        at = finite.argmin()
        where = f"({rows[at]}, {columns[at]})"
        raise source.error(f"the weight {weights[at]} at {where} is not a finite number")
    if weights.dtype.kind == "b":
        rows, columns, weights = rows[weights], columns[weights], None
    ids, weights = VertexIds(entries.shape[0]), weights if entries.nnz else None
    try:
        read = graph_of(
            source, [lambda: Arcs(rows, columns, weights)], len(rows), ids, directed=True
        )
    except InputError as error:
        raise source.error(str(error)) from None
    return compressed_rows.paired(read, options)
