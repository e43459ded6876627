"""The grammar of a table in text: which lines are rows, and what their cells are.

`Layout.rows` defines it. In a large file, the compiled scanner or PyArrow reads a block in its
place, but only a block that holds nothing unusual.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.tables.table import SURVEYED, Columns, Take
from eegraph_tune.formats.text import blocks, fields
from eegraph_tune.formats.text.fields import COMMENT_MARKS, PADDING, BadLine
from eegraph_tune.graph import parallel
from eegraph_tune.support.text import counted

MAX_LINE = 1 << 20
ARROW_FROM, SCANNER_FROM = 1 << 19, 1 << 24
"""With fewer bytes than these, the next slower reader is done before each would have loaded."""

_ERROR_CELL = re.compile(r"#(?:N/A|[A-Z/0]{3,5}[!?])")  # as spreadsheets show them
_REMARK = re.compile(r"[ \t](?:#|%|//)")

RULE = re.compile(r"^(?=.*---)[-+|:,; \t\r]*$", re.MULTILINE)
"""A line of dashes, as Markdown and database shells draw them. It is no row."""

WHOLE_LINES = "\0\0"
"""A delimiter that parts nothing."""


class Row(NamedTuple):
    line: int
    """How many lines precede it."""
    text: str
    cells: list[str]


class BadRow(BadLine):
    def __init__(self, line: int, cause: object) -> None:
        super().__init__(str(cause))
        self.line = line


@dataclass(frozen=True)
class Layout:
    """How a table is written."""

    delimiter: str = " "
    width: int = 2
    open_ended: bool = False
    """Whether a row may have more than `width` fields."""
    tag: str = ""
    """The letter that starts every row, as column 0."""
    comments: tuple[str, ...] = COMMENT_MARKS
    header: tuple[str, ...] = ()
    """A row to skip wherever it recurs, as it does in files that were joined."""
    is_row: Callable[[list[str]], bool] | None = None
    """Where rows start with text: whether a line that starts like a comment is a row."""
    padding: str = PADDING

    def rows(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        """Each row as the fields of a `Row`."""
        lines, delimiter = enumerate(text.split("\n")), self.delimiter
        trailing_remarks = (delimiter == " " or not self.is_row) and _REMARK.search(text)
        for number, line in lines:
            try:
                if len(line) > MAX_LINE:
                    raise BadLine(f"it is longer than the limit, {MAX_LINE:,} characters")
                if "\0" in line:
                    raise BadLine("it holds a NUL byte, so the file is damaged or is not text")
                if "---" in line and RULE.match(line):
                    continue
                bare = line.lstrip(PADDING)
                if bare.startswith(self.comments) and not _ERROR_CELL.match(bare):
                    if not (self.is_row and self.is_row(fields.split(line, delimiter))):
                        continue
                elif fields.quote_is_open(line, delimiter):
                    line = _closed(line, lines, delimiter)
                cells = fields.split(line, delimiter, self.padding)
                if trailing_remarks and '"' not in line:
                    cells = self._without_remark(line) or cells
            except BadLine as fault:
                raise BadRow(number, fault) from None
            if delimiter == "\t" and len(cells) < self.width and not self.is_row:
                spaced = fields.split(line)  # among numbers, some lines may have spaces instead
                cells = spaced if len(spaced) == self.width else cells
            if any(cells) and tuple(cells) != self.header:
                yield number, line, cells

    def first_rows(self, text: str) -> list[Row]:
        """The rows up to the first bad one, which is refused when it is read."""
        found: list[Row] = []
        with suppress(BadRow):
            found.extend(map(Row._make, islice(self.rows(text), SURVEYED)))
        return found

    def _without_remark(self, line: str) -> list[str] | None:
        """The cells before the first comment mark that follows two or more of them."""
        before = (line[: mark.start()] for mark in islice(_REMARK.finditer(line), 9))
        rows = (fields.split(text, self.delimiter) for text in before)
        return next((cells for cells in rows if len(cells) > 1), None)

    def cells(self, text: str, columns: Columns) -> list[np.ndarray]:
        """The chosen columns' text. A missing end is masked."""
        places, rows = columns.places, []
        needed, gaps = max(places) + 1, ("", *columns.missing)
        masks: tuple[list[bool], list[bool]] = ([], [])
        for number, line, cells in self.rows(text):
            if not needed <= len(cells) <= self.width or self.tag:
                cells = self._fitted(number, line, cells, columns, text)
            rows.append(cells)
            for mask, end in zip(masks, (cells[places[0]], cells[places[1]]), strict=True):
                mask.append(end in gaps and not (end and columns.named and f'"{end}"' in line))
        found = [np.array([cells[place] for cells in rows], object) for place in places]
        return [*map(np.ma.MaskedArray, found[:2], masks), *found[2:]] if rows else []

    def _fitted(
        self, number: int, line: str, cells: list[str], columns: Columns, text: str
    ) -> list[str]:
        """A row whose last cells are plainly empty. Any other of an odd width is refused."""
        needed, has_ends = max(columns.places) + 1, len(cells) > max(columns.places[:2])
        if self.tag and cells[0] != self.tag:
            raise BadRow(number, f"an edge line starts with {self.tag!r}, not {shown(cells[0])}")
        if len(cells) >= needed and (self.open_ended or not any(cells[self.width :])):
            return cells
        short, cut_off = len(cells) < needed, text.endswith(line)
        if short and has_ends and self.header and self.delimiter != " " and not cut_off:
            return cells + [""] * needed
        advice = ""
        if columns.named and not short:
            advice = f"; text that holds {self.delimiter!r} needs double quotes"
        elif has_ends and columns.ends_flag:
            advice = f"; {columns.ends_flag} reads only the ends"
        has = f"{shown(line.strip())} has {counted(len(cells), 'field')}"
        raise BadRow(number, f"{has}, where {needed if short else self.width} are expected{advice}")


def read(source: Source, layout: Layout, first_line: int, columns: Columns, take: Take) -> None:
    """Hand over the rows from this line on, counting lines from 0, a block in each thread."""
    start = source.start_of(first_line)
    readers: list[Callable[[bytes, Layout, Columns], list[Any] | None]] = []
    if source.size - start >= SCANNER_FROM and not columns.named:
        from eegraph_tune.formats.text import scanner

        readers.append(scanner.cells)
    if source.size - start >= ARROW_FROM:
        readers.append(_by_arrow)

    def read_block(span: slice) -> None:
        block = blocks.content(source, span)

        def error(cause: str, row: int) -> InputError:
            lines_above = next(islice(layout.rows(decode(block)), row, None))[0]
            return source.error(cause, source.line_at(span.start) + lines_above)

        try:
            cells = next(filter(None, (each(block, layout, columns) for each in readers)), None)
            cells = cells or layout.cells(source.text_of(block, span.start), columns)
        except BadRow as fault:
            raise source.error(str(fault), source.line_at(span.start) + fault.line) from None
        if cells:
            take(cells, error)

    parallel.each(read_block, blocks.cut(source, start, MAX_LINE, b'"' in source.head), "Reading")


def records(source: Source, layout: Layout, line: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The cells of every row from this line on, in order, each after its own line from 1."""
    for first, byte, block in blocks.in_order(source, line, MAX_LINE, b'"' in source.head):
        try:
            for above, _, cells in layout.rows(source.text_of(block, byte)):
                yield first + above + 1, cells
        except BadRow as fault:
            raise source.error(str(fault), first + fault.line + 1) from None


def _by_arrow(block: bytes, layout: Layout, columns: Columns) -> list[Any] | None:
    from eegraph_tune.formats.text import arrow_csv  # only once the scanner has declined a block

    return arrow_csv.cells(block, layout, columns)


def _closed(line: str, following: Iterator[tuple[int, str]], delimiter: str) -> str:
    """The line with those that its quoted field runs into."""
    parts = [line]
    for _, more in following:
        parts.append(more)
        if more.count('"') % 2:
            break
    if fields.quote_is_open(record := "\n".join(parts), delimiter):
        raise BadLine("a quote is opened and never closed")
    return record
