"""Reads tables about a graph's vertices: a list of them, or a number for each."""

import re
from array import array
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import ReadOptions, registry
from eegraph_tune.formats.opening import opened
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.tables import header
from eegraph_tune.formats.tables.table import SURVEYED, Cells, usual_width
from eegraph_tune.formats.text import fields, survey
from eegraph_tune.formats.text.rows import WHOLE_LINES, Layout, records
from eegraph_tune.formats.text.top import shape
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.running.results import FORMULA_STARTS
from eegraph_tune.support import progress
from eegraph_tune.support.text import counted

_Find = Callable[[str], int | None]
"""From an id as a file spells it to its vertex."""
_Record = tuple[int, list[str]]

_OF_VERTICES = re.compile(
    r"((source|target|start|seed|src|dst|from|to|vert(ex|ice)|node|user)s? ?)?"
    r"(id|name|label)?s?|x"
)
_ROW = "a row is `vertex,value`"


def check_source(path: Path) -> None:
    """Refuse what is plainly no file. Call it before long work."""
    if str(path) != "-" and (path.is_dir() or not path.exists()):
        raise InputError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}")


def read_vector(
    path: Path,
    ids: VertexIds,
    skip_unknown: bool = False,
    note: Callable[[str], None] = lambda _: None,
) -> tuple[np.ndarray, int]:
    """A float64 for each vertex, and how many the file lists."""
    entries, lines = array("d", [0]) * ids.count, array("q", [0]) * ids.count
    with opened(path) as source, progress.step("Reading the vector"), progress.shown_by(None):
        table, listed = _VertexTable(source, ids, valued=True), 0
        value = table.value_column()
        mark = fields.decimal_mark(table.cells.filled(value))
        decimal = mark or table.decimal
        for line, label, vertex, row in table.rows(skip_unknown):
            if lines[vertex]:
                raise source.error(f"vertex {shown(label)} is also on line {lines[vertex]}", line)
            if any(row[table.width :]) or not "".join(row[value : value + 1]):
                found = f"{len(row)} fields" if len(row) > table.width else "no value"
                raise source.error(f"{_ROW}, and this has {found}", line)
            try:
                entries[vertex] = fields.weight(row[value].strip(), decimal, bool(mark))
            except fields.BadLine as fault:
                raise source.error(str(fault).replace("the weight", "the value", 1), line) from None
            lines[vertex], listed = line, listed + 1
        if table.skipped:
            note(f"skipped {counted(table.skipped, 'id')} that the graph does not have")
        elif not listed:
            raise source.error("it has no `vertex,value` rows")
    return np.array(entries), listed


def read_vertex_list(
    path: Path,
    graph: Graph,
    *,
    skip_unknown: bool = False,
    note: Callable[[str], None] = lambda _: None,
) -> tuple[np.ndarray, int]:
    """The vertex of each row, in order and with repeats, and how many ids were unknown."""
    if path.is_file() and not path.stat().st_size:
        return np.zeros(0, np.int64), 0
    with opened(path) as source, progress.shown_by(None):  # a refusal would leave a bar drawn
        if (table := _VertexTable(source, graph.ids, valued=False)).assumed_header:
            note(f"took {shown(table.assumed_header)} for the header of {source.name}")
        vertices = (vertex for _, _, vertex, _ in table.rows(skip_unknown))
        return np.fromiter(vertices, np.int64), table.skipped


class _VertexTable:
    """A table in any container. The graph's own ids tell its header and its column of vertices."""

    def __init__(self, source: Source, ids: VertexIds, valued: bool) -> None:
        self._source, self._ids, self._find = source, ids, _finder(ids)
        self.names: list[str] = []
        self.decimal, self.assumed_header, self.skipped = ".", "", 0
        rest = self._records(valued)
        top = list(islice(rest, SURVEYED))
        self.width = usual_width([row for _, row in top[1:] or top])
        start = 0 if self.names else self._rows_above(top, valued)
        if start and len(above := top[start - 1][1]) in (self.width, self.width - 1):
            self.names = [""] * (self.width - len(above)) + above  # R leaves row labels unnamed
        self.cells = Cells([[cell.strip() for cell in row] for _, row in top[start:]])
        self._line = top[max(start - 1, 0)][0] if top else None
        self._rest, self._place = chain(top[start:], rest), self._vertex_column(valued)

    def rows(self, skip_unknown: bool) -> Iterator[tuple[int, str, int, list[str]]]:
        """Each row's line, id, vertex and cells. An unknown id is refused, or else `skipped`."""
        for line, row in self._rest:
            label = "".join(row[self._place : self._place + 1])
            if (vertex := self._find(label)) is not None:
                yield line, label.strip(), vertex, row
            elif row != self.names and not skip_unknown:
                cause = f"the graph has no vertex {shown(label.strip())}"
                advice = "--skip-unknown passes over a header, and ids that are no vertex"
                raise self._source.error(f"{cause}; {advice}", line)
            self.skipped += vertex is None and row != self.names

    def _records(self, valued: bool) -> Iterator[_Record]:
        source = self._source
        if not source.is_text:
            found = next((f for f in registry.FORMATS if f.table and f.recognise(source)), None)
            if not (found and found.table):
                raise source.error("a table of vertices is text, Parquet, Arrow or a spreadsheet")
            table = found.table(source, ReadOptions(format="edges:plain"))
            self.names = table.names
            return table.records()

        def is_row(cells: list[str]) -> bool:
            return self._find(cells[0]) is not None or (self._ids.named and cells[0][1:2].isalpha())

        def merit(delimiter: str) -> tuple[int, int]:
            rows = [row.cells for row in Layout(delimiter, is_row=is_row).first_rows(text)]
            known = [row for row in rows if any(self._find(cell) is not None for cell in row[:9])]
            return sum(len(row) > valued for row in known), (delimiter == likeliest) == valued

        text = "\n".join(source.lines[:SURVEYED])
        likeliest = survey.delimiter_of(text)
        delimiter = max((WHOLE_LINES, likeliest, *",;\t"), key=merit)
        self.decimal = "," if delimiter == ";" else "."
        layout = Layout(
            delimiter, 1, is_row=is_row if self._ids.named else None, padding="\r\ufeff\x1a"
        )
        return (record for record in records(source, layout) if "".join(record[1]).strip())

    def _rows_above(self, top: list[_Record], valued: bool) -> int:
        """How many rows are titles or a header."""
        for at, (_, row) in enumerate(top):
            cells = [cell.strip() for cell in row if cell.strip()]
            if cells == ["vertex", "value"] or (
                row[1:] == ["0"] and self._find(row[0]) is None and not fields.is_number(row[0])
            ):
                continue  # the second is how pandas heads a series
            if any(map(fields.is_number, cells)) or any(self._find(c) is not None for c in row):
                return at
            if not (valued or self._is_title(cells, [row for _, row in top[at + 1 :]])):
                return at
        return len(top)

    def _is_title(self, cells: list[str], below: list[list[str]]) -> bool:
        """Among names, words that are spelt like the ids below may be a mistyped id."""
        if not self._ids.named or any(header.says(_OF_VERTICES, cell) for cell in cells):
            return True
        columns = list(zip(cells, zip(*below, strict=False), strict=False))
        if any(_style(cell) not in map(_style, column) for cell, column in columns):
            return True
        # Several columns nearly always have a header, and its words occur only there.
        if cells[1:] and columns and not any(cell in column for cell, column in columns):
            self.assumed_header = self.assumed_header or ", ".join(cells)
            return self.assumed_header == ", ".join(cells)
        return False

    def _vertex_column(self, valued: bool) -> int:
        """The only column that holds vertices, or else the only one of those that is named so."""
        places, cells = [p for p in range(self.width) if self.cells.filled(p)], self.cells
        if len(places) > 1 + valued and self.names:
            places = [p for p in places if not header.says(header.ROW_LABEL, self._name(p))]
        known = [p for p in places if any(self._find(c) is not None for c in cells.filled(p))]
        named = [p for p in known if self._name(p) and header.says(_OF_VERTICES, self._name(p))]
        positional = valued and len(places) == 2 and header.key(self._name(places[0])) != "value"
        wholly = [p for p in known if all(self._find(c) is not None for c in cells.filled(p))]
        for chosen in (named, known, places[:1] * positional, wholly):
            if len(chosen) == 1:
                return chosen[0]
        if len(known) > 1:
            listed = ", ".join(f"{p + 1} {shown(self._name(p))}" for p in known[:24])
            advice = "call the one to read 'vertex', or keep only that"
            cause = f"the columns {listed} all hold vertices"
            raise self._source.error(f"{cause}; {advice}", self._line)
        return (places or [0])[0]

    def value_column(self) -> int:
        """The only other column, or the only one with numbers, or the one called `value`."""
        others = [p for p in range(self.width) if p != self._place and self.cells.filled(p)]
        if others[1:] and self.names:
            others = [p for p in others if not header.says(header.ROW_LABEL, self._name(p))]
        keys = list(map(header.key, self.names))
        called = [p for p in others if keys[p:][:1] == ["value"] and "other" not in keys]
        numeric = [place for place in others if self.cells.is_numeric(place)]
        for chosen in (others or [self._place + 1], called, numeric):
            if len(chosen) == 1 and "other" not in keys:  # which a result has if its rows are pairs
                return chosen[0]
        known = f"the columns {', '.join(map(shown, self.names[:24]))}"
        cause = f"{_ROW}, and this has {known if self.names else f'{self.width} fields'}"
        raise self._source.error(f"{cause}; keep only those two", self._line)

    def _name(self, place: int) -> str:
        return "".join(self.names[place : place + 1])


def _style(cell: str) -> str:
    """The kinds of character in a cell, in their order: `Aa` for `Oslo`."""
    return re.sub(r"(.)\1+", r"\1", shape(cell.strip()))


def _finder(ids: VertexIds) -> _Find:
    listed = [] if ids.listed is None else ids.listed.tolist()
    places = {label: place for place, label in enumerate(listed)}
    first, count = ids.first, ids.count

    def by_name(label: str) -> int | None:
        if label in places:
            return places[label]
        if label.startswith("'") and label.startswith(FORMULA_STARTS, 1):
            return places.get(label[1:])
        return places.get(label.strip())

    def by_number(label: str) -> int | None:
        number = fields.whole_number(label.strip())
        if places or number is None:
            return places.get(number)
        return number - first if 0 <= number - first < count else None

    return by_name if ids.named else by_number
