"""Finds the table in a text file: its delimiter, and any titles and header above its rows."""

from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from eegraph_tune.formats.base import ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables.table import SURVEYED, Cells, Table, usual_width
from eegraph_tune.formats.text import fields, rows
from eegraph_tune.formats.text.rows import Layout, Row
from eegraph_tune.formats.text.top import MOST_TITLES, Top, occurs
from eegraph_tune.support.text import counted

_DELIMITERS = ("\t", ";", "|", ",", "::", " ")


class Survey(NamedTuple):
    table: Table
    layout: Layout
    top: list[Row]
    """The table's first rows."""
    comments: list[tuple[int, str]]
    """The lines above the first that is no comment, each after its number from 0."""


def survey(source: Source, options: ReadOptions) -> Survey:
    if not source.is_text:
        raise source.error("this is binary data, not a table in text", byte=0)
    lines = [line * (number >= options.skip_lines) for number, line in enumerate(source.lines)]
    unmarked = (number for number, line in enumerate(lines) if line.strip()[:1] not in "#%")
    plain = list(islice(unmarked, SURVEYED + MOST_TITLES))
    lines = lines[: plain[-1] + 1] if plain[SURVEYED:] else lines

    def is_hashtag(cells: list[str]) -> bool:
        return len(plain) < 2 and len(cells) > 1 and cells[0][1:2].isalnum()

    delimiter = delimiter_of("\n".join(lines), is_hashtag)
    if not (top := Layout(delimiter, is_row=is_hashtag).first_rows("\n".join(lines))):
        list(rows.records(source, Layout(delimiter), options.skip_lines))  # a line may be bad
        raise source.error("the file holds no edges")
    comments = [(n, line.strip()) for n, line in enumerate(lines[: top[0].line]) if line.strip()]
    last_comment = comments[-1][1] if comments else ""
    heading, names, start = Top(source, options, delimiter, top).heading(last_comment)
    if titles := [row.text.strip() for row in top[:start] if row is not heading]:
        source.notes.append(f"skipped {counted(len(titles), 'title line')}: {shown(titles[0])}")
    body = Cells([row.cells for row in top[start:] if not heading or row.cells != heading.cells])
    width = max(usual_width(body.rows), len(names), 2)
    textual = options.variant == "names" or not (body.is_numeric(0) and body.is_numeric(1))
    may_recur = heading and {*heading.cells} - body.values(0) - body.values(1)  # and be no edge
    free_text = delimiter in " \t" and "text" in map(body.kind, range(3, min(width, 9)))
    is_row = partial(_is_row, cache(partial(occurs, source, delimiter)), width)
    layout = Layout(
        delimiter,
        len(names) if names and delimiter == "," else width,  # more may be the rest of a decimal
        open_ended=bool(options.columns) or free_text,
        header=tuple(heading.cells) if heading and may_recur else (),
        is_row=is_row if textual else None,
    )
    above = top[start - 1] if start else heading
    first = above.line + above.text.count("\n") + 1 if above else options.skip_lines
    first = top[start].line if body.rows and not textual else first
    top = layout.first_rows("\n" * first + "\n".join(lines[first:]))
    scan = partial(rows.read, source, layout, first)
    records = partial(rows.records, source, layout, first)
    if not top:
        list(records())  # a line may be bad
    decimal = "," if delimiter == ";" else "."
    table = Table(source, names, [row.cells for row in top], scan, records, decimal=decimal)
    return Survey(table, layout, top, comments)


def delimiter_of(text: str, is_row: Callable[[list[str]], bool] = lambda _: False) -> str:
    """The delimiter that splits most lines: into integers if one does, or else most evenly."""
    layouts = [Layout(mark, is_row=is_row) for mark in _DELIMITERS if mark in text + " "]
    tables = {each.delimiter: [row.cells for row in each.first_rows(text)] for each in layouts}
    even = {mark: [*map(len, table)].count(usual_width(table)) for mark, table in tables.items()}
    spaced = tables[" "]

    def merit(mark: str) -> tuple[int, ...]:
        filled = [list(filter(None, cells)) for cells in tables[mark]]
        split = [cells for cells in filled if len(cells) > 1]
        integers = sum(None not in map(fields.whole_number, cells[:2]) for cells in split)
        indent = filled[-3:] == spaced[-3:] and not any(cells[0] for cells in tables[mark][-3:])
        in_numbers = all("," not in "".join(r[:-1]) and fields.is_number(r[-1]) for r in spaced)
        is_part_of_cells = {
            "\t": indent or (even[mark] < even[" "] and usual_width(spaced) < 5),
            "::": not integers and any(" " in cells[1] for cells in split),
            ",": in_numbers and usual_width(spaced) > 1 + any(map(str.isalpha, text)),
        }
        if is_part_of_cells.get(mark) or not 2 * len(split) >= len(filled) > 0:
            return 0, mark == " "
        return 1, 2 * integers >= len(filled), mark != " ", even[mark]

    return max(tables, key=merit)


def _is_row(is_vertex: Callable[[str], bool], width: int, cells: list[str]) -> bool:
    """Among names, `#rust,#go` is an edge. So is `% change,GDP`, unless `change` is a vertex."""
    name = cells[0].lstrip("#%/")
    if len(cells) != width or not name or cells[0][:2] in ("##", "%%"):
        return False
    has_more = any(map(fields.is_number, cells[2:])) or (cells[1] and is_vertex(cells[1]))
    return name == name.lstrip() or bool(has_more and not is_vertex(name.lstrip()))
