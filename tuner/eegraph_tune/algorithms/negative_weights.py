"""Finds a cycle of negative weight, and keeps rounding from making one of a cycle that weighs 0.

Floyd-Warshall goes round such a cycle ever more often, so its error would grow without bound.
Every margin here is a share of the weight that it is added to, so a large weight spoils no other.
"""

import math
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.graph.arcs import arcs_in
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.simple import made_once, simple
from eegraph_tune.support.jit import cached_jit

_SAFE_MARGINS = 4
"""A cycle may be one margin under 0, and Floyd-Warshall's tiles can lose one and a half more."""

_potentials: WeakKeyDictionary[Graph, np.ndarray | None] = WeakKeyDictionary()


def longest_path(graph: Graph) -> int | float:
    """A bound on a path's weight, without its sign."""
    return max(graph.weight_range.high, -graph.weight_range.low) * graph.vertices


def has_exact_sums(graph: Graph) -> bool:
    """Whether no sum of two paths is rounded, as with integers or eighths."""
    if graph.weights is None or graph.weights.dtype.kind != "f":
        return True
    step = math.ldexp(1, max(math.frexp(longest_path(graph))[1] - 52, -1022))
    return not np.fmod(graph.weights, step, dtype=np.float64).any()


def has_negative_cycle(graph: Graph) -> bool:
    """For a graph with a negative weight. A loop is a cycle, and so is an undirected edge."""
    arcs = arcs_in(graph, slice(0, graph.edges))
    loops = arcs.pick(arcs.sources == arcs.targets).weights
    plain = not graph.directed or (loops is not None and bool(np.any(loops < 0)))
    return plain or potentials(simple(graph)) is None


@made_once
def with_safe_cycles(graph: Graph) -> Graph:
    """The graph with slightly larger weights on any cycle that weighs 0, but for rounding.

    Such a cycle lies within a strong component of the arcs of no reduced weight.
    """
    if graph.weight_range.low >= 0 or has_exact_sums(graph):
        return graph
    if (heights := potentials(graph)) is None:
        return graph
    from scipy.sparse import csgraph, csr_array

    tails, heads, _ = arcs_in(graph, slice(0, graph.edges))
    tight = reduced_weights(graph, heights) <= _SAFE_MARGINS * _margin(graph) * longest_path(graph)
    ends = tails[tight].astype(np.int32), heads[tight].astype(np.int32)
    matrix = csr_array((np.ones(len(ends[0])), ends), shape=(graph.vertices,) * 2)
    _, parts = csgraph.connected_components(matrix, connection="strong")
    if not (on_cycle := tight & (parts[tails] == parts[heads])).any():
        return graph
    weights = np.where(on_cycle, _raised(graph, _SAFE_MARGINS), np.asarray(graph.weights))
    padded = replace(graph, weights=weights, path=None)
    _potentials[padded] = heights
    return padded


def potentials(graph: Graph) -> np.ndarray | None:
    """The lightest path into each vertex, or None if a cycle is negative by more than its margin.

    This is Bellman-Ford from every vertex at once, a round to a call so that Ctrl-C is heard.
    """
    if graph not in _potentials:
        weights = _raised(graph, 0 if has_exact_sums(graph) else 1)
        lowest, found = np.zeros((graph.vertices, 2)), None
        for _ in range(graph.vertices + 1):
            if not _relax(graph.offsets, graph.targets, weights, lowest):
                found = lowest[:, 0]
            if found is not None or lowest[:, 0].min() < -longest_path(graph):
                break
        _potentials[graph] = found
    return _potentials[graph]


def reduced_weights(graph: Graph, heights: np.ndarray) -> np.ndarray:
    """Each weight plus its arc's fall in potential. A cycle's weight stays the same."""
    tails = np.repeat(heights, graph.degrees().astype(np.int64))
    return np.asarray(graph.weights, np.float64) + (tails - heights[graph.targets])


def _margin(graph: Graph) -> float:
    """A share of each weight: more than reading a cycle's decimals or adding them up can lose."""
    return graph.vertices * 2.0**-52


def _raised(graph: Graph, margins: int) -> np.ndarray:
    weights = np.asarray(graph.weights, np.float64)
    return weights + margins * _margin(graph) * abs(weights)


@cached_jit
def _two_sum(one: float, other: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost."""
    total = one + other
    part = total - one
    return total, (one - (total - part)) + (other - part)


@cached_jit
def _relax(
    offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, lowest: np.ndarray
) -> bool:
    """Each value is the sum of two floats, so that a large weight hides no small cycle after it.

    Offers are rounded down, so values that settle prove that no cycle is negative.
    """
    changed = False
    for vertex in range(len(lowest)):
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            target = targets[arc]
            if weights[arc] >= -2 * lowest[vertex, 0]:  # the offer is not under 0
                continue
            high, lost = _two_sum(lowest[vertex, 0], weights[arc])
            low, lost = _two_sum(lowest[vertex, 1], lost)
            offer = _two_sum(high, np.nextafter(low, -np.inf) if lost < 0 else low)
            if offer < (lowest[target, 0], lowest[target, 1]):
                lowest[target, 0], lowest[target, 1] = offer
                changed = True
    return changed
