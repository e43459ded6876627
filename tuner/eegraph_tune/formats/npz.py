"""A sparse matrix as `scipy.sparse.save_npz` writes it."""

import zipfile
from typing import Any

from eegraph_tune.formats import matrices
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.opening import DAMAGE, expansion_limit
from eegraph_tune.formats.source import Source
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

_BAD_MATRIX = (*DAMAGE, KeyError, TypeError, IndexError, AttributeError, OverflowError, MemoryError)


def _read(source: Source, options: ReadOptions) -> Read:
    try:
        entries = _entries(source, options)
    except _BAD_MATRIX as error:
        raise source.error(f"this is not a sound SciPy sparse matrix: {error}") from None
    return matrices.of_entries(source, options, entries)


def _entries(source: Source, options: ReadOptions) -> Any:
    from scipy import sparse

    archive = zipfile.ZipFile(source.file)
    size = sum(member.file_size for member in archive.infolist())
    if size > (limit := min(expansion_limit(source.size), host.available_memory() or size)):
        cause = f"it expands to {format_bytes(size)}; the limit is {format_bytes(limit)}"
        raise source.error(cause)
    if "format.npy" not in archive.namelist():
        raise source.error("it holds NumPy arrays, but no matrix from scipy.sparse.save_npz")
    source.file.seek(0)
    matrix = sparse.load_npz(source.file)
    rows, columns = matrix.shape
    matrices.expect_square(source, rows, columns)
    return matrices.entries_of(matrix, options)


FORMAT = Format("npz", lambda source: source.head.startswith(b"PK\3\4"), _read, aliases=("scipy",))
