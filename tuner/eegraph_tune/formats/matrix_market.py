"""Matrix Market, in coordinate or array form."""

import re

import numpy as np

from eegraph_tune.formats import matrices
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import entries, fields, numbers, writing
from eegraph_tune.formats.text.rows import Layout
from eegraph_tune.graph.csr import Graph

_BANNER = re.compile(r"\s*%+\s*MatrixMarket\b(.*)", re.IGNORECASE)
_WORDS = (
    ("matrix",),
    ("coordinate", "array"),
    ("pattern", "integer", "unsigned-integer", "real", "double", "complex"),
    ("general", "symmetric", "skew-symmetric", "hermitian"),
)


def _banner(source: Source) -> tuple[int, list[str]] | None:
    for number, line in enumerate(source.lines[:20], 1):
        if match := _BANNER.match(line):
            return number, match[1].lower().split()
    return None


def _read(source: Source, options: ReadOptions) -> Read:
    top, words = _banner(source) or (1, [])
    for place, allowed in enumerate(_WORDS):
        if place >= len(words) or words[place] not in allowed:
            found = shown(words[place]) if place < len(words) else "nothing"
            cause = f"the %%MatrixMarket line has {found} in place of {' or '.join(allowed)}"
            raise source.error(cause, top)
    _, form, field, symmetry = words[:4]
    if field == "complex":
        raise source.error(matrices.COMPLEX, top)
    content = source.content(fields.COMMENT_MARKS, top)
    number, line = content[0] if content else (len(source.lines), "")
    sizes = fields.counts(line.partition("%")[0])
    if not sizes or len(sizes) != (2 if form == "array" else 3):
        wanted = "rows and columns" if form == "array" else "rows, columns and entries"
        raise source.error(f"expected the numbers of {wanted}, not {shown(line)}", number)
    matrices.expect_square(source, sizes[0], sizes[1], number)
    if form == "array":
        edges = _dense(source, sizes[0], symmetry, number)
    else:
        first = re.split("[#%]|//", content[1][1])[0].split() if content[1:] else []
        if field == "pattern" and len(first) > 2:
            source.notes.append("the header says pattern, but the entries' values are weights")
        weighted = field != "pattern" or len(first) > 2
        start = content[1][0] - 1 if content[1:] else number
        edges = entries.read(source, Layout(width=2 + weighted), start, sizes[0])
        source.expect_count(edges.count, sizes[2], "entries", number)
    read = matrices.build(source, options, edges, sizes[0], symmetry)
    if "integer" in field and read.graph.weighted and read.graph.arrays.weights.dtype.kind == "f":
        source.notes.append("the header says integer, but some values are not: all are reals")
    return read


def _dense(source: Source, size: int, symmetry: str, line: int) -> Edges:
    """Values run down each column: all of it, or from or below the diagonal. Zero is no edge."""
    heights = np.full(size, size) if symmetry == "general" else np.arange(size, 0, -1)
    heights -= symmetry == "skew-symmetric"
    ends = np.cumsum(heights)
    edges, done = Edges(), 0
    for block in numbers.read(source, line):
        places = np.flatnonzero(block.values)
        done += len(block.values)
        if done <= ends[-1]:
            values, places = block.values[places], places + done - len(block.values)
            columns = np.searchsorted(ends, places, side="right")
            edges.add(size - (ends[columns] - places) + 1, columns + 1, values)
    source.expect_count(done, int(ends[-1]), "values", line)
    return edges


def _write(graph: Graph, destination: Destination) -> None:
    weights = graph.weights
    field = "pattern" if weights is None else "real" if weights.dtype.kind == "f" else "integer"
    symmetry = "general" if graph.directed else "symmetric"
    count = writing.edge_count(graph)
    head = f"%%MatrixMarket matrix coordinate {field} {symmetry}\n"
    head += f"{graph.vertices} {graph.vertices} {count}\n"
    with destination.open() as file:
        file.write(head.encode())
        template = "{} {}\n" if weights is None else "{} {} {}\n"
        writing.write_edges(file, graph, template, swapped=not graph.directed)


FORMAT = Format(
    "matrix-market",
    _banner,
    _read,
    _write,
    suffixes=(".mtx", ".mm"),
    aliases=("mtx", "mm", "matrixmarket"),
    first_id=1,
)
