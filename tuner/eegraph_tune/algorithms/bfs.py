"""Breadth-first search: hops from the source along out-arcs; unreachable is `inf`."""

import numpy as np

from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.graph.csr import Graph


class BreadthFirstSearch(PathAlgorithm):
    name = "bfs"
    title = "BFS"
    unreached = np.inf
    methods = ("relax",)
    levelled = True

    def value_type(self, graph: Graph) -> np.dtype:
        return np.dtype(np.uint32)
