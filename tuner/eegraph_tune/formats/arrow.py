"""Arrow's arrays: making them, and spelling numbers with them.

Importing this imports PyArrow. It avoids `pyarrow.array` and `to_numpy`, which import pandas too.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_TEXT = pa.large_string()


def of_numbers(values: np.ndarray) -> Any:
    """A masked value is null."""
    masked = np.ma.is_masked(values)
    valid = np.packbits(~np.ma.getmaskarray(values), bitorder="little") if masked else None
    parts = (valid, np.ascontiguousarray(values))
    buffers = [None if part is None else pa.py_buffer(part) for part in parts]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def of_texts(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="surrogateescape") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(_TEXT, len(encoded), buffers)


def spelt(values: np.ndarray) -> Any:
    """Numbers in the fewest digits that read back exactly. A whole real has no exponent."""
    if values.dtype.kind != "f":
        return of_numbers(values).cast(_TEXT)
    reals = values.astype(np.float64, copy=False)
    texts, plain = of_numbers(reals).cast(_TEXT), np.ma.filled(reals, 0)
    whole = (np.abs(plain) >= 1e10) & (np.abs(plain) <= 2**53) & (plain == np.rint(plain))
    if not whole.any():
        return texts
    integers = np.ma.array(np.where(whole, plain, 0).astype(np.int64), mask=~whole)
    return pc.coalesce(spelt(integers), texts)


def filled(template: str, columns: Sequence[Any]) -> Any:
    """The template for each row, with the columns' cells in place of its `{}`s."""
    nothing, first, *words = of_texts(["", *template.split("{}")])
    cells = (spelt(column) if isinstance(column, np.ndarray) else column for column in columns)
    parts = [part for pair in zip(cells, words, strict=True) for part in pair]
    return pc.binary_join_element_wise(first, *parts, nothing, null_handling="replace")


def joined(cells: Any, offsets: np.ndarray) -> Any:
    """The cells between each two offsets as one text, parted by spaces."""
    rows = pa.LargeListArray.from_arrays(of_numbers(offsets.astype(np.int64)), cells)
    return pc.binary_join(rows, of_texts([" "])[0])
