"""Checks an edge list against its own counts: in a comment, or on a line above the edges."""

import re

from eegraph_tune.formats.base import ReadOptions, counted
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields, table
from eegraph_tune.formats.text.survey import Survey

_SNAP = re.compile(r"#\s*Nodes:\s*(?P<n>[0-9]{1,19})\s+Edges:\s*(?P<m>[0-9]{1,19})\b")
_KONECT = re.compile(r"%\s*(?P<m>[0-9]{1,19})\s+(?P<n>[0-9]{1,19})\s+[0-9]+$")

# In a very short list, an edge is often equal to the counts by chance.
_FEWEST = 3
_NO_ACCIDENT = 8


def read_body(source: Source, options: ReadOptions, found: Survey) -> Edges:
    """Every edge, and not the line of counts if there is one."""
    line, first = found.body[0]
    numbers = fields.counts(" ".join(first)) if len(first) <= 3 else None
    numbers = numbers if numbers and len(numbers) == len(first) else None
    declared = _commented_counts(source, found)
    if options.variant == "counted" and not numbers:
        raise source.error(f"{shown(source.lines[line].strip())} is not a line of counts", line + 1)
    if not numbers or options.variant == "plain" or (found.header and len(first) > 1):
        edges = table.read(source, found.layout, found.first_line)
    else:
        edges = table.read(source, found.layout, line + 1)
        one_short = declared is not None and declared[2] == edges.count + 1
        if not one_short and _holds_counts(source, options, found, numbers, edges):
            source.notes.append(
                f"line {line + 1} was read as counts; --format edges:plain makes it an edge"
            )
        else:
            span = slice(source.start_of(found.first_line), source.start_of(line + 1))
            table.add(source, found.layout, span, edges)
    if declared:
        _check(source, edges, declared[0], declared[2])
    return edges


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
    could_be_edge = layout.needed <= len(numbers) <= (layout.width or 3)
    if not could_be_edge or options.variant == "counted":
        if {edges.count, edges.count / 2} & set(numbers):
            return True
        if len(numbers) == 1 and edges.count and _has_room(source, edges, vertices):
            return True
        raise source.error(
            f"{text} does not have the fields of an edge, and as a line of counts it disagrees "
            f"with the {counted(edges.count, 'edge')} after it",
            line,
        )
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
