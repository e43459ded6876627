"""Almost any table could pass for a list of edges. This questions those that probably are not."""

import re
from collections.abc import Sequence

from eegraph_tune.formats import cells, column_names, columns
from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields, headers

_DECORATED = re.compile(r"[(\[{][0-9]+,?|[0-9]+[)\]}:;]")
_MATRIX = (
    "this looks like an adjacency matrix or another array, not a list with an edge a line; "
    "save it as Matrix Market, or if it does list edges, name their columns with --columns"
)
_MANY = 8  # rows or columns that make a pattern more than chance
_LONG = 50  # rows of a list that nobody typed


def question(
    source: Source,
    line: int,
    table: list[list[str]],
    header: list[str],
    delimiter: str | None,
    named: bool,
) -> None:
    """Refuse or remark on a table about which the user has said nothing. `line` is from 0."""
    if _labels_a_matrix(header, table) or (not header and not named and is_matrix(table)):
        raise source.error(_MATRIX, line + 1)
    if named and all(any(map(_DECORATED.fullmatch, row[:2])) for row in table):
        raise source.error(
            f"the ids in {shown(source.lines[line].strip())} have brackets or colons attached; "
            "remove those, or pass --format edges:names to keep them",
            line + 1,
        )
    first = table[0]
    if named and not header and delimiter is None and len(first) > 2:
        if not (fields.is_number(first[2]) or first[2].startswith("{") or _has_date(first)):
            raise source.error(
                f"{shown(source.lines[line].strip())} is not an edge in any known format; "
                "if it is one, say with --columns which fields are source and target",
                line + 1,
            )
    elif not (header or named) and _is_numbered(table):
        source.notes.append("if the first column only numbers the rows, pass --columns 2,3")


def about_typed_table(
    source: Source,
    options: ReadOptions,
    header: list[str],
    rows: Sequence[Sequence[str]],
    index: Sequence[int],
) -> None:
    """Refuse a frame or Parquet table that holds a matrix. `index` are places of row labels."""
    if options.columns or column_names.ends_in(header):
        return
    labels = list(index[:1]) or [0] * (cells.Cells(rows).kind(0) == "text")
    own = [place for place in range(len(header)) if place not in labels]
    labelled = [[row[place] for place in labels + own] for row in rows]
    bare = [row[len(labels) :] for row in labelled]
    small = len(own) <= _MANY and is_matrix(bare)  # a few rows of a wide table may be edges
    if small or (labels and _labels_a_matrix([header[place] for place in own], labelled)):
        raise source.error(_MATRIX)


def about_pandas_header(
    source: Source, line: int, table: list[list[str]], delimiter: str | None
) -> None:
    """A first row `0,1` or `0,1,2` is an edge, or what pandas writes above unnamed columns."""
    first, others = table[0], table[1:]
    if not headers.is_pandas_default(first) or not others or len(first) != len(others[0]):
        return
    ids = {text for row in others for text in row[:2]}
    starts = [fields.whole_number(row[0]) or 0 for row in table]
    stray = "0" not in ids and len(others) > _MANY and starts != sorted(starts)
    apart = ids.isdisjoint("0123")
    reals = len(first) > 2 and not any(map(str.isdigit, (row[-1] for row in others)))
    if len(first) > 2:
        doubtful = delimiter in (",", ";") or len(first) > 3 or reals or stray or apart
    else:
        # A list that truly starts with this edge goes on with small ids: sorted, or as first seen.
        jumps = set(others[0]).isdisjoint("0123") and starts != sorted(starts)
        unlinked = stray and "1" not in others[0] and others[0] != ["2", "3"]
        doubtful = delimiter is not None and (apart or unlinked or (jumps and len(others) > _LONG))
    if doubtful:
        raise source.error(
            f"{shown(source.lines[line].strip())} may be an edge or pandas' names for the columns; "
            "pass --format edges:plain for an edge, or --format edges:header for names",
            line + 1,
        )
    if stray:
        source.notes.append(
            f"line {line + 1} was read as an edge; if it is pandas' default header, "
            "pass --format edges:header"
        )


def about_first_row(source: Source, line: int, table: list[list[str]], ends: Columns) -> None:
    """Among names, a header in unfamiliar words cannot be told from an edge."""
    first = [table[0][place] for place in (ends.source, ends.target) if place < len(table[0])]
    later = {cell for row in table[1:] for cell in row}
    if not later or len(first) < 2 or first[0].isdigit():
        return
    if later.isdisjoint(first) or column_names.ends_in(first):
        source.notes.append(
            f"line {line + 1} ({columns.listed(first)}) was read as an edge; "
            "if it is a header, pass --format edges:header"
        )


def _labels_a_matrix(header: list[str], table: list[list[str]]) -> bool:
    names = [name for name in header if name]
    return len(table) > 2 and names[: len(table)] == [row[0] for row in table]


def is_matrix(table: list[list[str]]) -> bool:
    width = len(table[0])
    if width < 3 or any(len(row) != width for row in table):
        return False
    if width > _MANY and 1 < len(table) <= width:
        return all(map(fields.is_number, table[0]))
    if len(table) < 3:
        return False
    binary = all(fields.whole_number(text) in (0, 1) for row in table for text in row)
    hollow = len(table) == width and all(
        fields.whole_number(row[place]) == 0 for place, row in enumerate(table)
    )
    return (binary or hollow) if width > 3 else (binary and hollow)


def _has_date(row: list[str]) -> bool:
    return "date" in map(cells.kind_of, row[:2])


def _is_numbered(table: list[list[str]]) -> bool:
    if len(table) <= _MANY or min(map(len, table)) < 3 or not headers.are_row_numbers(table):
        return False
    return all(fields.INTEGER.fullmatch(row[2]) for row in table)
