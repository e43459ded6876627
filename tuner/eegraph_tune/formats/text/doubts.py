"""Almost any table could pass for a list of edges. This questions those that probably are not."""

import re

from eegraph_tune.formats import columns
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields

_DECORATED = re.compile(r"[(\[{][0-9]+,?|[0-9]+[)\]}:]")


def about_matrix(source: Source, line: int, table: list[list[str]]) -> None:
    """Refuse a dense adjacency matrix. `line` is that of the first row, from 0."""
    width = len(table[0])
    if width < 3 or len(table) < 3 or any(len(row) != width for row in table):
        return
    binary = all(text in ("0", "1") for row in table for text in row)
    hollow = len(table) == width and all(row[place] == "0" for place, row in enumerate(table))
    if (binary or hollow) if width > 3 else (binary and hollow):
        raise source.error(
            "this looks like an adjacency matrix, not a list of edges; save it as Matrix Market, "
            "or if it does list edges, name their columns with --columns",
            line + 1,
        )


def about_names(
    source: Source, line: int, table: list[list[str]], delimiter: str | None, headed: bool
) -> None:
    """Question a table whose ids are not integers, where the user has said nothing about it."""
    first, text = table[0], shown(source.lines[line].strip())
    if all(any(map(_DECORATED.fullmatch, row[:2])) for row in table):
        raise source.error(
            f"the ids in {text} have brackets or colons attached; remove those, "
            "or pass --format edges:names to keep them",
            line + 1,
        )
    if headed:
        return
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
    later = {cell for row in table[1:] for cell in row}
    if later and len(first) > 1 and later.isdisjoint(first[:2]) and not first[0].isdigit():
        source.notes.append(
            f"line {line + 1} ({columns.listed(first[:2])}) was read as an edge; "
            "if it is a header, give its names to --columns"
        )


def _integers_but(row: list[str], place: int) -> bool:
    whole = [bool(fields.INTEGER.fullmatch(text)) for text in row[:3]]
    return whole == [column != place for column in range(3)]
