"""All-pairs shortest paths: row v holds the distances from v along out-arcs, `inf` if unreachable.

Weights may be negative if no cycle is. Engines may let half of an integer type's range stand for
`inf` while they work, so that two distances can be added without overflow.
"""

from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import (
    Algorithm,
    Pairs,
    Problem,
    Verifier,
    compared_with,
    infinity,
)
from eegraph_tune.algorithms.negative_weights import (
    has_exact_sums,
    has_negative_cycle,
    longest_path,
    potentials,
    reduced_weights,
    with_safe_cycles,
)
from eegraph_tune.algorithms.parameters import Parameters
from eegraph_tune.algorithms.paths import first_fault
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.simple import simple

MOST_VERTICES = 16_384
"""The result is then 1 or 2 GiB, and Floyd-Warshall takes 4 * 10^12 steps."""

_CUDA = (
    "bellman-ford-async-flags-warp-persistent",
    "floyd-warshall-sync-topology-block-persistent-tile64",
    "floyd-warshall-sync-topology-block-host-tile64",
    "floyd-warshall-sync-topology-block-persistent-tile32",
    "floyd-warshall-sync-topology-thread-persistent",
)
_CPU = ("dijkstra-async-queue-thread-host", "floyd-warshall-sync-topology-thread-host-tile64")

_MOST_WHOLE_WORK = 10**10
"""Vertices times arcs: what checking one answer costs."""
_STEPS_AN_ARC = 8
"""Floyd-Warshall's steps run in vectors, so about this many cost what an arc does."""
_BLOCK_PAIRS = 1 << 20
_ROUNDING, _CANCELLING = 1e-9, 1e-6


class AllPairs(Algorithm):
    name = "apsp"
    title = "APSP"
    unreached = np.inf
    methods = ("floyd-warshall", "bellman-ford", "dijkstra")
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    uses_weights = True
    pairwise = True

    def refusal(self, graph: Graph) -> str | None:
        if graph.vertices > MOST_VERTICES:
            return (
                f"APSP takes up to {MOST_VERTICES:,} vertices, and this graph has "
                f"{graph.vertices:,}; use sssp from the sources that you need, or `sample` it"
            )
        real = graph.weights is not None and graph.weights.dtype.kind == "f"
        most = 1e300 if real else 2**53 if graph.weight_range.low < 0 else 2**63 - 1
        if longest_path(graph) >= most:
            return "a path of these weights is too long to add up exactly; scale the weights down"
        if graph.weight_range.low < 0 and has_negative_cycle(graph):
            edge = "" if graph.directed else " (an undirected edge is one, there and back)"
            return f"APSP needs a graph with no cycle of negative weight, and this has one{edge}"
        return None

    def view(self, graph: Graph) -> Graph:
        return with_safe_cycles(simple(graph))

    def unsuited(self, problem: Problem, method: str) -> str | None:
        if method != "floyd-warshall" and problem.graph.weight_range.low < 0:
            return "only Floyd-Warshall takes negative weights"
        return None

    def sample_misleads(self, graph: Graph) -> bool:
        """A twentieth of the vertices is 1/8000 of Floyd-Warshall's work, which flatters it."""
        only_floyd = graph.weight_range.low < 0
        arcs = graph.vertices**2 // _STEPS_AN_ARC if only_floyd else graph.edges
        return graph.vertices * arcs <= _MOST_WHOLE_WORK

    def rehearsal(self, problem: Problem, graph: Graph) -> Problem:
        """Only arcs into sinks, which no cycle has, are negative there, and no sum overflows."""
        if graph.weights is None:
            return replace(problem, graph=graph)
        weights = np.abs(graph.weights)
        if weights.dtype == np.int64:
            weights = np.minimum(weights, 2**62 // graph.vertices)
        if graph.weight_range.low < 0:
            weights[graph.degrees()[graph.targets] == 0] *= -1
        return replace(problem, graph=replace(graph, weights=weights))

    def value_type(self, graph: Graph) -> np.dtype:
        real = graph.weights is not None and graph.weights.dtype.kind == "f"
        if real or graph.weight_range.low < 0:
            return np.dtype(np.float64)
        return np.dtype(np.uint32 if longest_path(graph) < 2**31 - 1 else np.uint64)

    def searches(self, vertices: int, parameters: Parameters) -> int:
        return vertices

    def row_shape(self, vertices: int, parameters: Parameters) -> tuple[int, ...]:
        return (vertices,)

    def pairs(self, result: np.ndarray) -> Iterator[Pairs]:
        everyone = np.arange(len(result), dtype=np.uint32)
        for span in parallel.spans(len(result), max(1, _BLOCK_PAIRS // len(result))):
            starts, values = everyone[span], result[span].ravel()
            yield Pairs(starts.repeat(len(result)), np.tile(everyone, len(starts)), values)

    def agreeing(self, problem: Problem, trusted: np.ndarray) -> Verifier:
        exact = has_exact_sums(problem.graph)
        return compared_with(problem, trusted) if exact else _near(problem, trusted)

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph, value_type = problem.graph, self.value_type(problem.graph)
        if not has_exact_sums(graph):  # they depend on their order, so no certificate is exact
            return _near(problem, _distances(graph))
        arcs, inf = frozen_rows(graph, weighted=True), infinity(value_type)

        def verify(values: np.ndarray) -> str | None:
            def is_wrong(row: int) -> bool:
                return values[row, row] or first_fault(arcs, values[row], row, inf) >= 0

            def wrong_rows(span: slice) -> list[int]:
                return list(filter(is_wrong, range(span.start, span.stop)))

            if (values.shape, values.dtype) != (self.result_shape(problem), value_type):
                return f"the result is not {graph.vertices} squared values of type {value_type}"
            for rows in parallel.each(wrong_rows, parallel.spans(graph.vertices, 64)):
                if rows:
                    return f"a distance from vertex {graph.ids.label(rows[0])} is wrong"
            return None

        return verify


def _distances(graph: Graph) -> np.ndarray:
    """By Dijkstra's method, once Johnson's potentials have made every weight 0 or more."""
    from scipy.sparse import csgraph, csr_array

    heights = _heights(graph)
    weights = np.maximum(reduced_weights(graph, heights), 0)
    rows = weights, graph.targets.astype(np.int32), graph.offsets.astype(np.int32)
    distances = csgraph.dijkstra(csr_array(rows, shape=(graph.vertices,) * 2))
    distances -= heights[:, None]
    distances += heights
    return distances


def _heights(graph: Graph) -> np.ndarray:
    heights = potentials(graph) if graph.weight_range.low < 0 else None
    return np.zeros(graph.vertices) if heights is None else heights


def _near(problem: Problem, expected: np.ndarray) -> Verifier:
    """Where weights cancel, the rounding is that of the largest sum on the way."""
    cancelled = -_heights(problem.graph).min()
    return compared_with(problem, expected, _ROUNDING * abs(expected) + _CANCELLING * cancelled)
