"""Reads edges line by line, in Python. This defines what a line means and what is wrong with it.

The compiled scanner takes the plain lines of a large file, and leaves all others to this module.
"""

import csv
import re
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from eegraph_tune.formats.base import counted
from eegraph_tune.formats.source import shown
from eegraph_tune.formats.text import fields
from eegraph_tune.formats.text.fields import COMMENT_MARKS, BadLine

MAX_LINE = 1 << 20

_MAYBE_COMMENT = re.compile(r'(?<![^\s",;|])(?:#|%|//)')
_PYTHON_WEIGHT = re.compile(r"""['"]weight['"]: *(?:np\.\w+\()?([^,})]+)""")


@dataclass(frozen=True)
class Layout:
    """How a table of edges is written. Columns count from 0."""

    source: int = 0
    target: int = 1
    weight: int | None = None
    delimiter: str | None = None
    """None stands for any run of white space."""
    width: int | None = None
    """The most fields that a line may have, if more would mean that it is misread."""
    advice: str = ""
    """What to tell the user about a line with the wrong number of fields."""
    decimal: str | None = "."
    named: bool = False
    last_id: int | None = None
    """With it, ids are vertex numbers from 1 to this."""
    tag: str = ""
    """The letter that starts every edge line, as column 0."""
    comments: tuple[str, ...] = COMMENT_MARKS
    header: tuple[str, ...] = ()
    """A row to skip wherever it recurs, as it does in files that were joined."""
    attributes: bool = False
    """Whether the weight is in a NetworkX dictionary after the ids."""

    @property
    def needed(self) -> int:
        return max(self.source, self.target, self.weight or 0) + 1


class NeedsNames(Exception):
    """An id would not survive as a 64-bit integer, so all ids have to be read as text."""


@dataclass
class Rows:
    """The edges of the lines given so far."""

    layout: Layout
    ends: list[int | str] = field(default_factory=list)
    weights: list[int | float] = field(default_factory=list)
    respelt: bool = False
    """Whether an id was written as a real."""

    def add(self, line: str) -> None:
        layout = self.layout
        if len(line) > MAX_LINE:
            raise BadLine(f"it is longer than the limit, {MAX_LINE:,} characters")
        row = self._fields(line)
        if not row:
            return
        if layout.tag and row[0] != layout.tag:
            raise BadLine(f"an edge line starts with {layout.tag!r}, not {shown(row[0])}")
        if len(row) < layout.needed or (layout.width and len(row) > layout.width):
            expected = layout.needed if len(row) < layout.needed else layout.width
            raise BadLine(
                f"{shown(line.strip())} has {counted(len(row), 'field')}, "
                f"where {expected} are expected{layout.advice}"
            )
        self.ends += self._id(row[layout.source]), self._id(row[layout.target])
        if layout.attributes:
            found = _PYTHON_WEIGHT.search(line)
            if not found:
                raise BadLine("it has no weight, and other lines have one; pass --columns 1,2")
            self.weights.append(fields.weight(found[1].strip()))
        elif layout.weight is not None:
            self.weights.append(fields.weight(row[layout.weight], layout.decimal))

    def add_regular(self, text: str) -> bool:
        """Add a block of named edges by columns, if no line needs a closer look. It is quicker."""
        layout = self.layout
        table = None if layout.attributes else _regular_table(text, layout.delimiter)
        if not table or not layout.needed <= len(table) <= (layout.width or len(table)):
            return False
        sources, targets = table[layout.source], table[layout.target]
        if not (all(sources) and all(targets)):
            return False
        if any(name in sources for name in layout.header[layout.source :][:1]):
            return False
        try:
            spelt = [] if layout.weight is None else table[layout.weight]
            self.weights += [fields.weight(cell, layout.decimal) for cell in spelt]
        except BadLine:
            return False
        self.ends += chain.from_iterable(zip(sources, targets, strict=True))
        return True

    def _fields(self, line: str) -> list[str]:
        """The fields of an edge line, and none for any other line."""
        layout = self.layout
        if "\0" in line:
            raise BadLine("it holds a NUL byte, so the file is damaged or is not text")
        line = line.strip("\ufeff\x1a")
        if is_comment(line, layout):
            return []
        row = fields.split(line, layout.delimiter)
        if "#" in line or "%" in line or "//" in line:
            row = without_remark(row, layout.needed, layout.named, layout.delimiter)
        return [] if layout.header and tuple(row) == layout.header else row

    def _id(self, text: str) -> int | str:
        layout = self.layout
        if not text:
            raise BadLine("an id is missing")
        if layout.named:
            return text
        if text.isascii() and text.isdigit() and len(text) < 19 and text[0] != "0":
            number = int(text)
        else:
            number = self._unusual_id(text)
        if layout.last_id is not None and not 1 <= number <= layout.last_id:
            raise BadLine(f"vertex {shown(text)} is outside the header's 1 to {layout.last_id:,}")
        return number

    def _unusual_id(self, text: str) -> int:
        number = fields.whole_number(text)
        if self.layout.last_id is not None:
            if number is None:
                raise BadLine(f"{shown(text)} is not a vertex number")
            return number
        if number is None:
            raise BadLine(
                f"the id {shown(text)} is not an integer like the others; correct the line, "
                "or pass --format edges:names to read every id as text"
            )
        if not -(2**63) <= number < 2**64:
            raise NeedsNames
        if str(number) != text:
            if fields.INTEGER.fullmatch(text):  # 007 and +4930123 are labels
                raise NeedsNames
            self.respelt = True
        return number


def _regular_table(text: str, delimiter: str | None) -> list[list[str]] | None:
    """The columns, if every line has as many and nothing looks like a comment or damage."""
    if any(mark in text for mark in COMMENT_MARKS) and _MAYBE_COMMENT.search(text):
        return None
    lines = text.removesuffix("\n").split("\n")
    if any(character in text for character in "\0\ufeff\x1a") or max(map(len, lines)) > MAX_LINE:
        return None
    if '"' not in text:
        if delimiter is None:
            widths, cells = {len(line.split()) for line in lines}, text.split()
        else:
            widths = {line.count(delimiter) + 1 for line in lines}
            cells = delimiter.join(lines).split(delimiter)
    elif delimiter is None:
        return None
    else:
        widths, cells, rows = set(), [], 0
        try:
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
                widths.add(len(row))
                cells += row
                rows += 1
        except csv.Error:
            return None
        if rows != len(lines):
            return None
    width = widths.pop()
    return None if widths else [list(map(str.strip, cells[at::width])) for at in range(width)]


def is_comment(line: str, layout: Layout) -> bool:
    """Among names, `#python #rust` is an edge: a comment has a space after its mark."""
    bare = line.lstrip()
    if not bare.startswith(layout.comments) or bare.startswith(fields.SPREADSHEET_ERRORS):
        return False
    if not layout.named or not bare[1:].lstrip(" /")[:1] or bare[1] in " #%" or bare[1:3] == "/ ":
        return True
    row = fields.split(line, layout.delimiter)
    fits = layout.needed <= len(row) <= (layout.width or len(row))
    return not fits or (layout.weight is not None and not fields.is_number(row[layout.weight]))


def without_remark(row: list[str], needed: int, named: bool, delimiter: str | None) -> list[str]:
    """The row less a comment at its end."""
    if delimiter and not named and row and (remark := re.search(r"\s+(#|%|//)", row[-1])):
        return [*row[:-1], row[-1][: remark.start()]]
    for place in range(needed, len(row)):
        if row[place].startswith(COMMENT_MARKS):
            return row[:place]
    return row


def id_array(ids: list[int | str]) -> np.ndarray:
    for dtype in (np.int64, np.uint64):
        try:
            return np.array(ids, dtype)
        except OverflowError:
            continue
    raise NeedsNames


def weight_array(weights: list[int | float]) -> np.ndarray:
    """Integers if all are whole, however they were spelt, so that none is rounded."""
    reals = np.array(weights, np.float64)
    if len(reals) and np.abs(reals).max() >= 2**53 and (reals == np.rint(reals)).all():
        try:
            return np.array([int(value) for value in weights], np.int64)
        except OverflowError:
            pass
    return reals
