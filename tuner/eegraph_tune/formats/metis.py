"""METIS and Chaco: `n m [fmt [ncon]]`, then one line of neighbours a vertex, numbered from 1."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats import compressed_rows
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import fields, numbers, writing
from eegraph_tune.graph import duplicates, parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import count_loops
from eegraph_tune.support import progress
from eegraph_tune.support.text import counted

_COMMENTS = ("%", "#")
_LARGEST = 2**31 - 1
"""METIS is usually built with 32-bit integers."""


@dataclass(frozen=True)
class _Header:
    line: int
    width: int
    vertices: int
    edges: int
    leading: int
    """How many numbers on each line describe the vertex itself."""
    step: int
    """2 if each neighbour has a weight after it."""
    sizes_only: bool
    first: int = 1
    """The number of the first vertex."""


def _header(source: Source) -> _Header | None:
    line, text = next(iter(source.content(_COMMENTS)), (1, ""))
    counts = fields.counts(text.partition("%")[0]) or []
    vertices, edges, code, constraints = (*counts, 0, 0, 0, 0)[:4]
    known = code in (0, 1, 10, 11, 100, 101, 110, 111) and constraints <= 1000
    if not (2 <= len(counts) <= 4 and vertices and known):
        return None
    leading = code // 100 + code // 10 % 10 * max(constraints, 1)
    return _Header(line, len(counts), vertices, edges, leading, 1 + code % 10, code == 100)


def _recognise(source: Source) -> bool:
    """METIS has no signature. Lines of many lengths settle it; even ones take a full reading."""
    header = _header(source)
    if header is None:
        return False
    lines = source.lines[header.line : header.line + 2000]
    rows = [line.split(maxsplit=200)[:200] for line in lines if not line.startswith(_COMMENTS)]
    ids = [word for row in rows for word in row[header.leading :: header.step]]
    if not header.edges:
        return not ids and len(rows) >= min(header.vertices, 2000)
    widths = Counter(len(row) for row in rows if row)
    could_be_table = len(widths) == 1 and widths.keys() <= {2, 3}
    if "0" in ids and not could_be_table and _counts_from_zero(source, header):
        return True
    inside = sum(w.isascii() and w.isdigit() and 0 < int(w[:20]) <= header.vertices for w in ids)
    if not ids or inside < 0.9 * len(ids):
        return not ids and len(rows) == 2000
    usual, times = widths.most_common(1)[0]
    uneven = len(widths) > 2 or (times < 0.7 * widths.total() and widths.total() > 5)
    if uneven or usual > max(3, header.width):
        return True
    if (graph := _on_trial(source, header)) and graph.directed:
        return len(rows) >= min(header.vertices, 2000) and (len(widths) > 1 or usual == 1)
    return graph is not None and (len(widths) > 1 or not count_loops(graph))


def _read(source: Source, options: ReadOptions) -> Read:
    if (header := _header(source)) is None:
        raise source.error("a METIS file starts with 'vertices edges [fmt [ncon]]'", 1)
    try:
        return _in_any_dialect(source, options, replace(header, first=0 if options.variant else 1))
    except InputError:
        if options.variant or not _counts_from_zero(source, header):
            raise
    cause = "METIS counts vertices from 1, and this file counts them from 0"
    raise source.error(f"{cause}; pass --format metis:zero-based")


def _on_trial(source: Source, header: _Header) -> Graph | None:
    """The graph, if the file is sound METIS under this header."""
    try:
        return _in_any_dialect(replace(source, notes=[]), ReadOptions(), header).graph
    except InputError:
        return None


def _counts_from_zero(source: Source, header: _Header) -> bool:
    """Whether the file would be sound METIS, with every edge at both ends, if it did."""
    graph = _on_trial(source, replace(header, first=0))
    return graph is not None and not graph.directed


def _in_any_dialect(source: Source, options: ReadOptions, header: _Header) -> Read:
    if 2 * header.edges > source.size or header.vertices > 64 * source.size:
        claim = f"{header.vertices:,} vertices and {header.edges:,} edges"
        raise source.error(f"the METIS file is cut short: it is too small for {claim}", header.line)
    source.expect_vertices(header.vertices, header.line)
    try:
        return _graph(source, options, header)
    except InputError as error:
        if not header.sizes_only:
            raise
        try:  # GAP writes fmt 100 for a graph with no weights, and no vertex sizes
            return _graph(source, options, replace(header, leading=0))
        except InputError:
            raise error from None


def _graph(source: Source, options: ReadOptions, header: _Header) -> Read:
    edges, loops = _arcs(source, header)
    as_arcs = edges.count == header.edges > 0
    if not as_arcs and edges.count not in (2 * header.edges, 2 * header.edges - loops):
        verdict = "is cut short" if edges.count < 2 * header.edges else "disagrees with its header"
        raise source.error(
            f"the METIS file {verdict}: {counted(header.edges, 'edge')} would be listed "
            f"{2 * header.edges:,} times, and its lines list {counted(edges.count, 'neighbour')}",
            header.line,
        )
    read = edges.build_numbered(source, header.vertices, directed=True, first=header.first)
    if (read := compressed_rows.paired(read, ReadOptions())).graph.directed and as_arcs:
        source.notes.append("its header counts arcs, as in GAP's directed dialect of METIS")
    elif read.graph.directed and options.directed is None:
        raise source.error(
            "METIS lists each edge at both ends with one weight, and this file does not; "
            "pass --directed or --undirected to read it anyway",
            header.line,
        )
    if header.leading:
        source.notes.append("the vertex weights and sizes were ignored")
    return read


def _arcs(source: Source, header: _Header) -> tuple[Edges, int]:
    """The arcs, and how many are loops. Blank lines at the end may be extra or missing."""
    edges, done, loops = Edges(), 0, 0
    for block in numbers.read(source, header.line):
        widths = block.widths[: max(0, header.vertices - done)]
        if len(block.values) > widths.sum():
            cause = f"the METIS header declares {header.vertices:,} vertices, and this is one more"
            raise block.error(cause, widths.sum())
        listed = widths - header.leading
        if (wrong := (listed < 0) | (listed % header.step > 0)).any():
            cause = "it has too few numbers for the fmt in the METIS header"
            raise source.error(cause, int(block.lines[wrong.argmax()]))
        rows = np.repeat(np.arange(len(widths)), listed // header.step)
        places = header.step * np.arange(len(rows)) + header.leading * (rows + 1)
        last = header.first + header.vertices - 1
        sources = rows + (done + header.first)
        targets = block.integers(places, header.first, last, "vertex")
        edges.add(sources, targets, block.values[places + 1] if header.step == 2 else None)
        loops += int(np.count_nonzero(sources == targets))
        done += len(block.widths)
    return edges, loops


def _write(graph: Graph, destination: Destination) -> None:
    flags = ["--undirected"] * (graph.directed and not compressed_rows.is_symmetric(graph))
    flags += ["--drop-loops"] * bool(count_loops(graph))
    # Opposite arcs of different weights become parallel edges once they are undirected.
    may_differ = "--undirected" in flags and graph.weighted
    if may_differ or duplicates.combined(graph, "min").edges < graph.edges:
        flags.append("--duplicates min")
    if flags:
        cause = "METIS holds only undirected edges, with no self-loops and none parallel"
        raise destination.refusal(f"{cause}; pass {' '.join(flags)}")
    if not graph.edges:
        raise destination.refusal("METIS rejects a graph with no edges")
    destination.require_weights(graph, 1, _LARGEST)
    if (graph.edges if graph.weights is None else graph.weights.sum(dtype=np.uint64)) > _LARGEST:
        destination.notes.append("its weights add up to 2^31 or more, so use a 64-bit METIS")
    if graph.directed:
        destination.notes.append("METIS is undirected, so each pair of opposite arcs is one edge")
    weights = graph.weights
    from eegraph_tune.formats import arrow

    with destination.open() as file, progress.step("Writing", graph.vertices) as advance:
        code = "" if weights is None else " 1"
        file.write(f"{graph.vertices} {graph.edges // 2}{code}\n".encode())
        for span in parallel.spans(graph.vertices, 1 << 12):
            bounds = graph.offsets[span.start : span.stop + 1]
            arcs = slice(bounds[0], bounds[-1])
            columns = [graph.targets[arcs] + 1, *([] if weights is None else [weights[arcs]])]
            cells = arrow.filled("{}" if weights is None else "{} {}", columns)
            file.write(writing.lines("{}\n", arrow.joined(cells, bounds - bounds[0])))
            advance(span.stop - span.start)


FORMAT = Format(
    "metis",
    _recognise,
    _read,
    _write,
    (".graph", ".metis"),
    aliases=("chaco",),
    variants=("zero-based",),
    first_id=1,
)
