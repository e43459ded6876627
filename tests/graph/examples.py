"""Small graphs, and plain views of them to compare with Python sets, SciPy and NetworkX."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.ids import VertexIds


def graph_of(edges, vertices, directed=True):
    """A graph from (source, target) or (source, target, weight) tuples."""
    columns = [np.array(column) for column in zip(*edges, strict=True)] or [np.zeros(0, int)] * 2
    weights = columns[2] if len(columns) == 3 else None
    return from_edges(columns[0], columns[1], weights, VertexIds(vertices), directed).graph


def untidy_graph(directed=True, weighted=True, vertices=200, edges=900):
    """A skewed graph with loops, parallel arcs, isolated vertices and ids from 7."""
    rng = np.random.default_rng(5)
    sources, targets = (rng.random((2, edges)) ** 3 * (vertices - 9)).astype(np.uint32) + 2
    weights = rng.integers(1, 4, edges) * 1000 if weighted else None
    return from_edges(sources, targets, weights, VertexIds(vertices, first=7), directed).graph


def arcs_of(graph):
    """(source, target, weight) in stored order; the weight is None if there are none."""
    assert graph.offsets[0] == 0 and graph.offsets[-1] == graph.edges
    sources = np.repeat(np.arange(graph.vertices), np.diff(graph.offsets.astype(np.int64)))
    weights = [None] * graph.edges if graph.weights is None else graph.weights.tolist()
    return list(zip(sources.tolist(), graph.targets.tolist(), weights, strict=True))


def matrix_of(graph):
    rows = graph.targets.astype(np.int32), graph.offsets.astype(np.int32)
    return sparse.csr_array((np.ones(graph.edges), *rows), shape=(graph.vertices,) * 2)


def level_sizes(graph, source):
    hops = csgraph.dijkstra(matrix_of(graph), indices=source, unweighted=True)
    return np.bincount(hops[np.isfinite(hops)].astype(int))


def mapped(graph, folder):
    """The same graph over read-only maps of files."""
    arrays = {}
    for name in ("offsets", "targets", "weights"):
        if getattr(graph, name) is not None:
            np.save(folder / name, getattr(graph, name))
            arrays[name] = np.load(folder / f"{name}.npy", mmap_mode="r")
    return replace(graph, **arrays)
