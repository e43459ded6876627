"""Single-source shortest paths: distance along out-arcs; unreachable is `inf`.

Integer distances use 32 bits when no path can overflow them, and 64 otherwise. Real distances
are summed in float64, because float32 drifts past 1e-4 on paths of some thousand arcs.
"""

import numpy as np

from eegraph_tune.algorithms.paths import PathAlgorithm
from eegraph_tune.graph.csr import Graph


class ShortestPaths(PathAlgorithm):
    name = "sssp"
    title = "SSSP"
    unreached = np.inf
    methods = ("relax", "near-far")
    uses_weights = True

    def refusal(self, graph: Graph) -> str | None:
        longest, integers = _longest_offer(graph), self.value_type(graph).kind == "u"
        if longest >= (2**64 - 1 if integers else np.inf):
            return (
                f"a path of weights up to {graph.weight_range.high} could overflow 64 bits; "
                "scale the weights down"
            )
        return super().refusal(graph)

    def value_type(self, graph: Graph) -> np.dtype:
        if graph.weighted and graph.arrays.weights.dtype.kind == "f":
            return np.dtype(np.float64)
        return np.dtype(np.uint32 if _longest_offer(graph) < 2**32 - 1 else np.uint64)


def _longest_offer(graph: Graph) -> int | float:
    """A bound on any tentative distance plus one more arc."""
    return graph.weight_range.high * min(graph.vertices, graph.edges)
