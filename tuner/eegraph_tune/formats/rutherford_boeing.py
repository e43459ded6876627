"""Rutherford-Boeing and Harwell-Boeing: compressed columns in fixed-width Fortran fields."""

import io
import re
from collections.abc import Iterable
from dataclasses import replace

from eegraph_tune.formats import matrices
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import blocks, fields, numbers
from eegraph_tune.formats.text.rows import MAX_LINE
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import rows_of

_TYPE = re.compile(r"\s*([rcipq])([suhzr])([ae])((?:\s+[0-9]{1,18}){3})", re.IGNORECASE)
_FIELDS = re.compile(r"\((?:[+-]?[0-9]+P,? ?)?([0-9]{0,4})\(?[IEDFG]S?([1-9][0-9]?)", re.IGNORECASE)
_BARE_EXPONENT = re.compile(r"(?<=[0-9.])(?=[+-][0-9]+(?: |$))")
"""Fortran drops the E from a three-digit exponent: `1.5-100`."""
_SPACED_EXPONENT = re.compile(r"(?<=[0-9.][EeDd])[+-]? +(?=[0-9])")
"""Old compilers wrote `0.15E 01` and `0.15E- 1`."""
_SYMMETRY = {"s": "symmetric", "h": "symmetric", "z": "skew-symmetric"}


def _spaced(source: Source, line: int, arrays: Iterable[tuple[int, tuple[str, str]]]) -> Source:
    """The arrays after this line as plain numbers, each on its old line.

    An array has a length, and a format: its fields a line and their width. Fields may touch.
    """
    lines, file = blocks.lines(source, line, MAX_LINE), io.BytesIO()
    file.write(b"\n" * line)
    for count, (repeats, digits) in arrays:
        per_line, width = int(repeats or 1), int(digits)
        while count > 0 and (found := next(lines, None)):
            text = _SPACED_EXPONENT.sub(lambda gap: gap[0].replace(" ", "0"), found[1].rstrip())
            if len(words := text.split()) < min(per_line, count):
                cut = [text[start : start + width].strip() for start in range(0, len(text), width)]
                words = words if any(" " in word for word in cut) else cut
            file.write(_BARE_EXPONENT.sub("e", " ".join(words)).encode(errors="replace") + b"\n")
            count -= len(words)
    return replace(source, file=file)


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
        raise source.error("the matrix is elemental: it lists elements, not edges", place + 1)
    matrices.expect_square(source, rows, columns, place + 1)
    if kind[1] == "c":
        raise source.error(matrices.COMPLEX, place + 1)
    weighted = kind[1] in "ri"
    layouts = _FIELDS.findall(source.lines[place + 1])
    if len(layouts) < 2 + weighted:
        raise source.error(f"expected {2 + weighted} Fortran formats such as (16I5)", place + 2)
    has_right_sides = any((fields.counts(source.lines[place - 1]) or [])[4:5])
    lengths, head = (rows + 1, entries, entries * weighted), place + 2 + has_right_sides
    body = _spaced(source, head, zip(lengths, layouts, strict=False))
    starts, indices, values = numbers.compressed_rows(body, place + 1, (0, *lengths), rows, first=1)
    edges = Edges()
    for span in parallel.spans(entries):
        edges.add(indices[span] + 1, rows_of(starts, span) + 1, values[span] if weighted else None)
    return matrices.build(source, options, edges, rows, _SYMMETRY.get(kind[2], "general"))


FORMAT = Format("rutherford-boeing", _type_line, _read, aliases=("rb", "hb", "harwell-boeing"))
