"""Cheap figures about a whole graph that bear on which configuration runs it best."""

from dataclasses import dataclass

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import rows_at
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.on_device import found_in
from eegraph_tune.graph.sources import choose_sources
from eegraph_tune.graph.traversal import Traversal, traverse
from eegraph_tune.support import progress

_TRAVERSAL_BUDGET = 1 << 27
_PROBED_ARCS = 1 << 14
NEAR = 1024  # vertices whose 4-byte values fill one page


@dataclass(frozen=True)
class Features:
    """Degrees are out-degrees. The traversal is breadth-first, from a well-connected vertex."""

    vertices: int
    edges: int
    mean_degree: float
    max_degree: int
    degree_skew: float
    """The degrees' standard deviation over their mean: 0 for a regular graph."""
    empty_share: float
    """The share of vertices with no out-arc."""
    locality: float
    """The share of arcs whose ends are fewer than 1,024 vertices apart."""
    mean_log_gap: float
    """The mean of log2(1 + the distance between an arc's ends)."""
    depth: int
    widest_level: int
    reached: int
    traversal_complete: bool
    """If false, `depth`, `widest_level` and `reached` are lower bounds."""


def measure(graph: Graph) -> Features:
    """Measure a graph, in one pass over its offsets and a bounded read of its arcs."""
    with progress.step("Measuring the graph"):
        largest, empty, squares = degree_sums(graph)
        gaps = np.abs(np.subtract(*probed_arcs(graph, _PROBED_ARCS)))
        search = Traversal(0, 0, 0, complete=True)
        if graph.vertices:
            search = traverse(graph, choose_sources(graph, 1)[0], _TRAVERSAL_BUDGET)
    vertices = max(graph.vertices, 1)
    mean = graph.edges / vertices
    return Features(
        vertices=graph.vertices,
        edges=graph.edges,
        mean_degree=mean,
        max_degree=largest,
        degree_skew=max(0.0, squares / vertices - mean**2) ** 0.5 / mean if mean else 0.0,
        empty_share=empty / vertices,
        locality=float(np.mean(gaps < NEAR)) if graph.edges else 0.0,
        mean_log_gap=float(np.log2(1 + gaps).mean()) if graph.edges else 0.0,
        depth=search.depth,
        widest_level=search.widest_level,
        reached=search.reached,
        traversal_complete=search.complete,
    )


def degree_sums(graph: Graph) -> tuple[int, int, float]:
    """The largest degree, the number of empty rows, and the sum of the squared degrees."""

    def sums(span: slice) -> tuple[int, int, float]:
        degrees = np.diff(graph.offsets[span.start : span.stop + 1])
        squares = np.square(degrees, dtype=np.float64).sum()
        return int(degrees.max()), len(degrees) - int(np.count_nonzero(degrees)), float(squares)

    parts = parallel.each(sums, parallel.spans(graph.vertices)) or [(0, 0, 0.0)]
    largest, empty, squares = zip(*parts, strict=True)
    return max(largest), sum(empty), sum(squares)


def probed_arcs(graph: Graph, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of every arc, or of a fixed random choice of `most` if there are more."""
    if graph.edges <= most:
        places = np.arange(graph.edges)
    else:
        places = np.sort(np.random.PCG64(0).random_raw(most) % graph.edges)
    heads = found_in(graph, lambda arrays: arrays.targets[np.asarray(places, like=arrays.targets)])
    return rows_at(graph.offsets, places), heads.astype(np.int64)
