"""Betweenness centrality: the sum, over pairs of other vertices, of the share of their shortest
paths that pass through a vertex. Paths count hops along out-arcs, and an undirected pair counts
once. With `pivots`, paths from that many sources stand for all (Brandes and Pich)."""

from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import (
    LONGEST_QUERY_SECONDS,
    Algorithm,
    Problem,
    Verifier,
    compared_with,
)
from eegraph_tune.algorithms.parameters import Parameters, value_of
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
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
)
_CPU = ("brandes-async-queue-thread-host", "brandes-sync-queue-thread-host")

_LONGEST_EXACT_TUNING = 2 * 10**8
"""Vertices times arcs."""
_TUNING_PIVOTS = 64
_REHEARSAL_PIVOTS = 20
_ROUNDING = 1e-7


class Betweenness(Algorithm):
    name = "bc"
    title = "BC"
    methods = ("brandes",)
    on_ignored_weights = "BC ignores the graph's weights: its paths count hops"
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})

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
        return replace(problem, graph=graph, parameters=(("pivots", _REHEARSAL_PIVOTS),))

    def value_type(self, graph: Graph) -> np.dtype:
        return np.dtype(np.float64)

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph, sources = problem.graph, pivots_of(problem)
        spans = parallel.spans(len(sources), -(-len(sources) // host.cores()))
        parts = parallel.each(
            lambda span: _dependencies(graph.offsets, graph.targets, sources[span]), spans
        )
        expected = np.sum(parts, axis=0) * scale_of(problem)
        return compared_with(problem, expected, _ROUNDING * (expected + 1))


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
def _dependencies(offsets: np.ndarray, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Brandes's algorithm. It counts paths by their logarithm: a grid has more than 1e308."""
    count = len(offsets) - 1
    totals, owed, paths = np.zeros(count), np.zeros(count), np.zeros(count)
    hops, order = np.full(count, -1, np.int32), np.empty(count, np.uint32)
    for source in sources:
        hops[source], paths[source], order[0], head, tail = 0, 0.0, source, 0, 1
        while head < tail:
            near = order[head]
            head += 1
            for far in targets[offsets[near] : offsets[near + 1]]:
                if hops[far] < 0:
                    hops[far], paths[far], order[tail] = hops[near] + 1, paths[near], far
                    tail += 1
                elif hops[far] == hops[near] + 1:
                    paths[far] = np.logaddexp(paths[far], paths[near])
        for near in order[1:tail][::-1]:
            owed[near] = 0.0
            for far in targets[offsets[near] : offsets[near + 1]]:
                if hops[far] == hops[near] + 1:
                    owed[near] += np.exp(paths[near] - paths[far]) * (1 + owed[far])
            totals[near] += owed[near]
        for vertex in order[:tail]:
            hops[vertex] = -1
    return totals
