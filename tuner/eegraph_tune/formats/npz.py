"""A sparse matrix as `scipy.sparse.save_npz` writes it."""

import math
import zipfile
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import compressed_rows, matrices
from eegraph_tune.formats.base import Format, History, Read, ReadOptions
from eegraph_tune.formats.opening import DAMAGE, expansion_limit
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

_BAD_MATRIX = (*DAMAGE, KeyError, TypeError, IndexError, AttributeError, OverflowError)


def _read(source: Source, options: ReadOptions) -> Read:
    try:
        _check_claims(source)
        matrix = _matrix(source)
    except _BAD_MATRIX as error:
        raise source.error(f"this is not a sound SciPy sparse matrix: {error}") from None
    weights = matrix.data
    if weights.dtype.kind not in "biuf":
        raise source.error(matrices.COMPLEX)
    if not (finite := np.isfinite(weights)).all():
        entry = finite.argmin()
        where = f"({matrix.row[entry]}, {matrix.col[entry]})"
        raise source.error(f"the weight {weights[entry]} at {where} is not a finite number")
    ids = VertexIds(matrix.shape[0])
    if weights.dtype.kind == "b":
        built = from_edges(matrix.row[weights], matrix.col[weights], None, ids, directed=True)
    else:
        try:
            built = from_edges(matrix.row, matrix.col, weights, ids, directed=True)
        except InputError as error:
            raise source.error(str(error)) from None
    return compressed_rows.paired(Read(built.graph, History(repeats=built.repeats)), options)


def _check_claims(source: Source) -> None:
    """NumPy allocates what an array's header claims, so check the claims first."""
    archive = zipfile.ZipFile(source.file)
    size = sum(member.file_size for member in archive.infolist())
    limit = min(expansion_limit(source.size), host.available_memory() or size)
    if size > limit:
        raise source.error(
            f"it expands to {format_bytes(size)}; the limit is {format_bytes(limit)}"
        )
    for member in archive.infolist():
        with archive.open(member) as stream:
            first = np.lib.format.read_magic(stream) == (1, 0)
            header = getattr(np.lib.format, f"read_array_header_{1 if first else 2}_0")
            shape, _, dtype = header(stream)
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise source.error(f"its array {member.filename!a} claims more values than it holds")
    if "format.npy" not in archive.namelist():
        raise source.error("it holds NumPy arrays, but no matrix from scipy.sparse.save_npz")


def _matrix(source: Source) -> Any:
    from scipy import sparse

    source.file.seek(0)
    with np.load(source.file, allow_pickle=False) as arrays:
        rows, columns = arrays["shape"].tolist()
    matrices.expect_square(source, rows, columns)
    source.file.seek(0)
    matrix = sparse.load_npz(source.file)
    if hasattr(matrix, "check_format"):  # SciPy's conversions trust the indices
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():
            raise source.error("the offsets decrease")
    entries = matrix.tocoo()
    if matrix.format == "bsr":  # its blocks are padded with zeros
        entries.eliminate_zeros()
    return entries


FORMAT = Format("npz", lambda source: source.head.startswith(b"PK\3\4"), _read, aliases=("scipy",))
