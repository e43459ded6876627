"""DIMACS text: `p sp n m` and `a u v w`; `p edge n m` and `e u v`; PACE's `p tw n m` and `u v`."""

import re

from eegraph_tune.formats import losses
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import fields, table, writing
from eegraph_tune.formats.text.fields import COMMENT_MARKS
from eegraph_tune.formats.text.rows import Layout
from eegraph_tune.graph.csr import Graph

_PROBLEM = re.compile(r"p\s+[A-Za-z]+(?:\s+[0-9]+){2}")
_KNOWN_PROBLEM = re.compile(r"p\s+(?:sp|tw|edge|max)\s+[0-9]")
_COMMENTS = ("c", *COMMENT_MARKS)
_TAGS = {"sp": "a", "max": "a", "edge": "e", "edges": "e", "col": "e"}


def _content(source: Source) -> list[tuple[int, str]]:
    """The first lines that are not comments, numbered from 1."""
    lines = ((number, line.strip()) for number, line in enumerate(source.lines, 1))
    return [(number, line) for number, line in lines if line and not line.startswith(_COMMENTS)]


def _problem(source: Source) -> str | None:
    for _, line in _content(source)[:1]:
        if _PROBLEM.match(line) or _KNOWN_PROBLEM.match(line):
            return line.split()[1].lower()
    return None


def _read(source: Source, options: ReadOptions) -> Read:
    lines = _content(source)
    number, header = lines[0] if lines else (1, "")
    sizes = fields.counts(" ".join(header.split()[2:4]))
    problem = _problem(source)
    if problem is None or not sizes or len(sizes) != 2:
        raise source.error(f"expected a line like 'p sp 100 250', not {shown(header)}", number)
    if problem in ("cnf", "wcnf", "min"):
        raise source.error(f"a DIMACS {problem!r} problem is not a graph with one weight", number)
    vertices, count = sizes
    source.expect_vertices(vertices, number)
    tag = _TAGS.get(problem, "")
    if any(line.startswith("n") for _, line in lines[1:4]) and tag:
        source.notes.append("the 'n' lines, which describe vertices, were ignored")
    first = next((line.split() for _, line in lines[1:] if not line.startswith("n")), [])
    ends = (1, 2) if tag else (0, 1)
    weighted = len(first) > ends[1] + 1 and not first[ends[1] + 1].startswith(COMMENT_MARKS)
    layout = Layout(
        *ends,
        weight=ends[1] + 1 if weighted else None,
        width=ends[1] + 1 + weighted,
        last_id=vertices,
        tag=tag,
        comments=(*_COMMENTS, "n") if tag else _COMMENTS,
    )
    edges = table.read(source, layout, number)
    if not (tag == "e" and count == 2 * edges.count and edges.ascending):  # some count both ways
        table.expect_count(source, edges.count, count, "edges", number)
    return edges.build_numbered(source, vertices, tag == "a" and options.directed is not False)


def _write(graph: Graph, destination: Destination) -> None:
    losses.ids(graph, destination, 1)
    losses.direction(graph, destination)
    if graph.weights is None:
        destination.notes.append("DIMACS arcs need a weight, so each is given 1")
    elif graph.weights.dtype.kind == "f":
        destination.notes.append("the weights are real, and most DIMACS readers expect integers")
    with destination.open() as file:
        file.write(f"p sp {graph.vertices} {graph.edges}\n".encode())
        template = "a %d %d 1\n" if graph.weights is None else "a %d %d %r\n"
        writing.write_edges(file, graph, template, writing.from_one, once=False)


FORMAT = Format(
    "dimacs", lambda source: _problem(source) in _TAGS, _read, _write, (".gr", ".dimacs")
)
PACE = Format("pace", lambda source: _problem(source) not in (None, *_TAGS), _read)
