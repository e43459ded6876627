"""What it takes for a sparse matrix to be a graph. Entry (i, j) is an arc from i to j."""

import numpy as np

from eegraph_tune.formats.base import Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source

COMPLEX = "its values are complex, and a weight has to be real"


def expect_square(source: Source, rows: int, columns: int, line: int | None = None) -> None:
    if rows != columns:
        shape = f"{rows:,} rows and {columns:,} columns"
        raise source.error(f"the matrix is not square: it has {shape}, so it is no graph", line)
    source.expect_vertices(rows, line)


def build(source: Source, options: ReadOptions, edges: Edges, size: int, symmetry: str) -> Read:
    """The graph of entries that are numbered from 1. Only a `general` matrix lists them all."""
    if symmetry == "skew-symmetric":
        source.notes.append("the matrix is skew-symmetric: each reverse arc has the negated weight")
        for sources, targets, weights in edges:
            off = sources != targets
            negated = None if weights is None else np.negative(weights[off])
            edges.add(targets[off], sources[off], negated)
    directed = symmetry in ("general", "skew-symmetric") and options.directed is not False
    return edges.build_numbered(source, size, directed)
