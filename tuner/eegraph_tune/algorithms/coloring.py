"""Greedy colouring, largest degree first: each vertex takes the least colour, from 0, that no
earlier neighbour has. Directions and loops are ignored."""

from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.greedy import GreedyAlgorithm
from eegraph_tune.graph.csr import Arrays
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "luby-async-queue-degree-persistent",
    "luby-async-queue-degree-persistent-threads512",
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


@cached_jit
def _wrong_colour(
    rows: Arrays, turns: np.ndarray, colours: np.ndarray, first: int, last: int
) -> int:
    offsets, targets, _ = rows
    barred_to = np.full(int(np.sqrt(len(targets))) + 2, -1)  # an edge joins every two colours
    for vertex in range(first, last):
        own = colours[vertex]
        if own >= len(barred_to):
            return vertex
        for other in targets[offsets[vertex] : offsets[vertex + 1]]:
            if (colours[other] <= own) & (turns[other] < turns[vertex]):
                barred_to[colours[other]] = vertex
        for colour in range(own + 1):
            if (barred_to[colour] == vertex) != (colour < own):
                return vertex
    return -1


class Coloring(GreedyAlgorithm):
    name = "coloring"
    title = "Colouring"
    methods = ("countdown", "luby")
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    largest_first = True
    wrong_choice = staticmethod(_wrong_colour)
