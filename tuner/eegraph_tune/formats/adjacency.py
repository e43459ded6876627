"""Adjacency lists: each line is an integer id, then the ids of its out-neighbours."""

from collections import Counter

import numpy as np

from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import fields, numbers


def _recognise(source: Source) -> bool:
    """Lines of many lengths and no repeated first id: more than an edge list with a bad line."""
    if _by_networkx(source):
        return True
    lines = [line for line in source.lines[:2000] if line.strip() and line[0] not in "#%"]
    rows = [row for line in lines if (row := fields.counts(line))]
    widths = Counter(map(len, rows))
    distinct = len({row[0] for row in rows}) == len(lines)
    return distinct and len(widths) > 2 and len(rows) > 4 and max(widths.values()) < 0.7 * len(rows)


def _by_networkx(source: Source) -> bool:
    """NetworkX dates its adjacency lists, and not its edge lists."""
    return len(source.lines) > 3 and source.lines[1].startswith("# GMT ")


def _read(source: Source, options: ReadOptions) -> Read:
    if _by_networkx(source):
        for line, text in enumerate(source.lines[3:5], 4):
            if not all(map(fields.INTEGER.fullmatch, text.split())):
                cause = "an adjacency list may hold only integer ids; use NetworkX's write_edgelist"
                raise source.error(cause, line)
    edges = Edges()
    for block in numbers.read(source, 0):
        ids = block.integers(slice(None), -(2**63), 2**63 - 1, "id")
        widths = block.widths[block.widths > 0]
        firsts = np.cumsum(widths) - widths
        edges.add(np.repeat(ids[firsts], widths - 1), np.delete(ids, firsts), None)
        edges.add_vertices(ids[firsts[widths == 1]])
    return edges.build_listed(source, options.directed)


FORMAT = Format("adjacency", _recognise, _read, aliases=("adjlist",))
