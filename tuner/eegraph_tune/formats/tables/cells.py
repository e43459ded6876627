"""Turns a column's cells into ids or weights, whether they are text or have a type."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eegraph_tune.formats.source import shown
from eegraph_tune.formats.tables.table import Columns, RowError, Table
from eegraph_tune.formats.text import fields
from eegraph_tune.formats.text.fields import BadLine

_DECORATED = re.compile(r"[(\[{][0-9]+,?|[0-9]+[)\]}:;]")
_SHORT_REALS = re.compile(r"(?:-?[0-9]{1,15}(?:\.[0-9]+)?\0)*+")
_AS_NAMES = "correct that, or pass --format edges:names to read every id as text"


class NeedsNames(Exception):
    """An id would not survive as a 64-bit integer, so all ids have to be read as text."""


def with_spelling(table: Table, columns: Columns, as_names: bool = False) -> Columns:
    """The columns, with how the first rows write their ids and weights."""
    mark = (
        None if columns.weight is None else fields.decimal_mark(table.cells.filled(columns.weight))
    )
    columns = replace(columns, decimal=mark or table.decimal, decimal_is_sure=bool(mark))
    if table.numeric is not None:
        return replace(columns, named=not all(table.numeric[p] for p in columns.places[:2]))
    sides = [table.cells.filled(place) for place in columns.places[:2]]
    if as_names or not any(sides):
        return replace(columns, named=True)
    if all(2 * [*map(fields.whole_number, ids)].count(None) <= len(ids) for ids in sides):
        return replace(columns, missing=fields.MISSING)
    if any(ids and all(map(_DECORATED.fullmatch, ids)) for ids in sides):
        raise table.source.error(f"its ids have brackets or colons attached; {_AS_NAMES}")
    codes = all(len(one) == 2 and one.isupper() for ids in sides for one in ids)  # NA is Namibia
    return replace(columns, named=True, missing=fields.NO_VALUE[codes:])


def integer_ids(column: np.ndarray, error: RowError, decimal: str = ".") -> np.ndarray:
    """Ids that are integers, whole reals or the text of either."""
    column = np.ma.getdata(column)
    if column.dtype.kind == "f":
        limit = 2 ** min(53, np.finfo(column.dtype).nmant + 1)
        if not (exact := (column == np.rint(column)) & (np.abs(column) < limit)).all():
            at = int(exact.argmin())
            raise error(f"the id {column[at]} is no integer that {column.dtype} holds exactly", at)
        return column.astype(np.int64)
    if column.dtype != object:
        return column
    ids = converted(partial(_integer_id, decimal), column, error)
    if min(ids) < 0 and max(ids) >= 2**63:
        raise NeedsNames
    return np.array(ids, np.int64 if max(ids) < 2**63 else np.uint64)


def _integer_id(decimal: str, text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 19 and text[0] != "0":
        return int(text)
    if (number := fields.whole_number(text)) is None:
        raise BadLine(f"the id {shown(text)} is not an integer like the others; {_AS_NAMES}")
    # Reals hold integers up to 2^53, and spreadsheets show those of 12 digits as 1.23457E+11.
    if abs(number) >= 2**53 if "e" in text else "E" in text and abs(number) >= 10**11:
        cause = f"the id {shown(text)} was saved as a real, and may have lost digits"
        raise BadLine(f"{cause}; {_AS_NAMES}")
    if decimal == "," and fields.GROUPED["."].fullmatch(text):
        raise BadLine(f"the point in the id {shown(text)} may mark thousands; {_AS_NAMES}")
    if (str(number) != text and fields.INTEGER.fullmatch(text)) or not -(2**63) <= number < 2**64:
        raise NeedsNames  # 007 and +4930123 are labels
    return number


def weights(column: np.ndarray, error: RowError, columns: Columns) -> np.ndarray:
    """Finite numbers, from numbers or their text."""
    if np.ma.is_masked(column):
        raise error("the weight is missing", int(np.ma.getmaskarray(column).argmax()))
    column = np.ma.getdata(column)
    if column.dtype == object and {*map(type, column)} == {str}:
        if columns.decimal == "." and _SHORT_REALS.fullmatch("\0".join(column) + "\0"):
            return column.astype(np.float64)
        number = partial(fields.weight, decimal=columns.decimal, sure=columns.decimal_is_sure)
        return fields.weight_array(converted(number, column, error))
    try:
        return fields.weights_of(column)
    except BadLine as fault:  # find its row
        converted(lambda cell: fields.weights_of(np.fromiter([cell], object)), column, error)
        raise error(str(fault), 0) from None


def converted(convert: Callable[[Any], Any], column: np.ndarray, error: RowError) -> list[Any]:
    """Every cell, converted. A `BadLine` becomes the refusal of its row."""
    values: list[Any] = []
    try:
        values.extend(map(convert, np.ma.getdata(column).tolist()))
    except BadLine as fault:
        raise error(str(fault), len(values)) from None
    return values
