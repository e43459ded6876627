"""Betweenness centrality: the sum, over pairs of other vertices, of the share of their shortest
paths that pass through a vertex. Paths follow out-arcs, and an undirected pair counts once. With
`pivots`, paths from that many sources stand for all (Brandes and Pich).

A path's length is its hops, or if `weighted` its weights added up in float64 from the source on.
Two paths tie if those sums are equal, as in NetworkX.

With `edges` the result has a row for each arc: two ends, and the arc's share. Both arcs of an
undirected edge name its smaller end first, and the edge's value is their sum.
"""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import (
    LONGEST_QUERY_SECONDS,
    Algorithm,
    Pairs,
    Problem,
    Verifier,
    compared_with,
    is_weighted,
)
from eegraph_tune.algorithms.parameters import Parameters, merged, value_of
from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays, Graph
from eegraph_tune.graph.simple import simple
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit
from eegraph_tune.support.text import counted

_CUDA = (
    "brandes-sync-queue-degree-persistent-batch64",
    "brandes-sync-queue-degree-persistent-batch1024",
    "brandes-sync-queue-degree-persistent-batch8",
    "brandes-sync-queue-thread-persistent-batch64",
    "brandes-sync-queue-thread-persistent-batch1024",
    "brandes-sync-queue-lanes8-persistent-batch64",
    "brandes-sync-queue-warp-persistent-batch64",
    "brandes-sync-queue-degree-persistent",
    "brandes-sync-flags-split8-persistent",
    "brandes-sync-flags-edge-persistent-coo",
    "brandes-sync-flags-thread-host",
    "zero-copy-brandes-sync-queue-degree-persistent",
    "weighted-brandes-async-queue-degree-persistent-width16-batch256",
    "weighted-brandes-async-queue-degree-persistent-width4-batch256",
    "weighted-brandes-async-queue-degree-persistent-width64-batch256",
    "weighted-brandes-async-queue-thread-persistent-width16-batch256",
    "weighted-brandes-async-queue-degree-persistent-width16-batch32",
    "weighted-brandes-async-queue-degree-persistent-width16",
    "zero-copy-weighted-brandes-async-queue-degree-persistent-width16",
)
_CPU = (
    "brandes-async-queue-thread-host",
    "brandes-sync-queue-thread-host",
    "dijkstra-async-queue-thread-host",
    "dial-async-queue-thread-host",
)

DIAL_SPREAD = 4000
"""The heaviest weight over the lightest, up to which Dial's buckets are few enough."""

_LONGEST_EXACT_TUNING = 2 * 10**8
"""Vertices times arcs."""
_TUNING_PIVOTS = 64
_REHEARSAL_PIVOTS = 20
_ROUNDING = 1e-7


class Betweenness(Algorithm):
    name = "bc"
    title = "BC"
    methods = ("brandes", "weighted-brandes", "dijkstra", "dial")
    usual_type = np.float64
    on_ignored_weights = "BC ignores the graph's weights and counts hops; --weighted follows them"
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})

    def check(self, problem: Problem) -> None:
        if not is_weighted(problem):
            return
        low, high = problem.graph.weight_range.low, problem.graph.weight_range.high
        if low <= 0:
            raise InputError(
                f"BC with --weighted needs weights above 0, and this graph has {low}: an edge that "
                "adds nothing to a path leaves the number of shortest paths undefined"
            )
        most = min(2**52 * low, 1e300) if isinstance(low, float) else 2**53
        if high * problem.graph.vertices > most:
            raise InputError(
                f"BC with --weighted adds up in float64, where a path of weights up to {high} "
                f"could lose one of {low} to rounding; round or scale the weights"
            )

    def unsuited(self, problem: Problem, method: str) -> str | None:
        if not is_weighted(problem):
            return None if method == "brandes" else "it needs --weighted, and a graph with weights"
        if method == "brandes":
            return "it counts hops, so it does not take --weighted"
        weights = problem.graph.weight_range
        if method == "dial" and weights.high > DIAL_SPREAD * weights.low:
            return f"it needs weights that are within {DIAL_SPREAD:,} times of each other"
        return None

    def view(self, graph: Graph) -> Graph:
        return simple(graph)

    def assumed(self, graph: Graph) -> Parameters:
        too_long = graph.vertices * (graph.vertices + graph.edges) > _LONGEST_EXACT_TUNING
        return (("pivots", _TUNING_PIVOTS),) if too_long else ()

    def searches(self, vertices: int, parameters: Parameters) -> int:
        return min(value_of("pivots", parameters) or vertices, vertices)

    def remarks(self, problem: Problem) -> Iterator[str]:
        graph, pivots = problem.graph, pivot_count(problem)
        if pivots < graph.vertices:
            yield (
                f"the result is an estimate from {pivots:,} of the {graph.vertices:,} vertices as "
                f"sources; --pivots {graph.vertices} makes it exact"
            )
        elif self.assumed(graph) and graph.vertices > _TUNING_PIVOTS:
            yield (
                f"exact BC searches {graph.edges:,} arcs from each of {graph.vertices:,} vertices, "
                f"and is stopped after {LONGEST_QUERY_SECONDS / 60:g} minutes; --pivots "
                f"{_TUNING_PIVOTS} gives an estimate for about "
                f"1/{round(graph.vertices / _TUNING_PIVOTS):,} of the work"
            )

    def tuning_remarks(self, problem: Problem, asked: Parameters) -> Iterator[str]:
        if (pivots := pivot_count(problem)) < problem.graph.vertices:
            figures = f"figures are for an estimate from {counted(pivots, 'source')}"
            yield (
                f"BC's {figures}, by --pivots"
                if "pivots" in dict(asked)
                else f"exact BC takes too long to repeat on this graph, so its {figures}; "
                "`run` is still exact unless it is given --pivots"
            )

    def rehearsal(self, problem: Problem, graph: Graph) -> Problem:
        """The check graph's paths may be longer, so its weights are kept closer together."""
        if (weights := graph.weights) is not None and problem.uses_weights:
            least = weights.dtype.type(weights.max() / 2**40)
            graph = replace(graph, weights=np.maximum(weights, least))
        parameters = merged(problem.parameters, (("pivots", _REHEARSAL_PIVOTS),))
        return replace(problem, graph=graph, parameters=parameters)

    def result_shape(self, problem: Problem) -> tuple[int, ...]:
        graph = problem.graph
        return (graph.edges, 3) if problem.parameter("edges") else (graph.vertices,)

    def pairs(self, result: np.ndarray) -> Iterator[Pairs]:
        from scipy.sparse import csr_array

        ends = result[:, :2].T.astype(np.int32)
        summed = csr_array((result[:, 2], ends), (ends.max(initial=0) + 1,) * 2).tocoo()
        yield Pairs(summed.row.astype(np.uint32), summed.col.astype(np.uint32), summed.data)

    def agreeing(self, problem: Problem, trusted: np.ndarray) -> Verifier:
        slack = _ROUNDING * (trusted + 1)
        if trusted.ndim > 1:
            slack[:, :2] = 0
        return compared_with(problem, trusted, slack)

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        rows, sources = frozen_rows(problem.graph, problem.uses_weights), pivots_of(problem)
        spans = parallel.spans(len(sources), -(-len(sources) // host.cores()))
        by_arc = problem.parameter("edges")
        parts = parallel.each(lambda span: _dependencies(rows, sources[span], by_arc), spans)
        return self.agreeing(problem, result_of(problem, np.sum(parts, axis=0)))


def result_of(problem: Problem, totals: np.ndarray) -> np.ndarray:
    """The result, from the sums of the pivots' dependencies on each vertex or on each arc."""
    graph, values = problem.graph, totals * scale_of(problem)
    if not problem.parameter("edges"):
        return values
    ends = np.arange(graph.vertices).repeat(graph.degrees().astype(np.int64)), graph.targets
    if not graph.directed:
        ends = np.minimum(*ends), np.maximum(*ends)
    return np.column_stack([*ends, values])


def pivot_count(problem: Problem) -> int:
    return problem.algorithm.searches(problem.graph.vertices, problem.parameters)


def pivots_of(problem: Problem) -> np.ndarray:
    """The sources, in order: a uniform draw that is the same on every machine and release."""
    vertices, count = problem.graph.vertices, pivot_count(problem)
    if count == vertices:
        return np.arange(vertices, dtype=np.uint32)
    legacy = np.random.RandomState(0)  # NumPy promises never to change this one's stream
    if 2 * count > vertices:
        return np.sort(legacy.permutation(vertices)[:count]).astype(np.uint32)
    drawn = np.empty(0, np.uint32)
    while len(drawn) < count:
        drawn = np.union1d(drawn, legacy.randint(0, vertices, count - len(drawn), np.uint32))
    return drawn


def scale_of(problem: Problem) -> float:
    """What the sum of the pivots' dependencies is multiplied by."""
    graph = problem.graph
    return graph.vertices / pivot_count(problem) / (1 if graph.directed else 2)


@cached_jit
def _dependencies(rows: Arrays, sources: np.ndarray, by_arc: bool) -> np.ndarray:
    """Brandes's algorithm. It counts paths by their logarithm: a grid has more than 1e308."""
    offsets, targets, weights = rows
    count, by_hops = len(offsets) - 1, not len(weights)
    totals = np.zeros(len(targets) if by_arc else count)
    owed, paths, distances = np.zeros(count), np.zeros(count), np.full(count, np.inf)
    for source in sources:
        distances[source], paths[source] = 0.0, 0.0
        waiting, order = [(0.0, source)], [source][:0]
        while len(waiting) > (len(order) if by_hops else 0):
            distance, near = waiting[len(order)] if by_hops else heapq.heappop(waiting)
            if distance > distances[near]:
                continue
            order.append(near)
            for arc in range(np.int64(offsets[near]), np.int64(offsets[near + 1])):
                far, offer = targets[arc], distance + (1 if by_hops else weights[arc])
                if offer < distances[far]:
                    distances[far], paths[far] = offer, paths[near]
                    if by_hops:
                        waiting.append((offer, far))
                    else:
                        heapq.heappush(waiting, (offer, far))
                elif offer == distances[far]:
                    paths[far] = np.logaddexp(paths[far], paths[near])
        for near in order[::-1]:
            owed[near] = 0.0
            for arc in range(np.int64(offsets[near]), np.int64(offsets[near + 1])):
                far = targets[arc]
                if distances[far] == distances[near] + (1 if by_hops else weights[arc]):
                    share = np.exp(paths[near] - paths[far]) * (1 + owed[far])
                    owed[near] += share
                    if by_arc or near != source:
                        totals[arc if by_arc else np.int64(near)] += share
        for vertex in order:
            distances[vertex] = np.inf
    return totals
