"""Friend recommendation: for each vertex, the `top` others that it is not joined to and shares most
neighbours with. Ties go to the first vertex. Directions and loops are ignored.

A row of the result holds `top` pairs of a vertex and the count of common neighbours, best first.
Where there are too few candidates, the rest are zeros.
"""

from collections.abc import Iterator
from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Pairs, Problem, Verifier, compared_with
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.simple import simple_undirected
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "wedges-sync-topology-degree-persistent-batch512",
    "wedges-sync-topology-degree-persistent-batch128",
    "wedges-sync-topology-warp-persistent-batch512",
    "wedges-sync-topology-block-host-batch512",
    "wedges-sync-topology-thread-host",
)
_CPU = ("wedges-sync-flags-thread-host", "wedges-sync-queue-thread-host")

_BLOCK_VERTICES = 1 << 16


class Friends(Algorithm):
    name = "friends"
    title = "Friends"
    methods = ("wedges",)
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    pairwise = True

    def view(self, graph: Graph) -> Graph:
        return simple_undirected(graph)

    def value_type(self, graph: Graph) -> np.dtype:
        return np.dtype(np.uint32)

    def result_shape(self, problem: Problem) -> tuple[int, ...]:
        return problem.graph.vertices, top_of(problem), 2

    def pairs(self, result: np.ndarray) -> Iterator[Pairs]:
        for span in parallel.spans(len(result), _BLOCK_VERTICES):
            others, counts = result[span, :, 0], result[span, :, 1]
            found = counts > 0
            vertices = (span.start + np.nonzero(found)[0]).astype(np.uint32)
            yield Pairs(vertices, others[found], counts[found])

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph, threads = problem.graph, host.cores()
        expected = np.zeros(self.result_shape(problem), np.uint32)
        parallel.each(
            lambda turn: _recommend(graph.offsets, graph.targets, turn.start, threads, expected),
            parallel.spans(threads, 1),
        )
        return compared_with(problem, expected)


def top_of(problem: Problem) -> int:
    return problem.parameter("top")


@cached_jit
def _recommend(
    offsets: np.ndarray, targets: np.ndarray, first: int, step: int, into: np.ndarray
) -> None:
    """Fill every `step`th row, by picking the best remaining candidate again and again."""
    vertices, top, _ = into.shape
    common, met = np.zeros(vertices, np.uint32), np.empty(vertices, np.uint32)
    for vertex in range(first, vertices, step):
        neighbours, count = targets[offsets[vertex] : offsets[vertex + 1]], 0
        for neighbour in neighbours:
            for other in targets[offsets[neighbour] : offsets[neighbour + 1]]:
                if not common[other]:
                    met[count] = other
                    count += 1
                common[other] += 1
        common[vertex] = 0
        for neighbour in neighbours:
            common[neighbour] = 0
        for place in range(top):
            best, most = 0, 0
            for other in met[:count]:
                if common[other] > most or (common[other] == most and other < best):
                    best, most = int(other), int(common[other])
            into[vertex, place, 0], into[vertex, place, 1], common[best] = best, most, 0
        for other in met[:count]:
            common[other] = 0
