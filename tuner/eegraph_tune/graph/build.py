"""Builds a CSR graph from a list of edges."""

from dataclasses import dataclass

import numpy as np

from eegraph_tune.graph.csr import WEIGHT_TYPES, Graph, offset_type
from eegraph_tune.graph.ids import VertexIds


@dataclass(frozen=True)
class Built:
    """A graph, and how many of the given edges were exact repeats and so merged."""

    graph: Graph
    repeats: int


def from_edges(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    ids: VertexIds,
    directed: bool,
) -> Built:
    """Build a graph from vertex numbers. An undirected edge may be given in either direction."""
    given = len(sources)
    columns = [sources, targets] if weights is None else [sources, targets, _narrow(weights)]
    if not directed:
        mirrored = [targets, sources, *columns[2:]]
        columns = [np.concatenate(pair) for pair in zip(columns, mirrored, strict=True)]
    order = np.lexsort(columns[::-1])
    columns = [column[order] for column in columns]
    keep = np.ones(len(order), dtype=bool)
    keep[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    rows, ends, *values = (column[keep] for column in columns)
    offsets = np.searchsorted(rows, np.arange(ids.count + 1)).astype(offset_type(len(rows)))
    graph = Graph(offsets, ends.astype(np.uint32), values[0] if values else None, directed, ids)
    return Built(graph, given - (len(rows) if directed else int((rows <= ends).sum())))


def _narrow(weights: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return next(w + 0 for t in WEIGHT_TYPES if np.array_equal(w := weights.astype(t), weights))
