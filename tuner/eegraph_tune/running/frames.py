"""A table of results with typed columns, for pandas, Arrow and Parquet. Ids are always exact."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.labels import Labels, ObjectLabels
from eegraph_tune.running.table import Cells, Column, ResultTable, check_unreached, is_infinite
from eegraph_tune.support import extras, progress

_EXACT_IN_FLOAT64 = 2**53


def to_pandas(table: ResultTable, unreached: str = "inf") -> Any:
    """Integers that may be missing get pandas' nullable type, whether or not any is."""
    check_unreached(unreached)
    pandas = extras.require("pandas", "a data frame")
    blocks = [table.cells(block, unreached) for block in table.blocks(parallel.BLOCK)]
    series = {}
    for column, parts in zip(table.columns, zip(*blocks, strict=True), strict=True):
        numbers = np.concatenate([part.numbers for part in parts])
        empty = None if parts[0].empty is None else np.concatenate([part.empty for part in parts])
        if column.vertices:
            array = table.labels.array.take(numbers)
        else:
            array = _typed(column, Cells(numbers, empty))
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
    check_unreached(unreached)
    arrow = extras.require("pyarrow", "an Arrow table")
    return arrow.Table.from_batches(list(batches(table, unreached)))


def batches(
    table: ResultTable, unreached: str, advance: progress.Advance = lambda _: None
) -> Iterator[Any]:
    """Arrow record batches of one schema, at least one."""
    import pyarrow as pa

    ids_of = _arrow_ids(table.labels)

    def array(column: Column, cells: Cells) -> Any:
        if column.vertices:
            return ids_of(cells)
        numbers = _typed(column, cells)
        if cells.numbers.dtype == object:  # totals past 64 bits
            return pa.array(numbers, pa.decimal128(38))
        if numbers.dtype == object:
            raise InputError(
                "some values exceed 2^53, so a column of reals that holds `inf` would round them; "
                '--unreached empty (in Python, unreached="empty") keeps them as integers'
            )
        return pa.array(numbers, mask=cells.empty)

    names = [column.name for column in table.columns]
    for block in table.blocks(parallel.BLOCK):
        arrays = map(array, table.columns, table.cells(block, unreached))
        yield pa.record_batch(list(arrays), names)
        advance(len(block[0]))


def with_infinity(raw: np.ndarray) -> np.ndarray:
    """Reals with a true `inf`, or Python's numbers if a float64 would round an integer."""
    endless = is_infinite(raw)
    wide = raw.dtype.kind != "f" and raw.itemsize > 4
    rounded = wide and (abs(raw[~endless]) > _EXACT_IN_FLOAT64).any()
    values: np.ndarray = raw.astype(object if rounded else np.float64)
    values[endless] = math.inf
    return values


def _typed(column: Column, cells: Cells) -> np.ndarray:
    numbers = cells.numbers
    if numbers.dtype.kind == "f":
        return numbers.astype(np.float64, copy=False)
    if column.unreached is not None and cells.empty is None:
        return with_infinity(numbers)
    return numbers if numbers.dtype in (np.uint64, object) else numbers.astype(np.int64)


def _arrow_ids(labels: Labels) -> Callable[[Cells], Any]:
    import pyarrow as pa

    if not labels.ids.named and not isinstance(labels, ObjectLabels):
        return lambda cells: pa.array(labels.ids.of(cells.numbers), mask=cells.empty)
    try:
        every = pa.array(
            labels.array.astype(object), pa.large_string() if labels.ids.named else None
        )
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"no Arrow column can hold these ids ({error}); use to_pandas") from None
    return lambda cells: every.take(pa.array(cells.numbers, mask=cells.empty))
