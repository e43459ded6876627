"""Works out how an edge list is laid out: title, header row, columns and the kind of ids."""

import re
from dataclasses import dataclass, replace

from eegraph_tune.formats import column_names, columns
from eegraph_tune.formats.base import ReadOptions, counted
from eegraph_tune.formats.cells import SURVEYED, Cells
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import dialect, doubts, fields, headers, preamble
from eegraph_tune.formats.text.fields import COMMENT_MARKS, SPREADSHEET_ERRORS
from eegraph_tune.formats.text.preamble import Row
from eegraph_tune.formats.text.rows import Layout, without_remark


@dataclass(frozen=True)
class Survey:
    """`body` holds the first rows from `first_line` on, and `comments` those that precede them.

    The first `odd` rows are not shaped like the others, and played no part in the layout.
    """

    layout: Layout
    first_line: int
    body: list[Row]
    header: list[str]
    comments: list[tuple[int, str]]
    odd: int

    @property
    def titles(self) -> list[str]:
        """The names of the two ends, if they have any."""
        places = self.layout.source, self.layout.target
        return [self.header[p] for p in places] if max(places) < len(self.header) else []


def survey(source: Source, options: ReadOptions, weighted: bool = True) -> Survey:
    """Pass `weighted=False` if the file says that a third column is no weight."""
    lines = _data_lines(source, options.skip_lines)
    mark = dialect.delimiter([text for _, text in lines], options.variant == "names")
    rows = [Row(number, row) for number, text in lines if (row := _fields(text, mark))]
    if not rows:
        raise source.error("the file holds no edges")
    start, header = _top(source, options, rows, mark)
    body, first_line = rows[start:], rows[start - 1].line + 1 if start else options.skip_lines
    odd = 0 if options.variant == "plain" else _odd(body, header, options)
    table = [row.fields for row in body[odd:]]
    above = list(enumerate(source.lines[: body[0].line]))[options.skip_lines :]
    comments = [(number, text.strip()) for number, text in above if text.strip()]
    names, recurring = header, rows[start - 1].fields if header else []
    if (
        comments
        and not header
        and (names := headers.in_comment(comments[-1][1], mark, table, options))
    ):
        first_line, recurring = comments[-1][0] + 1, dialect.row_of(comments[-1][1], mark)
    chosen, named = _columns(source, options, body[odd].line, names, table, mark, weighted)
    if named and set(recurring) <= {text for row in table if row != recurring for text in row}:
        recurring = []  # they are vertices too, so such a line is an edge
    widest = _widest(header, table, chosen, mark)
    if header and mark == ",":  # a field with no name may be the rest of a decimal
        widest = max(len(header), source.lines[rows[start - 1].line].count(",") + 1)
    layout = Layout(
        *chosen,
        delimiter=mark,
        width=None if options.columns or not weighted else widest,
        decimal=_decimal_mark(source, table, chosen, mark),
        named=named,
        header=tuple(recurring),
        attributes=not options.columns and _has_weight_attribute(source, body),
        missing=() if options.variant == "names" else _missing(source, body, chosen, named),
        skip_missing=options.skip_missing,
        labelled=0 not in chosen and _is_labelled(table),
    )
    return Survey(_advising(layout, names, table), first_line, body, names, comments, odd)


def _top(
    source: Source, options: ReadOptions, rows: list[Row], mark: str | None
) -> tuple[int, list[str]]:
    """How many rows are titles and header, and the names of the columns if a row gives them."""
    cells = [row.fields for row in rows]
    place = known = headers.known(cells, options)
    if known is None and options.variant == "header":
        place = known = next((at for at, row in enumerate(cells) if len(row) > 1), 0)
    if place is None and headers.by_shape([source.lines[row.line] for row in rows[:2]], cells):
        place = None if options.variant == "plain" and cells[0][0] == "0" else 0
    start = preamble.first_edge(cells, mark, options) if place is None else place + 1
    if not rows[start:]:
        raise source.error("the file holds a header and no edges", rows[-1].line + 1)
    header: list[str] = []
    if start:
        odd = _odd(rows[start:], cells[start - 1] if mark else [], options)
        table, (above, below) = cells[start + odd :], (rows[start - 1], rows[start + odd])
        header = headers.aligned(
            source.lines[above.line], source.lines[below.line], above.fields, table, mark
        )
        room = max(*map(len, table), source.lines[below.line].count(mark or "\n") + 1)
        if (
            place is None and not max(dialect.usual_width(table), 2) <= len(header) <= room
        ) or not _lines_up(source, options, header, table, mark, above.line):
            header = []
    if titles := rows[: start - bool(header)]:
        first = shown(source.lines[titles[0].line].strip())
        source.notes.append(f"skipped {counted(len(titles), 'title line')}, starting with {first}")
    if header and known is None:
        source.notes.append(f"line {rows[start - 1].line + 1} was read as a header row")
    return start, header


def _lines_up(
    source: Source,
    options: ReadOptions,
    header: list[str],
    table: list[list[str]],
    mark: str | None,
    line: int,
) -> bool:
    """Whether each name is above its column. If names matter and may be off, that is a refusal."""
    width, ends = max(map(len, table)), column_names.ends_in(header)
    by_name = bool(columns.requested_names(options.columns))
    if mark is None and len(header) > width and (ends is None or min(ends) > 0 or max(ends) > 1):
        if not by_name and (options.columns or not ends or max(ends) >= width or width == 2):
            return False
    elif not (by_name and len(header) == width - 1 and _may_number_rows(table)):
        return True
    raise source.error(
        f"it has {counted(len(header), 'name')} and the rows have {counted(width, 'field')}, so "
        "the names may be off their columns; give --columns the columns' numbers, from 1",
        line + 1,
    )


def _may_number_rows(table: list[list[str]]) -> bool:
    cells = Cells(table)
    return cells.counts_up(0) and not cells.counts_up(1) and cells.are_alike(1, 2)


def _odd(body: list[Row], header: list[str], options: ReadOptions) -> int:
    if odd := preamble.odd_rows(body, header, options.variant == "names"):
        return len(odd)
    first = body[0].fields
    whole = len(first) <= 3 and all(map(fields.INTEGER.fullmatch, first)) and len(body) > 2
    return int(whole and len(first) != len(body[1].fields) == len(body[2].fields))


def _columns(
    source: Source,
    options: ReadOptions,
    line: int,
    header: list[str],
    table: list[list[str]],
    mark: str | None,
    weighted: bool,
) -> tuple[Columns, bool]:
    """The columns, and whether the ids are names. `line` is that of the table's first row."""
    width, indent = dialect.usual_width(table), columns.first_filled(table)
    if not (options.columns or options.variant):
        named = not _mostly_integers(table, Columns(indent, indent + 1))
        doubts.question(source, line, table, header, mark, named)
    if not (header or options.variant):
        doubts.about_pandas_header(source, line, table, mark)
    if any(text.startswith("{") for text in table[0][2:3]) and not (header or options.columns):
        chosen = Columns(0, 1)  # NetworkX's attributes follow
    else:
        numeric = None if weighted else [False] * max(width, len(header), 2)
        chosen = columns.choose(source, options, header, table, numeric, width=width)
    named = options.variant == "names" or not _mostly_integers(table, chosen)
    if named and not header and options.variant != "header":
        doubts.about_first_row(source, line, table, chosen)
    return chosen, named


def _decimal_mark(
    source: Source, table: list[list[str]], chosen: Columns, mark: str | None
) -> str | None:
    weights = [] if chosen.weight is None else Cells(table).filled(chosen.weight)
    decimal = dialect.decimal_mark(weights, mark)
    if decimal is None and mark == ";" and (pointed := [w for w in weights if "." in w]):
        source.notes.append(f"the point in {shown(pointed[0])} was read as a decimal point")
    return decimal


def _missing(source: Source, body: list[Row], chosen: Columns, named: bool) -> tuple[str, ...]:
    """The words that stand for no id in this table."""
    ids = [(line, text) for line, row in body for p, text in enumerate(row) if p in chosen[:2]]
    proper = [(line, text) for line, text in ids if text not in fields.MISSING]
    if not named or 2 * sum(f'"{t}"' in source.lines[n] for n, t in proper) > len(proper):
        return fields.MISSING
    if not proper:
        return ()
    codes = all(re.fullmatch("[A-Z]{2}", text) for _, text in proper)  # NA is Namibia
    return tuple(word for word in fields.NO_VALUE if not (codes and word == "NA"))


def _is_labelled(table: list[list[str]]) -> bool:
    return Cells(table).kind(0) == "text"


def _advising(layout: Layout, header: list[str], table: list[list[str]]) -> Layout:
    """Add the advice for odd lines. It names a flag only where that would read this table."""
    chosen = Columns(layout.source, layout.target, 2 if layout.attributes else layout.weight)
    layout = replace(layout, if_bad_weight=columns.about_weight(header, chosen))
    widths, ends = set(map(len, table)), columns.flag(header, chosen[:2])
    if min(widths) <= max(chosen[:2]) or (len(widths) > 2 and not header):
        advice = "; the lines differ too much for an edge list, and --format names another format"
        return replace(layout, if_short=advice, if_long=advice)
    if layout.width and min(widths) > layout.width and _may_number_rows(table):
        advice = "; if the first only numbers the rows, pass --columns 2,3"
    elif layout.named or max(chosen[:2]) > 1:
        advice = f"; text that holds {shown(layout.delimiter or ' ')} needs double quotes"
    elif layout.delimiter == "," and layout.weight is not None:
        advice = f"; a decimal comma needs double quotes, and {ends} leaves the weights out"
    else:
        read = columns.flag(header, (layout.source, layout.target, layout.weight))
        advice = f"; if the line is one edge, {read} ignores the rest"
    short = f"; if it is an edge with no weight, {ends} leaves the weights out"
    return replace(layout, if_short=short, if_long=advice)


def _data_lines(source: Source, skipped: int) -> list[tuple[int, str]]:
    """The first lines that are neither blank nor comments, nor the rest of a quoted field."""
    lines: list[tuple[int, str]] = []
    tags, marked = [], []
    quote_open = False
    for number, line in enumerate(source.lines[skipped:], skipped):
        text = line.strip()
        if text.startswith(COMMENT_MARKS) and not text.startswith(SPREADSHEET_ERRORS):
            tags += [(number, line)] if text[1:2].isalnum() else []
            marked += [(number, line)] if lines and "," in line else []
        elif quote_open:
            lines[-1] = (lines[-1][0], f"{lines[-1][1]}\n{line}")
            quote_open = line.count('"') % 2 == 0
        elif len(lines) == SURVEYED:
            break
        elif line.strip(" \t\r\x1a"):
            lines.append((number, line))
            quote_open = any(fields.quote_is_open(line, mark) for mark in ",;\t")
            quote_open = quote_open and line.count('"') % 2 == 1
    if len(lines) == 1 and not lines[0][1].lstrip()[:1].isdigit():  # a header above hashtags
        return lines + ([tag for tag in tags if tag[0] > lines[0][0]] or marked)[:SURVEYED]
    return lines or (tags[:SURVEYED] if len(tags) > 1 else [])


def _fields(line: str, mark: str | None) -> list[str]:
    """A row less any remark. Between delimiters, a name may hold the mark of one."""
    row = dialect.row_of(line, mark)
    numbers = len(row) > 1 and all(text.split(" ")[0].isdigit() for text in row[:2])
    if mark is None or (numbers and not any(text.startswith(COMMENT_MARKS) for text in row[:-1])):
        return without_remark(row, 2, False, mark)
    return row


def _has_weight_attribute(source: Source, body: list[Row]) -> bool:
    """Whether NetworkX's dictionaries hold weights. A note tells if they hold only other things."""
    if not "".join(body[0].fields[2:3]).startswith("{"):
        return False
    if any("'weight':" in source.lines[row.line] for row in body):
        return True
    if any(row.fields[2:] != ["{}"] for row in body):
        source.notes.append("ignored the attributes, since none is called 'weight'")
    return False


def _mostly_integers(table: list[list[str]], ends: Columns) -> bool:
    absent = ("", *fields.MISSING)
    full = [row for row in table if len(row) > max(ends[:2])]
    full = [row for row in full if not any(row[place] in absent for place in ends[:2])] or full
    return 2 * sum(preamble.has_integers(row, ends) for row in full) >= len(full)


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
