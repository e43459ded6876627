"""Works out how an edge list is laid out: title, header row, columns and the kind of ids."""

from dataclasses import dataclass
from typing import NamedTuple

from eegraph_tune.formats import columns
from eegraph_tune.formats.base import ReadOptions, counted
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import dialect, doubts, fields, headers
from eegraph_tune.formats.text.fields import COMMENT_MARKS, SPREADSHEET_ERRORS
from eegraph_tune.formats.text.rows import Layout, without_remark

_SURVEYED = 400
_ADVICE = "; --columns 1,2 reads just the first two, and --format names another format"


class Row(NamedTuple):
    line: int
    """From 0."""
    fields: list[str]


@dataclass(frozen=True)
class Survey:
    """`body` holds the first rows from `first_line` on, and `comments` those that precede them."""

    layout: Layout
    first_line: int
    body: list[Row]
    header: list[str]
    comments: list[tuple[int, str]]


def survey(source: Source, options: ReadOptions, weighted: bool = True) -> Survey:
    """Pass `weighted=False` if the file says that a third column is no weight."""
    lines = _data_lines(source)
    mark = dialect.delimiter([text for _, text in lines], options.variant == "names")
    rows = [Row(number, row) for number, text in lines if (row := _fields(text, mark))]
    if not rows:
        raise source.error("the file holds no edges")
    cells = [row.fields for row in rows]
    place = known = headers.known(cells, options)
    if known is None and headers.by_shape([source.lines[r.line] for r in rows[:2]], cells):
        place = 0
    start = _first_edge(rows, mark, options) if place is None else place + 1
    body = rows[start:]
    if not body:
        raise source.error("the file holds a header and no edges", rows[-1].line + 1)
    table = [row.fields for row in body[_starts_with_counts(body) :]]
    width = dialect.usual_width(table)
    header: list[str] = []
    if start and (place is not None or len(rows[start - 1].fields) >= max(width, 2)):
        above, below = (source.lines[row.line] for row in rows[start - 1 : start + 1])
        header = headers.aligned(above, below, cells[start - 1], table)
    if titles := rows[: start - bool(header)]:
        first = shown(source.lines[titles[0].line].strip())
        source.notes.append(f"skipped {counted(len(titles), 'title line')}, starting with {first}")
    if header and known is None:
        source.notes.append(f"line {rows[start - 1].line + 1} was read as a header row")
    comments = [(n, text.strip()) for n, text in enumerate(source.lines[: body[0].line]) if text]
    names = header or headers.in_comment(comments[-1][1] if comments else "", mark, width, options)
    chosen = _columns(source, options, names, table, weighted)
    named = options.variant == "names" or not _mostly_integers(table, chosen)
    if not (options.columns or options.variant):
        doubts.question(source, body[0].line, cells[start:], names, mark, named)
    if named and not names:
        doubts.about_first_row(source, body[0].line, cells[start:], chosen)
    weights = [row[chosen.weight] for row in table if chosen.weight and chosen.weight < len(row)]
    decimal = dialect.decimal_mark(weights, mark)
    if decimal is None and mark == ";" and (pointed := [w for w in weights if "." in w]):
        source.notes.append(f"the point in {shown(pointed[0])} was read as a decimal point")
    widest = _widest(header, table, chosen, mark)
    if header and mark == ",":  # a field with no name may be the rest of a decimal
        widest = max(len(header), source.lines[rows[start - 1].line].count(",") + 1)
    recurring = cells[start - 1] if header else _uncommented(names)
    if named and set(recurring) <= {text for row in table if row != recurring for text in row}:
        recurring = []  # they are vertices too, so such a line is an edge
    layout = Layout(
        *chosen,
        delimiter=mark,
        width=None if options.columns or not weighted else widest,
        advice="" if options.columns else _ADVICE,
        decimal=decimal,
        named=named,
        header=tuple(recurring),
        attributes=not options.columns and _has_weight_attribute(source, body),
    )
    first_line = rows[start - 1].line + 1 if start else 0
    return Survey(layout, first_line, body, names, comments)


def _data_lines(source: Source) -> list[tuple[int, str]]:
    """The first lines that are neither blank nor comments, nor the rest of a quoted field."""
    lines: list[tuple[int, str]] = []
    tags = []
    quote_open = False
    for number, line in enumerate(source.lines):
        text = line.strip()
        if text.startswith(COMMENT_MARKS) and not text.startswith(SPREADSHEET_ERRORS):
            tags += [(number, line)] if text[1:2].isalnum() else []
        elif quote_open:
            lines[-1] = (lines[-1][0], f"{lines[-1][1]}\n{line}")
            quote_open = line.count('"') % 2 == 0
        elif len(lines) == _SURVEYED:
            break
        elif line.strip(" \t\r\x1a"):
            lines.append((number, line))
            quote_open = any(fields.quote_is_open(line, mark) for mark in ",;\t")
            quote_open = quote_open and line.count('"') % 2 == 1
    if len(lines) == 1 and not lines[0][1].lstrip()[:1].isdigit():  # a header above hashtags
        return lines + [tag for tag in tags if tag[0] > lines[0][0]][:_SURVEYED]
    return lines or (tags[:_SURVEYED] if len(tags) > 1 else [])


def _fields(line: str, mark: str | None) -> list[str]:
    return without_remark(dialect.row_of(line, mark), 2, False, mark)


def _first_edge(rows: list[Row], mark: str | None, options: ReadOptions) -> int:
    """How many rows are titles, or a header with names of its own."""
    table = [row.fields for row in rows]
    width = dialect.usual_width(table[1:] or table)
    ends = columns.numbered(options.columns) or _first_columns(table)
    numeric = [_has_integers(row, ends) for row in table]
    if any(numeric[: headers.MOST_TITLES]):
        first = numeric.index(True)
        while first and all(map(fields.INTEGER.fullmatch, table[first - 1])):
            first -= 1  # a count, alone on its line
        alike = sum(len(row) == width and not row[0].endswith(":") for row in table[:first])
        if 2 * sum(numeric) >= len(table) - first and (alike <= 1 or sum(numeric) > 3 * alike):
            while first and _is_spoilt_edge(table[first - 1], width, ends):
                first -= 1
            return first
    third = ends.target + 1 if ends.weight is None else ends.weight
    weighted = _mostly_numbers(table[1:], third)
    for place, row in enumerate(table[: headers.MOST_TITLES]):
        fits = len(row) == width if mark is None else len(row) > max(ends[:2])
        if fits and weighted and len(row) > third:
            # If one of its ends is a vertex, it is an edge with a bad weight, not a header.
            later = {text for other in table[place + 1 :] if other != row for text in other}
            in_use = any(text in later for at, text in enumerate(row) if at in ends[:2])
            fits = in_use or fields.is_number(row[third])
        if fits or all(map(fields.INTEGER.fullmatch, row)):
            return place
    return 0


def _is_spoilt_edge(row: list[str], width: int, ends: Columns) -> bool:
    if len(row) <= max(ends[:2]) or row[0].endswith((":", "=")):
        return False
    if len(row) != width:
        return len(row) == width + 1 and all(map(fields.is_number, row[1:]))
    return fields.is_number(row[ends.source]) or fields.is_number(row[ends.target])


def _starts_with_counts(body: list[Row]) -> bool:
    first = body[0].fields
    whole = len(first) <= 3 and all(map(fields.INTEGER.fullmatch, first))
    return whole and len(body) > 2 and len(first) != len(body[1].fields) == len(body[2].fields)


def _has_weight_attribute(source: Source, body: list[Row]) -> bool:
    """Whether NetworkX's dictionaries hold weights. A note tells if they hold only other things."""
    if not "".join(body[0].fields[2:3]).startswith("{"):
        return False
    if any("'weight':" in source.lines[row.line] for row in body):
        return True
    if any(row.fields[2:] != ["{}"] for row in body):
        source.notes.append("ignored the attributes, since none is called 'weight'")
    return False


def _uncommented(names: list[str]) -> list[str]:
    return ["#" + names[0], *names[1:]] if names else []


def _columns(
    source: Source, options: ReadOptions, header: list[str], table: list[list[str]], weighted: bool
) -> Columns:
    width = max(dialect.usual_width(table), len(header), 2)
    if options.columns:
        return columns.requested(source, options.columns, header, max(width, *map(len, table)))
    ends = columns.ends_under(source, header) if header else _first_columns(table)
    if any(text.startswith("{") for text in table[0][2:3]):  # NetworkX's attributes
        return ends
    numeric = [weighted and _mostly_numbers(table, place) for place in range(width)]
    return columns.with_weight(
        source, ends, header, numeric, columns.direction_in(header, table[0])
    )


def _first_columns(table: list[list[str]]) -> Columns:
    """The first two columns, past any that a spreadsheet left empty."""
    empty = min(next((p for p, text in enumerate(row) if text), 0) for row in table)
    return Columns(empty, empty + 1) if max(map(len, table)) > empty + 1 else Columns(0, 1)


def _has_integers(row: list[str], ends: Columns) -> bool:
    places = ends[:2]
    return len(row) > max(places) and all(fields.whole_number(row[p]) is not None for p in places)


def _mostly_integers(table: list[list[str]], ends: Columns) -> bool:
    full = [row for row in table if len(row) > max(ends[:2])]
    return 2 * sum(_has_integers(row, ends) for row in full) >= len(full)


def _mostly_numbers(table: list[list[str]], place: int) -> bool:
    cells = [row[place] for row in table if len(row) > place and row[place]]
    return bool(cells) and 2 * sum(map(fields.is_number, cells)) >= len(cells)


def _widest(
    header: list[str], table: list[list[str]], chosen: Columns, mark: str | None
) -> int | None:
    """None where the extra fields are free text, which may have any number of words."""
    width = max(dialect.usual_width(table), len(header), 2)
    used = max(place for place in chosen if place is not None) + 1
    extras = [text for row in table for text in row[used:]]
    if width > used and mark is None and not all(fields.is_number(t) or t == "{}" for t in extras):
        return None
    return width
