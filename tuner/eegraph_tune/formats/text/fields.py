"""Splits a line into fields, and reads the numbers in them."""

import csv
import math
import numbers
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np

from eegraph_tune.formats.source import shown

COMMENT_MARKS = ("#", "%", "//")
PADDING = " \t\r\u00a0\u3000\ufeff\x1a"
"""What is trimmed from both sides of a field."""

NO_VALUE = ("NA", "N/A", "#N/A", "NULL", "NaN", "<NA>", "\\N")
"""What R, databases and spreadsheets write for a missing value."""
MISSING = (*NO_VALUE, "n/a", "null", "nan", "None")
"""With those that may as well be words."""

INTEGER = re.compile(r"[+-]?[0-9]{1,400}")
REAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eEdD][+-]?[0-9]{1,4})?")
GROUPED = {
    ",": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?"),
    ".": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?"),
}
"""Numbers whose thousands are parted by each mark."""

_GROUP_GAP = re.compile("(?<=[0-9])[ '\u2019\u00a0\u2009\u202f](?=[0-9]{3}(?![0-9]))")
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE)


class BadLine(Exception):
    """What is wrong with a line. Whoever catches it knows the file and the line's number."""


def split(line: str, delimiter: str = " ", padding: str = PADDING) -> list[str]:
    """The fields, without their quotes. The delimiter " " stands for any spaces and tabs."""
    if delimiter == " ":
        line = line.strip(PADDING).replace("\t", " ")
    if '"' not in line or len(delimiter) > 1:
        cells = line.split(delimiter)
        return [cell.strip(padding) for cell in cells if cell or delimiter != " "]
    try:
        reader = csv.reader([line.rstrip("\r")], delimiter=delimiter, skipinitialspace=True)
        return [cell.strip(padding) for cell in next(reader)]
    except csv.Error as error:
        raise BadLine(f"its quotes cannot be read ({error})") from None


def quote_is_open(line: str, delimiter: str) -> bool:
    """Whether a quoted field runs on into the next line."""
    if '"' not in line or len(delimiter) > 1:
        return False
    between = " \t" if delimiter == " " else re.escape(delimiter)
    closed = f'(?: *+"(?:[^"]|"")*+"[^{between}]*|(?! *")[^{between}]*)'
    return not re.fullmatch(f"(?:{closed}[{between}])*+{closed}", line)


def is_count(word: str) -> bool:
    """Whether a word is only digits, and few enough for 64 bits."""
    return word.isascii() and word.isdigit() and len(word) < 19


def counts(line: str) -> list[int] | None:
    """The line's numbers, if it holds only whole numbers from 0 up."""
    words = line.split()
    whole = all(word.isascii() and word.isdigit() and len(word) < 40 for word in words)
    return [int(word) for word in words] if words and whole else None


def whole_number(text: str) -> int | None:
    """The integer that is spelt `12`, `12.0` or `1.2e1`, or None."""
    if INTEGER.fullmatch(text):
        return int(text)
    if not REAL.fullmatch(text):
        return None
    exact = Decimal(text.lower().replace("d", "e"))
    return int(exact) if exact.adjusted() < 20 and exact == exact.to_integral_value() else None


def is_number(text: str) -> bool:
    """Whether a column of such values would be meant as numbers, in any convention."""
    text, patterns = _ungapped(text), (*GROUPED.values(), _NOT_FINITE)
    return bool(REAL.fullmatch(text.replace(",", "."))) or any(p.fullmatch(text) for p in patterns)


def decimal_mark(cells: Sequence[str]) -> str | None:
    """`.` or `,`, or None if none of these numbers settles it."""
    for text in cells:
        for mark, other in (".,", ",."):
            if text.count(other) > 1 or text.rfind(mark) > text.rfind(other) >= 0:
                return mark
            if text.count(mark) == 1 and other not in text and not GROUPED[mark].fullmatch(text):
                return mark
    return None


def weight(text: str, decimal: str = ".", sure: bool = True) -> int | float:
    """A finite number. Unless the decimal mark is `sure`, the other one may mark decimals too."""
    if is_count(text):
        return int(text)
    if not text:
        raise BadLine("the weight is missing")
    spelt = text if text.isascii() and REAL.fullmatch(text) else _ungapped(text)
    if (other := "," if decimal == "." else ".") in spelt and is_number(spelt):
        if (evident := decimal_mark([spelt])) is None and not sure:
            ways = f"{spelt.replace(other, decimal)} or {spelt.replace(other, '')}"
            raise BadLine(f"the weight {shown(text)} may have decimals or thousands; write {ways}")
        if evident == other and sure:
            raise BadLine(f"the weight {shown(text)} has {other!r} where {decimal!r} is expected")
        decimal = evident or decimal
        spelt = spelt.replace("," if decimal == "." else ".", "")
    if not REAL.fullmatch(spelt := spelt.replace(decimal, ".")):
        what = "a finite number" if _NOT_FINITE.fullmatch(spelt) else "a number"
        raise BadLine(f"the weight {shown(text)} is not {what}")
    value = float(spelt.lower().replace("d", "e"))
    if math.isinf(value):
        raise BadLine(f"the weight {shown(text)} is too large for a 64-bit real")
    if 2**53 <= abs(value) <= 2**63 and (whole := whole_number(spelt)) is not None:
        return whole if -(2**63) <= whole < 2**63 else value
    return value


def weight_array(weights: Sequence[int | float]) -> np.ndarray:
    """Integers if all are whole, however they were spelt, so that none is rounded."""
    reals = np.array(weights, np.float64)
    if len(reals) and np.abs(reals).max() >= 2**53 and (reals == np.rint(reals)).all():
        with suppress(OverflowError):
            return np.array([int(value) for value in weights], np.int64)
    return reals


def weights_of(column: np.ndarray) -> np.ndarray:
    """An array's values as finite numbers, where integers stay integers; or else a `BadLine`."""
    if column.dtype.kind == "O":
        kinds = set(map(type, column))
        if odd := [kind for kind in kinds if not issubclass(kind, numbers.Real | Decimal)]:
            raise BadLine(f"a weight must be a real number, not {odd[0].__name__}")
        whole = all(issubclass(kind, numbers.Integral) for kind in kinds)
        try:
            column = column.astype(np.int64 if whole else np.float64)
        except (OverflowError, ValueError):
            raise BadLine("a weight does not fit in 64 bits") from None
    if column.dtype.kind not in "biuf":
        raise BadLine(f"a weight must be a real number, not {column.dtype}")
    if not (finite := np.isfinite(column)).all():
        raise BadLine(f"the weight {column[finite.argmin()]} is not a finite number")
    if column.dtype.kind == "b" or column.dtype == np.float16:
        return column.astype(np.float32)
    if column.dtype.kind == "u" and column.max(initial=0) >= 2**63:
        return column.astype(np.float64)
    return column.astype(column.dtype.newbyteorder("="), copy=False)


def _ungapped(text: str) -> str:
    return _GROUP_GAP.sub("", text).replace("\u2212", "-")
