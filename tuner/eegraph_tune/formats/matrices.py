"""Sparse matrices as graphs, SciPy's in memory and in .npz too. Entry (i, j) is an arc i to j."""

import zipfile
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import compressed_rows
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges, graph_of
from eegraph_tune.formats.opening import DAMAGE, expansion_limit
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

COMPLEX = "its values are complex, and a weight has to be a real number"
_ZIP = b"PK\3\4"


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
    arcs = Arcs(rows, columns, weights)
    try:
        read = graph_of(source, [lambda: arcs], len(rows), ids, directed=True)
    except InputError as error:
        raise source.error(str(error)) from None
    return compressed_rows.paired(read, options)


def _read_npz(source: Source, options: ReadOptions) -> Read:
    from scipy import sparse

    is_zip = source.head.startswith(_ZIP)  # and then `opening` has found it sound
    members = zipfile.ZipFile(source.file).infolist() if is_zip else []
    size = sum(member.file_size for member in members)
    if size > (limit := min(expansion_limit(source.size), host.available_memory() or size)):
        cause = f"it expands to {format_bytes(size)}; the limit is {format_bytes(limit)}"
        raise source.error(cause)
    if not any(member.filename == "format.npy" for member in members):
        raise source.error("it holds no matrix from scipy.sparse.save_npz")
    source.file.seek(0)
    try:
        rows, columns = (matrix := sparse.load_npz(source.file)).shape
        expect_square(source, rows, columns)
        entries = entries_of(matrix, options)
    except (*DAMAGE, LookupError, TypeError, AttributeError, OverflowError, MemoryError) as error:
        raise source.error(f"this is not a sound SciPy sparse matrix: {error}") from None
    return of_entries(source, options, entries)


NPZ = Format("npz", lambda source: source.head.startswith(_ZIP), _read_npz, aliases=("scipy",))
