"""Finds where a table's rows start, below titles, counts and other odd lines."""

from typing import NamedTuple

from eegraph_tune.formats import columns
from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.cells import Cells, kind_of
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.text import dialect, fields, headers

_MOST_ODD = 6


class Row(NamedTuple):
    line: int
    """From 0."""
    fields: list[str]


def first_edge(table: list[list[str]], mark: str | None, options: ReadOptions) -> int:
    """How many rows are titles, or a header with names of its own."""
    width = dialect.usual_width(table[1:] or table)
    indent = columns.first_filled(table)
    ends = columns.numbered(options.columns) or Columns(indent, indent + 1)
    numeric = [has_integers(row, ends) for row in table]
    if any(numeric[: headers.MOST_TITLES]):
        first = numeric.index(True)
        while first and all(map(fields.INTEGER.fullmatch, table[first - 1])):
            first -= 1  # a count, alone on its line
        alike = sum(len(row) == width and not row[0].endswith(":") for row in table[:first])
        if 2 * sum(numeric) >= len(table) - first and (alike <= 1 or sum(numeric) > 3 * alike):
            while first and _is_spoilt_edge(table[first - 1], width, ends):
                first -= 1
            return first
    for place, row in enumerate(table[: headers.MOST_TITLES]):
        later = [other for other in table[place + 1 :] if other != row]
        used = {text for other in later for text in other}
        in_use = any(text in used for at, text in enumerate(row) if at in ends[:2])
        fits = len(row) > max(ends[:2])
        if mark is None:
            fits = len(row) == width or (fits and in_use and len(row) <= width + 1)
        # If one of its ends is a vertex, it is an edge with a bad weight, not a header.
        if fits and (in_use or not _heads_a_typed_column(row, Cells(later), ends)):
            return place
        if all(map(fields.INTEGER.fullmatch, row)):
            return place
    return 0


def _heads_a_typed_column(row: list[str], below: Cells, ends: Columns) -> bool:
    """Whether it has a word above numbers or dates, as a header does."""
    third = ends.target + 1 if ends.weight is None else ends.weight
    if len(row) > third and below.is_numeric(third):
        return not (fields.is_number(row[third]) or row[third] in ("", *fields.MISSING))
    if any(text in fields.MISSING or kind_of(text) != "text" for text in row):
        return False
    columns_below = (below.filled(place) for place in range(min(len(row), headers.MOST_TITLES)))
    pure = (cells and "text" not in map(kind_of, cells) for cells in columns_below)
    return len(below.rows) > 1 and len(row) > 2 and any(pure)


def _is_spoilt_edge(row: list[str], width: int, ends: Columns) -> bool:
    if len(row) <= max(ends[:2]) or row[0].endswith((":", "=")):
        return False
    if len(row) != width:
        return len(row) == width + 1 and all(map(fields.is_number, row[1:]))
    cells = row[ends.source], row[ends.target]
    return any(map(fields.is_number, cells)) or all(cell in fields.MISSING for cell in cells)


def odd_rows(body: list[Row], header: list[str], named: bool) -> list[Row]:
    """The few rows above an otherwise regular table that are not shaped like it."""

    def shape(row: list[str]) -> tuple[int, bool]:
        return len(row), not named and has_integers(row, Columns(0, 1))

    usual = shape(body[-1].fields)
    count = max((n for n, row in enumerate(body, 1) if shape(row.fields) != usual), default=0)
    odd = body[:count]
    if count > min(_MOST_ODD, len(body) - count) or len(body) - count < 2 or usual[0] < 2:
        return []
    if any(shape(row.fields) == usual for row in odd[1:]):
        return []
    return [] if any(1 < len(row.fields) <= len(header) for row in odd) else odd


def is_prose(row: list[str], table: list[list[str]], named: bool) -> bool:
    """Whether an odd row can only be a remark that has lost its mark."""
    if len(row) == len(table[0]) or any(map(fields.is_number, row[:2])):
        return False
    if not named:
        return not set(row) & set(fields.MISSING)
    used = {text for other in table for text in other}
    return used.isdisjoint(row) and any(len(text.split()) > 2 for text in row)


def has_integers(row: list[str], ends: Columns) -> bool:
    places = ends[:2]
    return len(row) > max(places) and all(fields.whole_number(row[p]) is not None for p in places)
