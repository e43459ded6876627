"""Reads edges line by line, in Python. This defines what a line means and what is wrong with it.

The compiled scanner takes the plain lines of a large file, and leaves all others to this module.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from eegraph_tune.formats.base import counted
from eegraph_tune.formats.source import shown
from eegraph_tune.formats.text import fields
from eegraph_tune.formats.text.fields import COMMENT_MARKS, BadLine

MAX_LINE = 1 << 20
RESPELT = "ids written as reals, like 7.0, were read as integers"
SKIPPED = "rows that lack an end made no edge; their other end is still a vertex"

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
    if_short: str = ""
    """What to tell the user about a line that has its ends and lacks a later field."""
    if_long: str = ""
    if_bad_weight: str = ""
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
    missing: tuple[str, ...] = ()
    """Words that stand for no id, unless they are in quotes."""
    skip_missing: bool = False
    labelled: bool = False
    """Whether the first column is text that is no end, and so may start like a comment."""

    @property
    def needed(self) -> int:
        return max(self.source, self.target, self.weight or 0) + 1


class NeedsNames(Exception):
    """An id would not survive as a 64-bit integer, so all ids have to be read as text."""


class BadWeight(BadLine):
    """The line is an edge, but its weight cannot be read."""


@dataclass
class TextRows:
    """The edges of the lines given so far."""

    layout: Layout
    ends: list[int | str] = field(default_factory=list)
    weights: list[int | float] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    alone: tuple[list[int | str], list[int | str]] = field(default_factory=lambda: ([], []))
    """The sources and the targets whose other end is missing."""

    def add(self, line: str, closed: bool = True) -> None:
        """A line that no newline has `closed` may have been cut short."""
        layout = self.layout
        if len(line) > MAX_LINE:
            raise BadLine(f"it is longer than the limit, {MAX_LINE:,} characters")
        row = self._fields(line)
        if not row:
            return
        if layout.tag and row[0] != layout.tag:
            raise BadLine(f"an edge line starts with {layout.tag!r}, not {shown(row[0])}")
        if len(row) < layout.needed or (layout.width and len(row) > layout.width):
            row = self._padded(line, row, closed)
        ends = row[layout.source], row[layout.target]
        doubtful = "" in ends or ends[0] in layout.missing or ends[1] in layout.missing
        if doubtful and self._lacks_end(line, ends):
            return
        self.ends += self._id(ends[0]), self._id(ends[1])
        try:
            if layout.attributes:
                if not (found := _PYTHON_WEIGHT.search(line)):
                    raise BadLine("it has no weight, and other lines have one")
                self.weights.append(fields.weight(found[1].strip()))
            elif layout.weight is not None:
                self.weights.append(self._weight(row[layout.weight]))
        except BadLine as fault:
            raise BadWeight(f"{fault}{layout.if_bad_weight}") from None

    def _padded(self, line: str, row: list[str], closed: bool) -> list[str]:
        """A short row whose last cells are plainly empty. Any other odd row is refused."""
        layout, short = self.layout, len(row) < self.layout.needed
        has_ends = len(row) > max(layout.source, layout.target)
        in_place = layout.delimiter or "" not in line.rstrip().split("\t")
        marked = line.count(layout.delimiter or "\t") + 1 >= layout.needed
        if short and in_place and (marked or (has_ends and closed and layout.header)):
            return row + [""] * (layout.needed - len(row))
        advice = (layout.if_short if has_ends and in_place else "") if short else layout.if_long
        if len(row) == 1 and line.count("::") > 1:
            advice = "; '::' is not a delimiter, so replace it with a comma"
        raise BadLine(
            f"{shown(line.strip())} has {counted(len(row), 'field')}, "
            f"where {layout.needed if short else layout.width} are expected{advice}"
        )

    def _lacks_end(self, line: str, ends: tuple[str, str]) -> bool:
        """Whether the row makes no edge. Without `skip_missing` that is a fault."""
        layout = self.layout
        for word in set(ends) & set(layout.missing) if layout.named else ():
            line = line.replace(f'"{word}"', '"name"')
        row = fields.split(line, layout.delimiter) + [""] * layout.needed
        bare = [row[place] for place in (layout.source, layout.target)] if layout.named else ends
        absent = [not text or text in layout.missing for text in bare]
        if any(absent) and not layout.skip_missing:
            word = bare[absent.index(True)]
            cause = f"the id {shown(word)} marks a missing value" if word else "an id is missing"
            advice = "" if layout.last_id else "; --skip-missing makes no edge of such rows"
            other = ", and --format edges:names reads it as a name" if word and layout.named else ""
            raise BadLine(cause + advice + other)
        if any(absent):
            self.notes.add(SKIPPED)
            for side in (side for side in (0, 1) if not absent[side]):
                self.alone[side].append(self._id(ends[side]))
        return any(absent)

    def _fields(self, line: str) -> list[str]:
        """The fields of an edge line, and none for any other line."""
        layout = self.layout
        if "\0" in line:
            raise BadLine("it holds a NUL byte, so the file is damaged or is not text")
        line = line.strip("\ufeff\x1a")
        if is_comment(line, layout):
            return []
        row = fields.split(line, layout.delimiter)
        if layout.delimiter == "\t" and not layout.named and _is_spaced(row, layout):
            row = fields.split(line, None)
        if "#" in line or "%" in line or "//" in line:
            row = without_remark(row, layout.needed, layout.named, layout.delimiter)
        if layout.header and tuple(row) == layout.header:
            self.notes.add("skipped the lines that repeat the header")
            return []
        return row

    def _weight(self, text: str) -> int | float:
        decimal = self.layout.decimal
        if decimal is None and self.layout.delimiter == ";" and "." not in text:
            decimal = ","
        return fields.weight(text, decimal)

    def _id(self, text: str) -> int | str:
        layout = self.layout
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
        if _may_be_rounded(text, number):
            raise BadLine(
                f"the id {shown(text)} was saved as a real, and may have lost digits; "
                "save the ids as integers, or pass --format edges:names to read them as text"
            )
        if self.layout.delimiter == ";" and fields.GROUPED_BY_POINTS.fullmatch(text):
            raise BadLine(
                f"the point in the id {shown(text)} may mark decimals or thousands; "
                "save the ids without it, or pass --format edges:names to read them as text"
            )
        if not -(2**63) <= number < 2**64:
            raise NeedsNames
        if str(number) != text:
            if fields.INTEGER.fullmatch(text):  # 007 and +4930123 are labels
                raise NeedsNames
            self.notes.add(RESPELT)
        return number


def _is_spaced(row: list[str], layout: Layout) -> bool:
    """Whether a line among tab-separated integers has spaces in place of some tabs."""
    if "" in row:
        return False
    return len(row) < layout.needed or " " in row[layout.source] + row[layout.target]


def _may_be_rounded(text: str, number: int) -> bool:
    """Reals hold integers up to 2^53, and spreadsheets show those of 12 digits as 1.23457E+11."""
    return abs(number) >= 2**53 if "e" in text else "E" in text and abs(number) >= 10**11


def is_comment(line: str, layout: Layout) -> bool:
    """Among names, `#python #rust` is an edge: a comment has a space after its mark."""
    bare = line.lstrip()
    if not bare.startswith(layout.comments) or bare.startswith(fields.SPREADSHEET_ERRORS):
        return False
    textual = layout.named or layout.labelled
    if not textual or not bare[1:].lstrip(" /")[:1] or bare[1] in " #%" or bare[1:3] == "/ ":
        return True
    return not has_fields_of_edge(fields.split(line, layout.delimiter), layout)


def has_fields_of_edge(row: list[str], layout: Layout) -> bool:
    if not layout.needed <= len(row) <= (layout.width or len(row)):
        return False
    ends = row[layout.source], row[layout.target]
    if not all(ends) or not (layout.named or all(map(fields.INTEGER.fullmatch, ends))):
        return False
    return layout.weight is None or fields.is_number(row[layout.weight])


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
