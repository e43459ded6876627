"""A table of results with typed columns, for pandas, Arrow and Parquet. Ids are always exact."""

import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.labels import ObjectLabels
from eegraph_tune.running.table import Cells, ResultTable, is_infinite
from eegraph_tune.support import extras

_EXACT_IN_FLOAT64 = 2**53


def to_pandas(table: ResultTable, unreached: str = "inf") -> Any:
    """Integers that may be missing get pandas' nullable type, whether or not any is."""
    pandas, series = extras.require("pandas", "a data frame"), {}
    for cells in next(table.blocks(sys.maxsize, unreached)):
        column, numbers, empty = cells
        array = table.labels.array.take(numbers) if column.vertices else _typed(cells)
        named = array.dtype.kind == "T"
        if named:
            array = array.astype(object)
        if empty is not None and array.dtype.kind in "iu":
            array = pandas.arrays.IntegerArray(array, empty)
        elif empty is not None:
            array[empty] = None
        kept = object if array.dtype == object and not named else None
        series[column.name] = pandas.Series(array, dtype=kept, copy=False)
    return pandas.DataFrame(series, copy=False)


def to_arrow(table: ResultTable, unreached: str = "inf") -> Any:
    import pyarrow as pa

    return pa.Table.from_batches(list(batches(table, unreached)))


def batches(table: ResultTable, unreached: str) -> Iterator[Any]:
    """Arrow record batches of one schema, at least one."""
    import pyarrow as pa

    ids, listed = table.labels.ids, None
    if ids.named or isinstance(table.labels, ObjectLabels):
        try:
            kind = pa.large_string() if ids.named else None
            listed = pa.array(table.labels.array.astype(object), kind)
        except (pa.ArrowException, OverflowError, UnicodeError) as bad:
            raise InputError(f"no Arrow column can hold these ids ({bad}); use to_pandas") from None

    def array(cells: Cells) -> Any:
        if cells.column.vertices and listed is not None:
            return listed.take(pa.array(cells.numbers, mask=cells.empty))
        numbers = ids.of(cells.numbers) if cells.column.vertices else _typed(cells)
        if cells.numbers.dtype == object:  # totals past 64 bits
            return pa.array(numbers, pa.decimal128(38))
        if numbers.dtype == object:
            raise InputError(
                "some values exceed 2^53, so a column of reals that holds `inf` would round them; "
                '--unreached empty (in Python, unreached="empty") keeps them as integers'
            )
        return pa.array(numbers, mask=cells.empty)

    names = [column.name for column in table.columns]
    for block in table.blocks(parallel.BLOCK, unreached):
        yield pa.record_batch(list(map(array, block)), names)


def with_infinity(raw: np.ndarray) -> np.ndarray:
    """Reals with a true `inf`, or Python's numbers if a float64 would round an integer."""
    endless = is_infinite(raw)
    wide = raw.dtype.kind != "f" and raw.itemsize > 4
    rounded = wide and (abs(raw[~endless]) > _EXACT_IN_FLOAT64).any()
    values: np.ndarray = raw.astype(object if rounded else np.float64)
    values[endless] = math.inf
    return values


def _typed(cells: Cells) -> np.ndarray:
    column, numbers, empty = cells
    if numbers.dtype.kind == "f":
        return numbers.astype(np.float64, copy=False)
    if column.unreached is not None and empty is None:
        return with_infinity(numbers)
    return numbers if numbers.dtype in (np.uint64, object) else numbers.astype(np.int64)
