"""Single-source widest paths: the largest bottleneck weight over all paths from the source.

The source is `inf` and an unreachable vertex is 0.
"""

import numpy as np

from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.graph.csr import Graph


class WidestPaths(PathAlgorithm):
    name = "sswp"
    title = "SSWP"
    unreached = 0.0
    methods = ("relax", "near-far")
    uses_weights = True
    widest = True

    def value_type(self, graph: Graph) -> np.dtype:
        if graph.weighted and graph.arrays.weights.dtype.kind == "f":
            return np.dtype(np.float64)
        return np.dtype(np.uint32 if graph.weight_range.high < 2**32 - 1 else np.uint64)
