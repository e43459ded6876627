"""Friend recommendation: for each vertex, the `top` others that it is not joined to and shares most
neighbours with. Ties go to the first vertex. Directions and loops are ignored.

A row of the result holds `top` pairs of a vertex and the count of common neighbours, best first.
Where there are too few candidates, the rest are zeros.
"""

import heapq
from collections.abc import Iterator
from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import (
    LONGEST_QUERY_SECONDS,
    Algorithm,
    Pairs,
    Problem,
    Verifier,
    compared_with,
)
from eegraph_tune.algorithms.parameters import Parameters, value_of
from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit
from eegraph_tune.support.text import printable

_CUDA = (
    "wedges-sync-topology-degree-persistent-batch512",
    "wedges-sync-topology-degree-persistent-batch128",
    "wedges-sync-topology-warp-persistent-batch512",
    "wedges-sync-topology-block-host-batch512",
    "wedges-sync-topology-thread-host",
)
_CPU = ("wedges-sync-flags-thread-host", "wedges-sync-queue-thread-host")

_BLOCK_VERTICES = 1 << 16
_MANY_WEDGES = 2 * 10**9
"""Paths of two edges that take one core some seconds."""
_MOST_SUGGESTIONS = 128


class Friends(Algorithm):
    name = "friends"
    title = "Friends"
    methods = ("wedges",)
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    pairwise = True
    ignores_directions = True
    follows_wedges = True

    def check(self, problem: Problem) -> None:
        if problem.parameter("top") > _MOST_SUGGESTIONS:
            raise InputError(f"--top must be from 1 to {_MOST_SUGGESTIONS}")

    def remarks(self, problem: Problem) -> Iterator[str]:
        if work := _heavy_work(problem.graph):
            minutes = LONGEST_QUERY_SECONDS / 60
            yield f"{work}; it may take long, and is stopped after {minutes:g} minutes"

    def tuning_remarks(self, problem: Problem, asked: Parameters) -> Iterator[str]:
        if work := _heavy_work(problem.graph):
            yield f"{work}; measuring on the full graph repeats that for each candidate"

    def row_shape(self, vertices: int, parameters: Parameters) -> tuple[int, ...]:
        return value_of("top", parameters), 2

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


def _heavy_work(graph: Graph) -> str | None:
    """The work in words, if it is heavy. A vertex of degree d is the middle of d x d paths."""
    degrees = graph.degrees()
    wedges = float(np.einsum("i,i", degrees, degrees, dtype=np.float64))
    if wedges < _MANY_WEDGES:
        return None
    hub = graph.max_degree_vertex
    work = (
        f"Friends follows {wedges / 1e9:,.0f} billion paths of two edges, "
        f"the work of reading the graph {wedges / graph.edges:,.0f} times"
    )
    if (share := float(degrees[hub]) ** 2 / wedges) >= 0.1:
        label = printable(str(graph.ids.label(hub)))
        work += f", and {share:.0%} pass through vertex {label}, of degree {degrees[hub]:,}"
    return work


@cached_jit
def _recommend(
    offsets: np.ndarray, targets: np.ndarray, first: int, step: int, into: np.ndarray
) -> None:
    """Fill every `step`th row. A heap holds the best so far, as keys that sort as they rank."""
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
        best = [(0, 0)] * top
        for other in met[:count]:
            key = np.int64(common[other]).item(), -np.int64(other).item()
            if key > best[0]:
                heapq.heapreplace(best, key)
            common[other] = 0
        for place in range(top - 1, -1, -1):
            shared, negated = heapq.heappop(best)
            into[vertex, place, 0], into[vertex, place, 1] = -negated, shared
