"""A sparse matrix as `scipy.sparse.save_npz` writes it."""

import math
import zipfile
from typing import Any

import numpy as np

from eegraph_tune.formats import matrices
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.opening import DAMAGE, expansion_limit
from eegraph_tune.formats.source import Source
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

_BAD_MATRIX = (*DAMAGE, KeyError, TypeError, IndexError, AttributeError, OverflowError)


def _read(source: Source, options: ReadOptions) -> Read:
    try:
        _check_claims(source)
        entries = matrices.entries_of(_matrix(source), options)
    except _BAD_MATRIX as error:
        raise source.error(f"this is not a sound SciPy sparse matrix: {error}") from None
    return matrices.of_entries(source, options, entries)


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
    return sparse.load_npz(source.file)


FORMAT = Format("npz", lambda source: source.head.startswith(b"PK\3\4"), _read, aliases=("scipy",))
