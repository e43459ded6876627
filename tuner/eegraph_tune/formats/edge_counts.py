"""Checks an edge list against its own counts: in a comment, or on a line above the edges."""

import re
from dataclasses import replace

from eegraph_tune.errors import InputError
from eegraph_tune.formats.base import ReadOptions, counted
from eegraph_tune.formats.columns import Columns
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields, preamble, table
from eegraph_tune.formats.text.survey import Survey

_SNAP = re.compile(r"#\s*Nodes:\s*(?P<n>[0-9]{1,19})\s+Edges:\s*(?P<m>[0-9]{1,19})\b")
_KONECT = re.compile(r"%\s*(?P<m>[0-9]{1,19})\s+(?P<n>[0-9]{1,19})\s+[0-9]+$")

# In a very short list, an edge is often equal to the counts by chance.
_FEWEST = 3
_NO_ACCIDENT = 8


def read_body(source: Source, options: ReadOptions, found: Survey) -> Edges:
    """Every edge, and not the lines of counts if there are any."""
    line, first = found.body[0]
    numbers = fields.counts(" ".join(first)) if len(first) <= 3 else None
    numbers = numbers if numbers and len(numbers) == len(first) else None
    declared = _commented_counts(source, found)
    if options.variant == "counted" and not (numbers or found.odd):
        raise source.error(f"{shown(source.lines[line].strip())} is not a line of counts", line + 1)
    if found.odd > bool(numbers):
        edges = _below_odd_rows(source, options, found)
    elif not numbers or options.variant == "plain" or (found.header and len(first) > 1):
        edges = table.read(source, found.layout, found.first_line, line)
    else:
        edges = table.read(source, found.layout, line + 1)
        one_short = declared is not None and declared[2] == edges.count + 1
        if not one_short and _holds_counts(source, options, found, numbers, edges):
            other = "; --format edges:plain makes it an edge" * _could_be_edge(source, found)
            source.notes.append(f"line {line + 1} was read as counts{other}")
        else:
            _add_lines(source, found, line + 1, edges)
    if declared:
        _check(source, edges, declared[0], declared[2])
    return edges


def _add_lines(source: Source, found: Survey, stop: int, edges: Edges) -> None:
    span = slice(source.start_of(found.first_line), source.start_of(stop))
    table.add(source, found.layout, span, edges)


def _below_odd_rows(source: Source, options: ReadOptions, found: Survey) -> Edges:
    """Odd rows are skipped if they are prose or agree with the table. Otherwise they are edges."""
    odd, rest = found.body[: found.odd], [row.fields for row in found.body[found.odd :]]
    stop = odd[-1].line + 1
    edges = table.read(source, found.layout, stop)
    unclear = [row for _, row in odd if not preamble.is_prose(row, rest, found.layout.named)]
    if options.variant == "counted" or _are_counts(source, found, unclear, edges):
        lines = f"line {stop}" if len(odd) == 1 else f"lines {odd[0].line + 1} to {stop}"
        text = shown(source.lines[odd[0].line].strip())
        source.notes.append(f"skipped {lines} ({text}) as {'counts' if unclear else 'a title'}")
        return edges
    unadvised = replace(found.layout, if_short="", if_long="")  # --columns would make them edges
    try:
        _add_lines(source, found if found.header else replace(found, layout=unadvised), stop, edges)
    except InputError as error:
        if found.header:
            raise
        raise type(error)(f"{error}{_advice_to_skip(stop)}") from None
    return edges


def _advice_to_skip(count: int) -> str:
    return f"; if the table starts at line {count + 1}, pass --skip-lines {count}"


def _are_counts(source: Source, found: Survey, rows: list[list[str]], edges: Edges) -> bool:
    """A row that could be an edge has to give both counts. Others may accompany one that counts."""
    layout, agreed = found.layout, not rows
    for row in rows:
        numbers = [
            int(text) for text in row[:4] if text.isascii() and text.isdigit() and not text[19:]
        ]
        place = next((p for p, n in enumerate(numbers) if edges.count in (n, 2 * n)), None)
        others = [n for p, n in enumerate(numbers) if p != place]
        ends = Columns(layout.source, layout.target)
        could_be_edge = len(row) >= layout.needed and preamble.has_integers(row, ends)
        roomy = any(_has_room(source, edges, n) for n in others[:2]) if edges.count else False
        if could_be_edge and not layout.named and (place is None or not roomy):
            return False
        if len(row) == layout.width and not could_be_edge and edges.count <= _NO_ACCIDENT:
            return False  # more likely an edge with a mistyped id
        if layout.named and not numbers and len(row) > 1:
            return False
        agreed |= place is not None
    return agreed


def _could_be_edge(source: Source, found: Survey) -> bool:
    """Whether the first row has the fields of an edge, of which the last may be empty."""
    (line, row), layout = found.body[0], found.layout
    held = max(len(row), source.lines[line].count(layout.delimiter or "\t") + 1)
    return len(row) > 1 and layout.needed <= held and len(row) <= (layout.width or 3)


def note_isolated(source: Source, found: Survey, vertices: int) -> None:
    declared = _commented_counts(source, found)
    if declared and declared[1] > vertices:
        source.notes.append(
            f"line {declared[0]} counts {declared[1]:,} vertices, but only the {vertices:,} "
            "that occur in an edge are known"
        )


def _commented_counts(source: Source, found: Survey) -> tuple[int, int, int] | None:
    """The line of SNAP's or KONECT's comment, from 1, and its counts of vertices and edges."""
    for line, comment in found.comments:
        if match := _SNAP.match(comment) or (line == 1 and _KONECT.match(comment)):
            return line + 1, int(match["n"]), int(match["m"])
    return None


def _check(source: Source, edges: Edges, line: int, declared: int) -> None:
    """Publishers count an undirected edge once or twice, whichever way they list it."""
    if declared in (edges.count, edges.count / 2):
        return
    if declared == 2 * edges.count and edges.ascending:
        return
    said = f"declares {counted(declared, 'edge')}, and {edges.count:,} follow"
    if edges.count < declared:
        advice = "if that is meant, delete the line"
        raise source.error(f"the file is cut short: this line {said}; {advice}", line)
    source.notes.append(f"line {line} {said}; all were read")


def _holds_counts(
    source: Source, options: ReadOptions, found: Survey, numbers: list[int], edges: Edges
) -> bool:
    """Whether the first row is `n m`, `n n m`, `n` or `m`, given the edges after it."""
    line = found.body[0].line + 1
    text = shown(source.lines[line - 1].strip())
    vertices = numbers[0]
    count = numbers[-1] if len(numbers) < 3 or numbers[0] == numbers[1] else numbers[1]
    layout = found.layout
    if not _could_be_edge(source, found) or options.variant == "counted":
        if {edges.count, edges.count / 2} & set(numbers):
            return True
        if len(numbers) == 1 and edges.count and _has_room(source, edges, vertices):
            return True
        raise source.error(
            f"{text} does not have the fields of an edge, and as a line of counts it disagrees "
            f"with the {counted(edges.count, 'edge')} after it"
            + _advice_to_skip(line)
            * (not found.header),
            line,
        )
    if found.odd and edges.count > _NO_ACCIDENT and edges.count in numbers:
        return True
    if edges.count < _FEWEST:
        return False
    both_ways = 2 * count == edges.count and not layout.named and count > edges.high
    if count != edges.count and not both_ways:
        if not layout.named and edges.high <= vertices < count and edges.count > _NO_ACCIDENT:
            source.notes.append(
                f"line {line} ({text}) was read as an edge: it looks like a line of counts, "
                f"but {edges.count:,} edges follow, so the file may be cut short"
            )
        return False
    exact = edges.vertices(source)[0].count == vertices
    if not exact and not (edges.count > _NO_ACCIDENT and _has_room(source, edges, vertices)):
        return False
    if not layout.named and numbers[1] <= edges.high and numbers[0] != numbers[1]:
        raise source.error(
            f"{text} may be an edge or the counts of vertices and edges; pass "
            "--format edges:plain for an edge, or --format edges:counted for counts",
            line,
        )
    return True


def _has_room(source: Source, edges: Edges, vertices: int) -> bool:
    """Whether the edges could be those of a graph with this many vertices."""
    if not edges.named and edges.low >= 0 and edges.high <= vertices - (edges.low == 0):
        return True
    return edges.vertices(source)[0].count == vertices
