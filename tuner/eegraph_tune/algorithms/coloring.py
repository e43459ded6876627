"""Greedy colouring, largest degree first: each vertex takes the least colour, from 0, that no
earlier neighbour has. Directions and loops are ignored."""

from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import Problem, Verifier, compared_with
from eegraph_tune.algorithms.greedy import GreedyAlgorithm
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "countdown-sync-queue-degree-persistent",
    "countdown-sync-queue-lanes8-persistent",
    "countdown-sync-queue-warp-persistent",
    "countdown-sync-queue-thread-persistent",
    "countdown-sync-flags-split8-persistent",
    "countdown-sync-flags-thread-persistent",
    "countdown-sync-queue-degree-host",
    "luby-sync-queue-degree-persistent",
    "luby-sync-flags-split8-persistent",
    "luby-sync-flags-thread-persistent",
    "luby-sync-flags-thread-host",
    "zero-copy-countdown-sync-queue-degree-persistent",
)
_CPU = ("countdown-sync-queue-thread-host", "luby-async-queue-thread-host")


class Coloring(GreedyAlgorithm):
    name = "coloring"
    title = "Colouring"
    methods = ("countdown", "luby")
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    largest_first = True

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph = problem.graph
        return compared_with(problem, _colours(graph.offsets, graph.targets, self.order(graph)))


@cached_jit
def _colours(offsets: np.ndarray, targets: np.ndarray, order: np.ndarray) -> np.ndarray:
    count = len(order)
    colours = np.full(count, count, np.uint32)
    barred_to = np.full(count + 1, -1, np.int64)
    for vertex in order:
        for neighbour in targets[offsets[vertex] : offsets[vertex + 1]]:
            barred_to[colours[neighbour]] = vertex
        colour = 0
        while barred_to[colour] == vertex:
            colour += 1
        colours[vertex] = colour
    return colours
