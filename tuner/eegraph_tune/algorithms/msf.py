"""The minimum spanning forest. Directions are ignored, and weights may be negative.

Of two edges of one weight, the one whose ends come first is the lighter, so the forest is unique.
A row of the result is an edge's smaller end, its larger end and its weight, or three zeros. Which
row holds which edge is the engine's affair.
"""

from collections.abc import Iterator
from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Pairs, Problem, Verifier
from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.graph.arcs import arcs_in
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "boruvka-sync-flags-degree-persistent",
    "boruvka-sync-flags-split8-persistent",
    "boruvka-sync-flags-lanes8-persistent",
    "boruvka-sync-flags-warp-persistent",
    "boruvka-sync-flags-thread-persistent",
    "boruvka-sync-topology-degree-persistent",
    "boruvka-sync-topology-edge-persistent-coo",
    "boruvka-sync-topology-thread-host",
    "zero-copy-boruvka-sync-flags-degree-persistent",
)
_CPU = ("boruvka-sync-flags-thread-host", "boruvka-sync-topology-thread-host")


class SpanningForest(Algorithm):
    name = "msf"
    title = "MSF"
    methods = ("boruvka",)
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    uses_weights = True
    pairwise = True
    ignores_directions = True

    def value_type(self, graph: Graph) -> np.dtype:
        if graph.weights is not None and graph.weights.dtype.kind == "f":
            return np.dtype(np.float64)
        weights = graph.weight_range
        return np.dtype(np.uint32 if weights.low >= 0 and weights.high < 2**32 - 1 else np.int64)

    def row_shape(self, vertices: int, parameters: Parameters) -> tuple[int, ...]:
        return (3,)

    def pairs(self, result: np.ndarray) -> Iterator[Pairs]:
        edges = result[result[:, 0] != result[:, 1]]
        smaller, larger = edges[:, :2].T.astype(np.uint32)
        order = np.argsort(smaller.astype(np.uint64) << 32 | larger)
        yield Pairs(smaller[order], larger[order], edges[order, 2])

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph, shape = problem.graph, self.result_shape(problem)
        expected, value_type = _forest(graph), self.value_type(graph)

        def verify(values: np.ndarray) -> str | None:
            if (values.shape, values.dtype) != (shape, value_type):
                return f"the result is not {graph.vertices} by 3 values of type {value_type}"
            found = next(self.pairs(values))
            if len(found.values) != len(expected.values):
                return f"the forest has {len(found.values)} edges, not {len(expected.values)}"
            wrong = np.flatnonzero(np.any(list(map(np.not_equal, found, expected)), axis=0))
            if wrong.size:
                label = graph.ids.label(int(expected.vertices[wrong[0]]))
                return f"the forest's edges are wrong from vertex {label} on"
            return None

        return verify


def _forest(graph: Graph) -> Pairs:
    """Kruskal's algorithm."""
    if not graph.edges:
        return Pairs(*np.empty((3, 0), np.uint32))
    arcs = arcs_in(graph, slice(0, graph.edges))
    smaller, larger, weights = arcs.pick(arcs.sources < arcs.targets)
    weights = np.ones(len(larger), np.uint8) if weights is None else weights
    taken = _joining(graph.vertices, smaller, larger, np.argsort(weights, kind="stable"))
    return Pairs(smaller[taken], larger[taken], weights[taken])


@cached_jit
def _joining(
    vertices: int, smaller: np.ndarray, larger: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Which edges, taken in this order, join two trees."""
    parent, taken = np.arange(vertices), np.zeros(len(order), np.bool_)
    for edge in order:
        one, other = np.int64(smaller[edge]), np.int64(larger[edge])
        while parent[one] != parent[other] and not taken[edge]:  # Rem's algorithm
            one, other = (one, other) if parent[one] > parent[other] else (other, one)
            taken[edge] = parent[one] == one
            parent[one], one = parent[other], parent[one]
    return taken
