"""Right answers from SciPy and NetworkX. A new algorithm adds its own to ORACLES."""

import math
from functools import cache

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, csr_array

from eegraph_tune.algorithms.base import infinity

REAL_TOLERANCE = 1e-4


def _arcs(graph):
    tails = np.repeat(np.arange(graph.vertices), graph.degrees().astype(np.int64))
    weights = np.ones(graph.edges, np.uint8) if graph.weights is None else graph.weights
    return tails, graph.targets.astype(np.int64), weights


def _matrix(graph, tails, heads, entries=None):
    entries = np.ones(len(tails)) if entries is None else entries.astype(np.float64)
    ends = tails.astype(np.int32), heads.astype(np.int32)
    return csr_array((entries, ends), shape=(graph.vertices,) * 2)


def _hops(graph, source):
    matrix = _matrix(graph, *_arcs(graph)[:2])
    return csgraph.dijkstra(matrix, indices=source, unweighted=True).tolist()


def _distances(graph, source):
    tails, heads, weights = _arcs(graph)
    lightest = np.unique(tails * graph.vertices + heads, return_index=True)[1]
    tails, heads, weights = tails[lightest], heads[lightest], weights[lightest]
    if weights.dtype != np.int64:
        return csgraph.dijkstra(_matrix(graph, tails, heads, weights), indices=source).tolist()
    network = nx.empty_graph(graph.vertices, nx.DiGraph)  # Python's integers stay exact past 2^53
    arcs = zip(tails.tolist(), heads.tolist(), weights.tolist(), strict=True)
    network.add_weighted_edges_from(arcs)
    reached = nx.single_source_dijkstra_path_length(network, source)
    return [reached.get(vertex, math.inf) for vertex in network]


def _widths(graph, source):
    """A vertex's width is the largest w at which arcs of w or more still reach it."""
    tails, heads, weights = _arcs(graph)
    widths = np.zeros(graph.vertices, object)
    for width in np.unique(weights).tolist():
        wide = weights >= width
        matrix = _matrix(graph, tails[wide], heads[wide])
        widths[csgraph.breadth_first_order(matrix, source, return_predecessors=False)] = width
    widths[source] = math.inf
    return widths.tolist()


def _components(graph, _):
    matrix = _matrix(graph, *_arcs(graph)[:2])
    return first_members(csgraph.connected_components(matrix, connection="weak")[1])


def first_members(labels):
    """The same partition, with each part labelled by its first member."""
    _, first, part = np.unique(labels, return_index=True, return_inverse=True)
    return first[part].tolist()


def _ranks(graph, _):
    """230 steps leave an error under 2 * 0.85^230, about 1e-16."""
    tails, heads, _ = _arcs(graph)
    degrees = graph.degrees()
    spread, sinks = _matrix(graph, heads, tails, 1 / degrees[tails]), degrees == 0
    rank = np.full(graph.vertices, 1 / graph.vertices)
    for _ in range(230):
        rank = 0.85 * (spread @ rank) + (0.15 + 0.85 * rank[sinks].sum()) / graph.vertices
    return rank.tolist()


ORACLES = {"bfs": _hops, "cc": _components, "pr": _ranks, "sssp": _distances, "sswp": _widths}


def typed(numbers, value_type):
    """Python numbers as a result of this type. Raises if the type cannot hold one."""
    exact = float if value_type.kind == "f" else int
    top = infinity(value_type).item()
    assert top not in numbers or value_type.kind == "f", "a finite value reads as inf"
    return np.array([top if n == math.inf else exact(n) for n in numbers], value_type)


@cache
def expected(algorithm, graph, source):
    values = typed(ORACLES[algorithm.name](graph, source), algorithm.value_type(graph))
    values.flags.writeable = False
    return values


def assert_matches(values, wanted):
    """Integers exactly, and reals each to the relative tolerance."""
    assert values.dtype == wanted.dtype, f"the values are {values.dtype}, not {wanted.dtype}"
    assert values.shape == wanted.shape, f"the shape is {values.shape}, not {wanted.shape}"
    real = wanted.dtype.kind == "f"
    right = np.isclose(values, wanted, REAL_TOLERANCE, 0) if real else values == wanted
    first = right.argmin()
    assert right.all(), (
        f"{(~right).sum()} are wrong; vertex {first} has {values[first]}, not {wanted[first]}"
    )


def assert_solves(problem, source, values):
    wanted = expected(problem.algorithm, problem.graph, source)
    if "power" not in problem.algorithm.methods:
        assert_matches(values, wanted)
        return
    assert (values.dtype, values.shape) == (wanted.dtype, wanted.shape), "wrong type or shape"
    distance = np.abs(values - wanted).sum()
    assert distance <= problem.tolerance, f"L1 error {distance:.3g} > {problem.tolerance:g}"
