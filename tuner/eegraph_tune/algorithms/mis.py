"""A maximal independent set, smallest degree first: a vertex is in (1) unless an earlier neighbour
is. Directions and loops are ignored."""

from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import Problem, Verifier, compared_with
from eegraph_tune.algorithms.greedy import GreedyAlgorithm
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "luby-sync-queue-degree-persistent",
    "luby-sync-flags-degree-persistent",
    "luby-sync-flags-split8-persistent",
    "luby-sync-queue-lanes8-persistent",
    "luby-sync-queue-warp-persistent",
    "luby-sync-queue-thread-persistent",
    "luby-sync-flags-thread-persistent",
    "luby-sync-flags-edge-persistent-coo",
    "luby-sync-flags-thread-persistent-hyb",
    "luby-sync-flags-thread-host",
    "zero-copy-luby-sync-queue-degree-persistent",
)
_CPU = ("luby-async-queue-thread-host", "luby-sync-queue-thread-host")


class IndependentSet(GreedyAlgorithm):
    name = "mis"
    title = "MIS"
    methods = ("luby",)
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    largest_first = False

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph = problem.graph
        return compared_with(problem, _members(graph.offsets, graph.targets, self.order(graph)))


@cached_jit
def _members(offsets: np.ndarray, targets: np.ndarray, order: np.ndarray) -> np.ndarray:
    members = np.ones(len(order), np.uint32)
    for vertex in order:
        if members[vertex]:
            for neighbour in targets[offsets[vertex] : offsets[vertex + 1]]:
                members[neighbour] = 0
    return members
