"""Tells a table's delimiter and decimal mark from its first lines."""

from collections import Counter
from collections.abc import Sequence

from eegraph_tune.formats import column_names
from eegraph_tune.formats.text import fields
from eegraph_tune.formats.text.fields import GROUPED_BY_COMMAS, GROUPED_BY_POINTS, BadLine

_DELIMITERS = ("\t", ";", "|", ",", None)


def delimiter(lines: Sequence[str], named: bool = False, valued: bool = False) -> str | None:
    """The delimiter under which most lines start with two integers, or else are equally wide.

    The lines of a `valued` table are expected to end in a number, and that counts first.
    """
    tables = {mark: [row_of(line, mark) for line in lines] for mark in _DELIMITERS}

    def merit(mark: str | None) -> tuple[int, ...]:
        rows = tables[mark]
        numbers = sum(valued and len(row) > 1 and fields.is_number(row[-1]) for row in rows)
        return (2 * numbers >= len(rows)) * numbers, *_score(rows), _is_headed(rows, mark)

    best = max(_DELIMITERS, key=merit)
    if best is None or not lines:
        return None
    by_space, rows = tables[None], tables[best]
    if best == "\t":
        # Integers may be parted by tabs here and by spaces further on; names may hold spaces.
        numeric = [pair for pair in zip(rows, by_space, strict=True) if _has_ids(pair[1])]
        if 2 * len(numeric) >= len(rows) and not named:
            # Among three columns, an empty cell further on would shift the rest unseen.
            strict = all(len(tabs) > 2 and tabs == spaces for tabs, spaces in numeric)
            if strict and min(map(len, rows)) > 1:
                return best
            return None if all(_space_will_do(*pair) for pair in numeric) else best
        return None if _agreement(by_space) > _agreement(rows) else best
    if best == "," and all(len(row) == 3 and fields.is_number(row[2]) for row in by_space):
        return None if all("," not in row[0] + row[1] for row in by_space) else best
    return best


def decimal_mark(weights: Sequence[str], mark: str | None) -> str | None:
    """`.` or `,`, or None if nothing in these weights settles it."""
    for text in weights:
        if "." in text and "," in text:
            return "." if text.rfind(".") > text.rfind(",") else ","
        if text.count(",") > 1 or ("." in text and not GROUPED_BY_POINTS.fullmatch(text)):
            return "."
        if text.count(".") > 1 or ("," in text and not GROUPED_BY_COMMAS.fullmatch(text)):
            return ","
    commas = any("," in text for text in weights)
    return "," if commas and mark == ";" else None


def row_of(line: str, mark: str | None) -> list[str]:
    """A line's fields. One that cannot be split is reported later, when it is read."""
    try:
        return fields.split(line, mark)
    except BadLine:
        return [line]


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of fields. A tie goes to the earliest row that has two or more."""
    tally = Counter(len(row) for row in rows)
    return max(tally, key=lambda width: (width > 1, tally[width]), default=0)


def _agreement(rows: Sequence[Sequence[str]]) -> int:
    width = usual_width(rows)
    return sum(len(row) == width for row in rows)


def _space_will_do(by_tab: list[str], by_space: list[str]) -> bool:
    """Not if a tab-separated field is empty or is text with spaces: columns would shift."""
    if by_tab == by_space or not _has_ids([text for text in by_tab if text]):
        return True
    if "" in by_tab[2:]:
        return "" in by_tab[:2]
    return all(" " not in text or fields.is_number(text.split()[0]) for text in by_tab[2:])


def _has_ids(row: Sequence[str]) -> bool:
    return len(row) > 1 and all(fields.INTEGER.fullmatch(text) for text in row[:2])


def _is_headed(rows: list[list[str]], mark: str | None) -> bool:
    """A header settles it when another delimiter occurs in the cells, as in `ann,bo,red|blue`."""
    return mark is not None and bool(rows) and column_names.ends_in(rows[0]) is not None


def _score(rows: list[list[str]]) -> tuple[bool, int]:
    """Any delimiter that splits most lines beats white space, unless that alone finds integers."""
    filled = [[text for text in row if text] for row in rows]
    ids, split = sum(map(_has_ids, filled)), sum(len(row) > 1 for row in filled)
    most = sum(map(bool, filled)) / 2
    return split >= most and split > 0, ids if ids >= most else 0
