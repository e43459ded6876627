"""A maximal independent set, smallest degree first: a vertex is in (1) unless an earlier neighbour
is. Directions and loops are ignored."""

from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.greedy import GreedyAlgorithm
from eegraph_tune.graph.csr import Arrays
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "luby-async-queue-degree-persistent",
    "luby-async-queue-degree-persistent-threads512",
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


@cached_jit
def _wrong_member(
    rows: Arrays, turns: np.ndarray, members: np.ndarray, first: int, last: int
) -> int:
    offsets, targets, _ = rows
    for vertex in range(first, last):
        joins = True
        for other in targets[offsets[vertex] : offsets[vertex + 1]]:
            if members[other] and turns[other] < turns[vertex]:
                joins = False
                break
        if members[vertex] != joins:
            return vertex
    return -1


class IndependentSet(GreedyAlgorithm):
    name = "mis"
    title = "MIS"
    methods = ("luby",)
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    largest_first = False
    wrong_choice = staticmethod(_wrong_member)
