"""A forest fire (after Leskovec and Faloutsos) with a fixed fan-out and a cap on its work.

A breadth-first ball in a skewed graph is one hub's neighbours. A fire spreads to only a few
neighbours of each vertex, so it has depth; on a road network the two are the same.
"""

import numpy as np
from numba import int64, njit

from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

_FAN_OUTS = (3, 2**62)
"""Neighbours that a vertex lights. A fire that dies out is lit again, with no limit."""


def burn(
    graph: Graph, first: np.ndarray, count: int, most_arcs: int, rng: np.random.Generator
) -> np.ndarray:
    """The distinct vertices `first`, and others along out-arcs: `count` in all, or fewer if the
    fire has nowhere to go or their rows hold `most_arcs`."""
    rows = parallel.frozen(graph.offsets), parallel.frozen(graph.targets)
    burnt, lit = np.empty(count, np.int64), np.zeros(graph.vertices, np.bool_)
    burnt[: len(first)], lit[first] = first, True
    size, left = len(first), most_arcs - int((rows[0][first + 1] - rows[0][first]).sum())
    for fan_out in _FAN_OUTS:
        size, left = _spread(*rows, rng.random(count), lit, burnt, size, left, fan_out)
    return burnt[:size]


@njit(cache=True, nogil=True)
def _spread(
    offsets: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
    lit: np.ndarray,
    burnt: np.ndarray,
    size: int,
    left: int,
    fan_out: int,
) -> tuple[int, int]:
    """Each burnt vertex in turn lights the next unlit neighbours from a random place in its row."""
    head = 0
    while head < size:
        start = int64(offsets[burnt[head]])
        degree = int64(offsets[burnt[head] + 1]) - start
        turn, until = int64(chances[head] * degree), min(size + fan_out, len(burnt))
        for step in range(degree):
            if size == until or left <= 0:
                break
            target = targets[start + (turn + step) % degree]
            if not lit[target]:
                lit[target], burnt[size] = True, target
                left -= int64(offsets[target + 1]) - int64(offsets[target])
                size += 1
        head += 1
    return size, left
