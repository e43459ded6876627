"""Adjacency lists: each line is an id, then the ids of its out-neighbours."""

from collections import Counter

import numpy as np

from eegraph_tune.formats import documents
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import fields, numbers
from eegraph_tune.formats.text.rows import Layout, records


def _first_rows(source: Source) -> list[list[str]]:
    return [line.split() for number, line in source.content(("#", "%")) if number <= 2000]


def _recognise(source: Source) -> bool:
    """Lines of many lengths and no repeated first id: more than an edge list with a bad line."""
    dated = len(source.lines) > 3 and source.lines[1].startswith("# GMT ")
    if dated or (source.is_text and source.filename.endswith(".adjlist")):  # as NetworkX writes
        return True
    rows = _first_rows(source)
    widths, firsts = Counter(map(len, rows)), {row[0] for row in rows}
    uneven = len(widths) > 2 and max(widths.values()) < 0.7 * len(rows)
    if not (uneven and 4 < len(firsts) == len(rows)):
        return False
    others = [word for row in rows for word in row[1:]]
    integers = all(map(fields.INTEGER.fullmatch, [*firsts, *others]))
    return integers or 2 * sum(word in firsts for word in others) > len(others)  # unlike prose


def _read(source: Source, options: ReadOptions) -> Read:
    words = [word for row in _first_rows(source) for word in row]
    if any(word.startswith("{") or word.endswith((":", ",")) for word in words):
        raise source.error("an adjacency list holds only ids, parted by spaces; write an edge list")
    if not all(map(fields.INTEGER.fullmatch, words)):
        return _of_names(source, options)
    edges = Edges()
    for block in numbers.read(source, 0):
        ids = block.integers(slice(None), -(2**63), 2**63 - 1, "id")
        widths = block.widths[block.widths > 0]
        firsts = np.cumsum(widths) - widths
        edges.add(np.repeat(ids[firsts], widths - 1), np.delete(ids, firsts), None)
        edges.add_vertices(ids[firsts[widths == 1]])
    return edges.build_listed(source, options.directed)


def _of_names(source: Source, options: ReadOptions) -> Read:
    edges = documents.EdgeSet()
    for _, cells in records(source, Layout()):
        tail, *heads = (edges.places[name] for name in cells)
        for head in heads:
            edges.add(tail, head, True, {})
    return edges.build(source, options, list(edges.places))


FORMAT = Format("adjacency", _recognise, _read, aliases=("adjlist",))
