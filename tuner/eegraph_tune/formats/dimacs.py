"""DIMACS text: `p sp n m` and `a u v w`; `p edge n m` and `e u v`; PACE's `p tw n m` and `u v`."""

import re

from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.source import Source, shown
from eegraph_tune.formats.text import entries, fields, writing
from eegraph_tune.formats.text.fields import COMMENT_MARKS
from eegraph_tune.formats.text.rows import Layout
from eegraph_tune.graph.csr import Graph

_PROBLEM = re.compile(r"p\s+[A-Za-z]+(?:\s+[0-9]+){2}")
_KNOWN_PROBLEM = re.compile(r"p\s+(?:sp|tw|edge|max)\s+[0-9]")
_COMMENTS = ("c", *COMMENT_MARKS)
_TAGS = {"sp": "a", "max": "a", "edge": "e", "edges": "e", "col": "e"}


def _problem(source: Source) -> str | None:
    for _, line in source.content(_COMMENTS)[:1]:
        if _PROBLEM.match(line) or _KNOWN_PROBLEM.match(line):
            return line.split()[1].lower()
    return None


def _read(source: Source, options: ReadOptions) -> Read:
    lines = source.content(_COMMENTS)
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
    body = ((at - 1, line.split()) for at, line in lines[1:] if not (tag and line.startswith("n")))
    start, first = next(body, (number, []))
    needed = 2 + bool(tag)
    weighted = len(first) > needed and not first[needed].startswith(COMMENT_MARKS)
    layout = Layout(" ", needed + weighted, tag=tag, comments=(*_COMMENTS, *"n" * bool(tag)))
    edges = entries.read(source, layout, start, vertices)
    if not (tag == "e" and count == 2 * edges.count and edges.ascending):  # some count both ways
        source.expect_count(edges.count, count, "edges", number)
    return edges.build_numbered(source, vertices, tag == "a" and options.directed is not False)


def _write(graph: Graph, destination: Destination) -> None:
    if graph.weights is None:
        destination.notes.append("DIMACS arcs need a weight, so each is given 1")
    elif graph.weights.dtype.kind == "f":
        destination.notes.append("the weights are real, and most DIMACS readers expect integers")
    with destination.open() as file:
        file.write(f"p sp {graph.vertices} {graph.edges}\n".encode())
        template = "a {} {} 1\n" if graph.weights is None else "a {} {} {}\n"
        writing.write_edges(file, graph, template, once=False)


def _recognise(source: Source) -> bool:
    return _problem(source) in _TAGS


FORMAT = Format("dimacs", _recognise, _read, _write, (".gr", ".dimacs"), first_id=1, only_arcs=True)
PACE = Format("pace", lambda source: _problem(source) not in (None, *_TAGS), _read)
