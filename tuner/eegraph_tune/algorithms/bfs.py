"""Breadth-first search: hops from the source along out-arcs; unreachable is `inf`."""

import numpy as np

from eegraph_tune.algorithms.paths import PathAlgorithm


class BreadthFirstSearch(PathAlgorithm):
    name = "bfs"
    title = "BFS"
    unreached = np.inf
    methods = ("relax",)
    levelled = True
