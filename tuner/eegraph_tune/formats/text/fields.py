"""Splits a line into fields, and reads the numbers in them."""

import csv
import math
import re
from decimal import Decimal

from eegraph_tune.formats.source import shown

COMMENT_MARKS = ("#", "%", "//")

SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!")
"""These look like comments, but stand where an id should."""

NO_VALUE = ("NA", "N/A", "#N/A", "NULL", "NaN", "<NA>", "\\N")
"""What R, databases and spreadsheets write for a missing value."""
MISSING = (*NO_VALUE, "n/a", "null", "nan", "None")
"""With those that may as well be words."""

INTEGER = re.compile(r"[+-]?[0-9]{1,400}")
REAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eEdD][+-]?[0-9]{1,4})?")
GROUPED_BY_COMMAS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")

_GROUP_GAP = re.compile("(?<=[0-9])[ '\u2019\u00a0\u2009\u202f](?=[0-9]{3}(?![0-9]))")
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE)
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')


class BadLine(Exception):
    """What is wrong with a line. Whoever catches it knows the file and the line's number."""


def split(line: str, delimiter: str | None, padded: bool = False) -> list[str]:
    """The fields, without quotes or empty ones at the end. `None` is any white space.

    The spaces around a field are dropped, unless it is to stay `padded`.
    """
    if delimiter is None:
        if '"' not in line:
            return line.split()
        return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]
    if '"' in line:
        try:
            reader = csv.reader([line.rstrip()], delimiter=delimiter, skipinitialspace=not padded)
            fields = next(reader)
        except csv.Error as error:
            raise BadLine(f"its quotes cannot be read ({error})") from None
    else:
        fields = line.split(delimiter)
    fields = fields if padded else [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def quote_is_open(line: str, delimiter: str | None) -> bool:
    """Whether a quoted field runs on into the next line."""
    if delimiter is None or '"' not in line:
        return False
    between = re.escape(delimiter)
    closed = f'(?: *"(?:[^"]|"")*+"[^{between}]*|(?! *")[^{between}]*)'
    return not re.fullmatch(f"(?:{closed}{between})*+{closed}", line)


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
    text = _plain(text)
    patterns = (GROUPED_BY_COMMAS, GROUPED_BY_POINTS, _NOT_FINITE)
    return bool(REAL.fullmatch(text.replace(",", "."))) or any(p.fullmatch(text) for p in patterns)


def weight(text: str, decimal: str | None = ".") -> int | float:
    """A finite number. `decimal` is the file's decimal mark, or None while that is unknown."""
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    if not text:
        raise BadLine("the weight is missing")
    spelt = _with_point(text if text.isascii() and REAL.fullmatch(text) else _plain(text), decimal)
    if not REAL.fullmatch(spelt):
        if _NOT_FINITE.fullmatch(spelt):
            raise BadLine(f"the weight {shown(text)} is not a finite number")
        raise BadLine(f"the weight {shown(text)} is not a number")
    value = float(spelt.lower().replace("d", "e"))
    if math.isinf(value):
        raise BadLine(f"the weight {shown(text)} is too large for a 64-bit real")
    if 2**53 <= abs(value) <= 2**63 and (whole := whole_number(spelt)) is not None:
        return whole if -(2**63) <= whole < 2**63 else value
    return value


def _plain(text: str) -> str:
    return _GROUP_GAP.sub("", text).replace("\u2212", "-")


def _with_point(text: str, decimal: str | None) -> str:
    if decimal == ",":
        if "." in text and not GROUPED_BY_POINTS.fullmatch(text):
            raise BadLine(f"the weight {shown(text)} has a decimal point, and others a comma")
        return text.replace(".", "").replace(",", ".")
    if "," not in text:
        return text
    if GROUPED_BY_COMMAS.fullmatch(text):
        if decimal is None and text.count(",") == 1 and "." not in text:
            raise BadLine(
                f"the comma in the weight {shown(text)} may mark decimals or thousands; write it "
                f"as {text.replace(',', '.')} or {text.replace(',', '')}"
            )
        return text.replace(",", "")
    if decimal == "." and is_number(text):
        raise BadLine(f"the weight {shown(text)} has a decimal comma where a point is expected")
    return _with_point(text, ",") if is_number(text) else text
