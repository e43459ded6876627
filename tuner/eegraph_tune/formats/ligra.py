"""Ligra's and PBBS's adjacency graph: a keyword, two counts, row starts, targets, weights."""

import numpy as np

from eegraph_tune.formats import compressed_rows
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import entries, fields, numbers
from eegraph_tune.graph import scratch

_KEYWORDS = ("AdjacencyGraph", "WeightedAdjacencyGraph")


def _first_words(source: Source) -> list[str]:
    return " ".join(source.lines[:20]).split(maxsplit=3)[:3]


def _read(source: Source, options: ReadOptions) -> Read:
    keyword, *sizes = _first_words(source) or [""]
    top = next((n for n, line in enumerate(source.lines[:20], 1) if line.strip() == keyword), 0)
    counts = fields.counts(" ".join(sizes)) or []
    if keyword not in _KEYWORDS or not top or len(counts) != 2:
        raise source.error("expected AdjacencyGraph on its own line, then two counts", top or 1)
    vertices, arcs = counts
    weighted = keyword == _KEYWORDS[1]
    total = vertices + arcs * (1 + weighted)
    if 2 * total > source.size:
        claim = f"{vertices:,} vertices and {arcs:,} arcs"
        raise source.error(f"the file is cut short: it is too small for {claim}", top + 1)
    source.expect_vertices(vertices, top + 1)
    offsets, targets = np.full(vertices + 1, arcs), scratch.empty(arcs, np.uint32)
    weights = []
    done = -2
    for block in numbers.read(source, top):
        size = len(block.values)
        edges = np.clip(np.array([0, vertices, vertices + arcs, total]) - done, 0, size).tolist()
        if edges[1] > edges[0]:
            at = done + edges[0]
            starts = block.integers(slice(*edges[:2]), 0, arcs, "offset")
            if at == 0 and starts[0]:
                raise block.error(f"the first offset is {starts[0]}, not 0", edges[0])
            if (falls := np.diff(starts, prepend=offsets[at - 1] if at else 0) < 0).any():
                raise block.error("the offsets decrease", edges[0] + int(falls.argmax()))
            offsets[at : at + len(starts)] = starts
        if edges[2] > edges[1]:
            ends = block.integers(slice(*edges[1:3]), 0, vertices - 1, "target")
            targets[done + edges[1] - vertices :][: len(ends)] = ends
        weights.append(block.values[edges[2] : edges[3]].copy())
        done += size
    entries.expect_count(source, done, total, "numbers after the counts", top + 1)
    read = compressed_rows.build(
        source, offsets, targets, np.concatenate(weights) if weighted else None
    )
    return compressed_rows.paired(read, options)


FORMAT = Format(
    "ligra",
    lambda source: any(word in _KEYWORDS for word in _first_words(source)[:1]),
    _read,
    aliases=("pbbs",),
)
