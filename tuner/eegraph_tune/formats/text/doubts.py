"""Almost any table could pass for a list of edges. This questions those that probably are not."""

import re

from eegraph_tune.formats import columns
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields, headers

_DECORATED = re.compile(r"[(\[{][0-9]+,?|[0-9]+[)\]}:;]")
_MANY = 8  # rows or columns that make a pattern more than chance


def question(
    source: Source,
    line: int,
    table: list[list[str]],
    header: list[str],
    delimiter: str | None,
    named: bool,
) -> None:
    """Refuse or remark on a table about which the user has said nothing. `line` is from 0."""
    if _labels_a_matrix(header, table) or (not header and not named and _is_matrix(table)):
        raise source.error(
            "this looks like an adjacency matrix or another array, not a list with an edge a line; "
            "save it as Matrix Market, or if it does list edges, name their columns with --columns",
            line + 1,
        )
    if named and all(any(map(_DECORATED.fullmatch, row[:2])) for row in table):
        raise source.error(
            f"the ids in {shown(source.lines[line].strip())} have brackets or colons attached; "
            "remove those, or pass --format edges:names to keep them",
            line + 1,
        )
    if named and not header:
        _about_names(source, line, table, delimiter)
    elif not header:
        _about_integers(source, line, table, delimiter)


def about_first_row(source: Source, line: int, table: list[list[str]], ends: Columns) -> None:
    """Among names, a header in unfamiliar words cannot be told from an edge."""
    first = [table[0][place] for place in (ends.source, ends.target) if place < len(table[0])]
    later = {cell for row in table[1:] for cell in row}
    if not later or len(first) < 2 or first[0].isdigit():
        return
    if later.isdisjoint(first) or columns.ends_in(first):
        source.notes.append(
            f"line {line + 1} ({columns.listed(first)}) was read as an edge; "
            "if it is a header, give its names to --columns"
        )


def _labels_a_matrix(header: list[str], table: list[list[str]]) -> bool:
    names = [name for name in header if name]
    return len(table) > 2 and names[: len(table)] == [row[0] for row in table]


def _is_matrix(table: list[list[str]]) -> bool:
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


def _about_integers(
    source: Source, line: int, table: list[list[str]], delimiter: str | None
) -> None:
    first = table[0]
    default_names = delimiter == "," and first == [str(place) for place in range(len(first))]
    if default_names and len(table) > _MANY and all("0" not in row[:2] for row in table[1:]):
        source.notes.append(
            f"line {line + 1} was read as an edge; if it is pandas' default header, delete it"
        )
    elif _is_numbered(table) and all(fields.INTEGER.fullmatch(row[2]) for row in table):
        source.notes.append("if the first column only numbers the rows, pass --columns 2,3")


def _about_names(source: Source, line: int, table: list[list[str]], delimiter: str | None) -> None:
    first, text = table[0], shown(source.lines[line].strip())
    worded = len(first) > 2 and not (fields.is_number(first[2]) or first[2].startswith("{"))
    if delimiter is None and worded:
        raise source.error(
            f"{text} is not an edge in any known format; "
            "if it is one, say with --columns which fields are source and target",
            line + 1,
        )
    for place, other in ((0, "2,3"), (1, "1,3")):
        if len(table) > 1 and all(_integers_but(row, place) for row in table):
            raise source.error(
                f"the ends of the edge {text} may be its first two fields or its integers; "
                f"pass --columns 1,2,3 or --columns {other}",
                line + 1,
            )
    if worded and (_is_numbered(table) or _are_triples(table)):
        raise source.error(
            f"the ends of the edge {text} may not be its first two fields; "
            f"pass --columns 1,2 or --columns {'2,3' if _is_numbered(table) else '1,3'}",
            line + 1,
        )


def _is_numbered(table: list[list[str]]) -> bool:
    return len(table) > _MANY and min(map(len, table)) > 2 and headers.are_row_numbers(table)


def _are_triples(table: list[list[str]]) -> bool:
    """`ann,likes,bo`: it is the third column that shares names with the first."""
    first, second, third = ({row[at] for row in table if len(row) > 2} for at in range(3))
    return len(table) > 2 and first.isdisjoint(second) and not first.isdisjoint(third)


def _integers_but(row: list[str], place: int) -> bool:
    whole = [bool(fields.INTEGER.fullmatch(text)) for text in row[:3]]
    return whole == [column != place for column in range(3)]
