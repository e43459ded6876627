"""Rutherford-Boeing and Harwell-Boeing: compressed columns in fixed-width Fortran fields."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from eegraph_tune.formats import matrices
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.text import fields
from eegraph_tune.formats.text.fields import weight_array
from eegraph_tune.formats.text.rows import MAX_LINE
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import rows_of
from eegraph_tune.support import progress

_TYPE = re.compile(r"\s*([rcipq])([suhzr])([ae])((?:\s+[0-9]{1,18}){3})", re.IGNORECASE)
_FIELDS = re.compile(r"\((?:[+-]?[0-9]+P,? ?)?([0-9]{0,4})\(?[IEDFG]S?([1-9][0-9]?)", re.IGNORECASE)
_BARE_EXPONENT = re.compile(r"(?<=[0-9.])(?=[+-][0-9]+$)")
_SPACED_EXPONENT = re.compile(r"(?<=[0-9.][EeDd])[+-]? +(?=[0-9])")
"""Old compilers wrote `0.15E 01` and `0.15E- 1`."""
_SYMMETRY = {"s": "symmetric", "h": "symmetric", "z": "skew-symmetric"}
_BATCH = 1 << 16


@dataclass
class _Cards:
    """The lines of the body, which are taken one array after another."""

    source: Source
    line: int
    advance: progress.Advance

    def take(
        self, count: int, layout: tuple[int, int], what: str, number: Callable[[str], int | float]
    ) -> np.ndarray:
        parts, values = [], []
        for word in self._words(count, layout, what):
            try:
                values.append(number(word))
            except fields.BadLine as fault:
                raise self.source.error(str(fault), self.line) from None
            if len(values) == _BATCH:
                parts.append(weight_array(values))
                values = []
        return np.concatenate([*parts, weight_array(values)])

    def _words(self, count: int, layout: tuple[int, int], what: str) -> Iterator[str]:
        """Fields may touch, and then only their width parts them."""
        per_line, width = layout
        while count:
            raw = self.source.file.readline(MAX_LINE)
            if not raw:
                cause = f"the file is cut short: it ends {count:,} {what} early"
                raise self.source.error(cause, self.line)
            self.line += 1
            self.advance(len(raw))
            text = _SPACED_EXPONENT.sub(lambda gap: gap[0].replace(" ", "0"), decode(raw).rstrip())
            words = text.split()
            if len(words) < min(per_line, count):
                cut = [text[at : at + width].strip() for at in range(0, len(text), width)]
                words = words if any(" " in word for word in cut) else cut
            if len(words) > count:
                cause = f"there are more {what} than the header declares"
                raise self.source.error(cause, self.line)
            count -= len(words)
            yield from words


def _type_line(source: Source) -> int | None:
    """The place of the header's third line, from 0."""
    lines = source.lines[:12]
    for place in range(2, len(lines) - 1):
        if _TYPE.match(lines[place]) and _FIELDS.search(lines[place + 1]):
            return place
    return None


def _read(source: Source, options: ReadOptions) -> Read:
    place = _type_line(source)
    if place is None or not (kind := _TYPE.match(source.lines[place].lower())):
        raise source.error("expected a matrix type such as 'rua' with its sizes, then formats", 3)
    rows, columns, entries = map(int, kind[4].split())
    if kind[3] == "e":
        raise source.error(
            "the matrix is elemental: it lists finite elements, not edges", place + 1
        )
    matrices.expect_square(source, rows, columns, place + 1)
    if kind[1] == "c":
        raise source.error(matrices.COMPLEX, place + 1)
    if rows + entries > source.size:
        claim = f"{rows:,} columns and {entries:,} entries"
        raise source.error(f"the file is cut short: it is too small for {claim}", place + 1)
    weighted = kind[1] in "ri"
    layouts = [(int(n or 1), int(width)) for n, width in _FIELDS.findall(source.lines[place + 1])]
    if len(layouts) < 2 + weighted:
        raise source.error(f"expected {2 + weighted} Fortran formats such as (16I5)", place + 2)
    has_right_sides = any((fields.counts(source.lines[place - 1]) or [])[4:5])
    first = place + 2 + has_right_sides
    source.file.seek(source.start_of(first))
    with progress.step("Reading", source.size) as advance:
        cards = _Cards(source, first, advance)
        offsets = cards.take(rows + 1, layouts[0], "column starts", _starts(entries))
        if offsets[0] != 1 or offsets[-1] != entries + 1:
            cause = f"the column starts have to run from 1 to {entries + 1:,}"
            raise source.error(cause, cards.line)
        indices = cards.take(entries, layouts[1], "rows", lambda word: _index(word, 1, rows, "row"))
        values = cards.take(entries, layouts[2], "values", _value) if weighted else None
    edges, starts = Edges(), offsets.astype(np.int64) - 1
    for span in parallel.spans(entries):
        edges.add(
            indices[span], rows_of(starts, span) + 1, None if values is None else values[span]
        )
    return matrices.build(source, options, edges, rows, _SYMMETRY.get(kind[2], "general"))


def _starts(entries: int) -> Callable[[str], int]:
    last = 1

    def start(word: str) -> int:
        nonlocal last
        before, last = last, _index(word, 1, entries + 1, "column start")
        if last < before:
            raise fields.BadLine(f"the column starts decrease, from {before:,} to {last:,}")
        return last

    return start


def _index(word: str, low: int, high: int, what: str) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 19 and low <= int(word) <= high):
        raise fields.BadLine(f"{what} {shown(word)} is out of range: {low} to {high:,}")
    return int(word)


def _value(word: str) -> int | float:
    """Fortran drops the E from a three-digit exponent: `1.5-100`."""
    return fields.weight(_BARE_EXPONENT.sub("e", word))


FORMAT = Format(
    "rutherford-boeing",
    lambda source: _type_line(source) is not None,
    _read,
    aliases=("rb", "hb", "harwell-boeing"),
)
