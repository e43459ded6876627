"""Negative weights for shortest paths: making their sums exact, and finding a negative cycle.

Rounding can turn a cycle of weight 0 into a negative one, and Floyd-Warshall then multiplies that
error at every step. With exact sums there is no error to multiply.
"""

import math
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np

from eegraph_tune.graph.arcs import arcs_in
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.simple import simple

_exact: WeakKeyDictionary[Graph, Graph | None] = WeakKeyDictionary()
_cycles: WeakKeyDictionary[Graph, bool] = WeakKeyDictionary()


def longest_path(graph: Graph) -> int | float:
    """A bound on a path's weight, without its sign."""
    return max(graph.weight_range.high, -graph.weight_range.low) * graph.vertices


def with_exact_sums(graph: Graph) -> Graph:
    """If a real weight is negative, round them all up to a step in which any two paths add exactly.

    The step is more than all that reading a cycle's decimals can have lost. So a cycle that weighs
    0 as it was written does not come out negative.
    """
    weights = graph.weights
    if weights is None or weights.dtype.kind != "f" or graph.weight_range.low >= 0:
        return graph
    if graph not in _exact:
        step = math.ldexp(1, max(math.frexp(longest_path(graph))[1] - 52, -1022))
        rounded = np.ceil(weights.astype(np.float64) / step) * step + 0.0  # no negative zero
        made = replace(graph, weights=rounded, path=None)
        _exact[graph], _exact[made] = None if np.array_equal(rounded, weights) else made, None
    return _exact[graph] or graph


def has_negative_cycle(graph: Graph) -> bool:
    """Of a graph with a negative weight. A loop is a cycle, and so is an undirected edge."""
    if graph not in _cycles:
        arcs = arcs_in(graph, slice(0, graph.edges))
        loops = arcs.pick(arcs.sources == arcs.targets).weights
        plain = not graph.directed or (loops is not None and bool(np.any(loops < 0)))
        _cycles[graph] = plain or _never_settles(with_exact_sums(simple(graph)))
    return _cycles[graph]


def _never_settles(graph: Graph) -> bool:
    """Bellman-Ford from every vertex at once, a round to a call so that Ctrl-C is heard."""
    lowest, floor = np.zeros(graph.vertices), -longest_path(graph)
    for _ in range(graph.vertices):
        if not _relax(graph.offsets, graph.targets, graph.weights, lowest):
            return False
        if lowest.min() < floor:
            break
    return True


@numba.njit(cache=True, nogil=True)
def _relax(offsets: np.ndarray, targets: np.ndarray, weights: Any, lowest: np.ndarray) -> bool:
    changed = False
    for vertex in range(len(lowest)):
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            offer = lowest[vertex] + weights[arc]
            if offer < lowest[targets[arc]]:
                lowest[targets[arc]], changed = offer, True
    return changed
