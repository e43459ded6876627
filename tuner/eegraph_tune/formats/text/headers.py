"""Finds the row that names a table's columns, and lines its names up with them."""

import re
from collections.abc import Sequence

from eegraph_tune.formats import column_names, columns
from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.cells import Cells
from eegraph_tune.formats.text import dialect, fields

MOST_TITLES = 30

# Character1 and Character2, person_a and person_b, or a.name and b.name
_TWINS = re.compile(
    r"(?P<stem>[^\W\d]{4,} ?)(?:1\n(?P=stem)2|A\n(?P=stem)B|(?<=[ _])a\n(?P=stem)b)"
    r"|\w+(?P<property>\.(?:name|id))\n\w+(?P=property)"
)


def known(table: list[list[str]], options: ReadOptions) -> int | None:
    """The row that has the names given in `--columns`, or else usual names for both ends."""
    wanted, top = columns.requested_names(options.columns), table[:MOST_TITLES]
    for place, row in enumerate(top):
        if columns.has_names(row, wanted):
            return place
    for place in range(len(top)):
        if _names_ends(table, place):
            return place
    some = (any(columns.has_names(row, [name]) for name in wanted) for row in top)
    return next((place for place, found in enumerate(some) if found), None)


def by_shape(lines: Sequence[str], table: list[list[str]]) -> bool:
    """Whether the first row is a header by its shape, as pandas, R and Neo4j write one."""
    header, body = table[0], table[1:]
    if len(header) < 2 or not body or not all(row[0] for row in body):
        return False
    if not header[0]:  # above row labels
        distinct = len({row[0] for row in body}) == len(body)
        return distinct and all(header[1:]) and len(header) == dialect.usual_width(body) > 2
    if is_pandas_default(header) and len(header) == dialect.usual_width(body):
        for place in range(len(header)):  # a column whose other cells are all spelt otherwise
            cells = [text for row in body for text in row[place : place + 1]]
            unlike = not any(map(fields.INTEGER.fullmatch, cells))
            if unlike and ("," in lines[0] or not any(map(fields.is_number, cells))):
                return True
    for place in range(min(len(header), MOST_TITLES) - 1):
        if twins := _TWINS.fullmatch("\n".join(header[place : place + 2])):
            stem = twins["stem"] or twins["property"]
            unused = not any(stem in text for row in body for text in row[place : place + 2])
            if unused and not any(map(fields.is_number, header)):
                return True
    if column_names.has_opposites(header) and not any(map(fields.is_number, header)):
        return len(header) == dialect.usual_width(body) > 2 and not any(
            set(header).intersection(row) for row in body if row != header
        )
    if sum(map(column_names.is_id, header)) > 1:
        return not any(column_names.is_id(text) for row in body for text in row)
    return _omits_row_labels(lines[0], lines[1], header, body)


def aligned(
    line: str, below: str, header: list[str], table: list[list[str]], mark: str | None
) -> list[str]:
    """The header on `line`, with one name a column. `below` is the table's first line."""
    width = dialect.usual_width(table)
    if len(header) > max(width, below.count(mark) + 1 if mark else 0):
        # Names may hold spaces above integers that any white space parts, or follow a sign.
        for parts in (header, fields.split(line, "\t"), re.split(r"\s{2,}", line.strip())):
            if parts and not any(map(str.isalnum, parts[0])) and len(parts) > width:
                parts = parts[1:]
            if len(parts) == width or (len(parts) == width + 1 and parts[-1] == ";"):
                return parts[:width]
    indent = columns.first_filled(table)
    if indent and header[0] and len(header) + indent == width:
        return [""] * indent + header
    return ["", *header] if _omits_row_labels(line, below, header, table) else header


def in_comment(
    comment: str, mark: str | None, table: list[list[str]], options: ReadOptions
) -> list[str]:
    """Column names in the last comment above the edges, as SNAP writes them."""
    wanted, width = columns.requested_names(options.columns), dialect.usual_width(table)
    rows = [dialect.row_of(comment.lstrip("#% "), delimiter) for delimiter in (mark, None)]
    if (row := dialect.row_of(comment, mark))[:1] == ["#"] and (mark or are_row_numbers(table)):
        rows += [row] * (mark is not None or "\t" in comment)  # the sign heads the rows' numbers
    for row in rows:
        if len(row) == width and (columns.has_names(row, wanted) or column_names.ends_in(row)):
            return row
    return []


def is_pandas_default(row: list[str]) -> bool:
    return len(row) > 1 and row == [str(place) for place in range(len(row))]


def are_row_numbers(table: list[list[str]]) -> bool:
    """Whether the first column counts the rows, from 0 or 1."""
    labels = [row[0] for row in table]
    return any(labels == [str(first + n) for n in range(len(table))] for first in (0, 1))


def _names_ends(table: list[list[str]], place: int) -> bool:
    row = table[place]
    ends = column_names.ends_in(row)
    if not ends or any(map(fields.is_number, row)):
        return False
    words = {row[ends[0]], row[ends[1]]}
    others = [other for other in table if other != row]
    in_use = any(words.intersection(other) for other in others[place:])
    if in_use and {word.lower() for word in words} != {"source", "target"}:
        return False
    titles = min(map(len, words)) > 1  # one line as wide may be a title, but not above `u v`
    if place > titles and all(len(other) == len(row) for other in others[:place]):
        return False
    # `Links from blogs to blogs` has both `from` and `to`, but not side by side.
    is_long = len(row) > 2 + dialect.usual_width(others[place:] or [row])
    return not (is_long and abs(ends[0] - ends[1]) > 1)


def _omits_row_labels(line: str, below: str, header: list[str], table: list[list[str]]) -> bool:
    """Whether the header is one name short because the first column only labels the rows."""
    cells = Cells(table)
    if len(header) != dialect.usual_width(table) - 1 or not cells.is_distinct(0):
        return False
    if cells.kind(0) != "integer":
        worded = line[0] == below[0] == '"' or column_names.ends_in(header) is not None
        return worded and not cells.shared(0, 1) and cells.are_alike(1, 2)
    if line[0] == below[0] == '"' or (line[0] == "\t" and not below[0].isspace()):
        return True
    if "," in line or not are_row_numbers(table):
        return False
    indented = line[0] == " " and not below[0].isspace()
    worded = not any(map(fields.is_number, header))
    return indented or (worded and ("\t" in line or column_names.ends_in(header) is not None))
