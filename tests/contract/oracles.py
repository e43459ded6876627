"""Right answers from SciPy and NetworkX. A new algorithm adds its own to ORACLES.

An oracle reads the graph as it was given, so the algorithm's view of it is tested too. It takes
that graph, the source and the problem.
"""

import math
import random
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.sparse import csgraph

from contract.networks import arcs_of, lightest_arcs, matrix_of, network_of
from eegraph_tune.algorithms.base import infinity
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.spmv import vector_of

REAL_TOLERANCE = 1e-4
ROUNDING = 1e-8
"""For the algorithms that work in float64 throughout."""

_known = {}


def _hops(graph, source, _):
    matrix = matrix_of(graph, *arcs_of(graph)[:2])
    return csgraph.dijkstra(matrix, indices=source, unweighted=True).tolist()


def _distances(graph, source, _):
    """From the source or, with none, from every vertex."""
    tails, heads, weights = lightest_arcs(graph)
    if weights.dtype != np.int64 or graph.weight_range.low < 0:
        solve = csgraph.bellman_ford if graph.weight_range.low < 0 else csgraph.dijkstra
        return solve(matrix_of(graph, tails, heads, weights), indices=source)
    network = network_of(graph)

    def row(start):
        reached = nx.single_source_dijkstra_path_length(network, start)
        return [reached.get(vertex, math.inf) for vertex in network]

    return list(map(row, network)) if source is None else row(source)


def _widths(graph, source, _):
    """A vertex's width is the largest w at which arcs of w or more still reach it."""
    tails, heads, weights = arcs_of(graph)
    widths = np.zeros(graph.vertices, object)
    for width in np.unique(weights).tolist():
        wide = weights >= width
        matrix = matrix_of(graph, tails[wide], heads[wide])
        widths[csgraph.breadth_first_order(matrix, source, return_predecessors=False)] = width
    widths[source] = math.inf
    return widths.tolist()


def _components(graph, *_):
    matrix = matrix_of(graph, *arcs_of(graph)[:2])
    return first_members(csgraph.connected_components(matrix, connection="weak")[1])


def first_members(labels):
    """The same partition, with each part labelled by its first member."""
    _, first, part = np.unique(labels, return_index=True, return_inverse=True)
    return first[part].tolist()


def _ranks(graph, *_):
    """230 steps leave an error under 2 * 0.85^230, about 1e-16."""
    tails, heads, _ = arcs_of(graph)
    degrees = graph.degrees()
    spread, sinks = matrix_of(graph, heads, tails, 1 / degrees[tails]), degrees == 0
    rank = np.full(graph.vertices, 1 / graph.vertices)
    for _ in range(230):
        rank = 0.85 * (spread @ rank) + (0.15 + 0.85 * rank[sinks].sum()) / graph.vertices
    return rank.tolist()


def _betweenness(graph, _, problem):
    network, pivots = network_of(graph, not graph.directed), pivots_of(problem).tolist()
    asked = min(problem.parameter("pivots") or graph.vertices, graph.vertices)
    assert len(set(pivots)) == len(pivots) == asked
    weight, scale = "weight" if problem.parameter("weighted") else None, graph.vertices / asked
    if problem.parameter("edges"):  # as if directed, which keeps an edge's two arcs apart
        draw = random.Random()
        draw.sample = lambda *_: pivots
        found = nx.edge_betweenness_centrality(network.to_directed(), asked, False, weight, draw)
        rescale = scale if nx.__version__.startswith("3.5") else 1  # it leaves a sample unscaled
        ends, ways = (tuple, 1) if graph.directed else (sorted, 2)
        rows = [(*ends(arc), found[arc] * rescale / ways) for arc in sorted(found)]
        return np.reshape(rows, (-1, 3))
    if asked == graph.vertices:
        return list(nx.betweenness_centrality(network, normalized=False, weight=weight).values())
    totals = sum(dependencies(network, pivot, weight) for pivot in pivots)
    return totals * scale / (1 if graph.directed else 2)


def dependencies(network, source, weight=None):
    """One source's share of the betweenness. NetworkX's own counts of paths overflow."""
    if weight:
        before, away = nx.dijkstra_predecessor_and_distance(network, source, weight=weight)
    else:
        before, away = nx.predecessor(network, source, return_seen=True)
    order, paths, owed = sorted(away, key=away.get)[1:], {source: 1}, [0.0] * len(network)
    for far in order:
        paths[far] = sum(paths[near] for near in before[far])
    for far in reversed(order):
        for near in before[far]:
            owed[near] += paths[near] / paths[far] * (1 + owed[far])
    owed[source] = 0.0
    return np.array(owed)


def _murmur(word):
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        word = (word ^ word >> shift) * factor % 2**32
    return word


def _greedy_colours(graph, sign):
    network = network_of(graph, undirected=True)
    order = sorted(network, key=lambda vertex: (sign * network.degree[vertex], _murmur(vertex)))
    colours = nx.greedy_color(network, lambda *_: order)
    return [colours[vertex] for vertex in network]


def _colours(graph, *_):
    return _greedy_colours(graph, -1)


def _members(graph, *_):
    """The greedy independent set is the first colour of a greedy colouring in the same order."""
    return [colour == 0 for colour in _greedy_colours(graph, 1)]


def _forest(graph, *_):
    """Each edge weighs its place in the order of edges, so SciPy meets no tie and no zero."""
    edges = smaller, larger, weights = lightest_arcs(graph, undirected=True)
    order = np.lexsort((larger, smaller, weights))
    places = matrix_of(graph, smaller[order], larger[order], np.arange(len(order)) + 1)
    taken = np.sort(order[csgraph.minimum_spanning_tree(places).data.astype(np.int64) - 1])
    rows = list(zip(*(column[taken].tolist() for column in edges), strict=True))
    return [(0, 0, 0)] * (graph.vertices - len(rows)) + rows


def _product(graph, _, problem):
    return matrix_of(graph, *arcs_of(graph)) @ vector_of(problem)


def _friends(graph, _, problem):
    vertices, top = graph.vertices, problem.parameter("top")
    joined = matrix_of(graph, *lightest_arcs(graph, undirected=True)[:2]).astype(np.int32)
    joined = joined + joined.T
    common, rows = joined @ joined, np.zeros((vertices, top, 2), np.int64)
    neighbours, barred = np.split(joined.indices, joined.indptr[1:-1]), np.full(vertices, -1)
    for vertex, (first, last) in enumerate(pairwise(common.indptr)):
        barred[neighbours[vertex]] = barred[vertex] = vertex
        others, counts = common.indices[first:last], common.data[first:last]
        keys = (others - counts.astype(np.int64) * vertices)[barred[others] != vertex]
        best = np.sort(np.partition(keys, top)[:top] if len(keys) > top else keys)
        rows[vertex, : len(best), 0] = best % vertices
        rows[vertex, : len(best), 1] = -(best // vertices)
    return rows


def _triangles(graph, *_):
    return list(nx.triangles(network_of(graph, undirected=True)).values())


ORACLES = {
    "bfs": _hops,
    "cc": _components,
    "pr": _ranks,
    "sssp": _distances,
    "sswp": _widths,
    "bc": _betweenness,
    "coloring": _colours,
    "mis": _members,
    "msf": _forest,
    "spmv": _product,
    "apsp": _distances,
    "friends": _friends,
    "triangles": _triangles,
}


def typed(numbers, value_type):
    """An array, or lists of Python's numbers, as a result of this type, which must hold them."""
    numbers = numbers if isinstance(numbers, np.ndarray) else np.array(numbers, object)
    if value_type.kind == "f":
        return numbers.astype(value_type)
    unreached, top = numbers == math.inf, infinity(value_type)
    finite = np.where(unreached, 0, numbers)
    assert np.iinfo(value_type).min <= finite.min(), "a value is too small for the type"
    assert finite.max() < top.item(), "a finite value reads as inf"
    return np.where(unreached, top, finite.astype(value_type))


def expected(problem, source, given=None):
    """`given` is the graph that the problem was made from."""
    algorithm, graph = problem.algorithm, given or problem.graph
    vector = None if problem.vector is None else problem.vector.tobytes()
    key = algorithm, graph, source, problem.parameters, vector
    if key not in _known:
        numbers = ORACLES[algorithm.name](graph, source, problem)
        _known[key] = typed(numbers, algorithm.value_type(problem.graph))
        _known[key].flags.writeable = False
    return _known[key]


def _assert_alike(values, wanted):
    assert values.dtype == wanted.dtype, f"the values are {values.dtype}, not {wanted.dtype}"
    assert values.shape == wanted.shape, f"the shape is {values.shape}, not {wanted.shape}"


def assert_matches(values, wanted, relative=REAL_TOLERANCE, absolute=0.0):
    """Integers exactly, and reals each to the tolerances."""
    _assert_alike(values, wanted)
    real = wanted.dtype.kind == "f"
    right = np.isclose(values, wanted, relative, absolute) if real else values == wanted
    if not right.all():
        first = tuple(np.argwhere(~right)[0].tolist())
        raise AssertionError(
            f"{(~right).sum()} are wrong; {list(first)} has {values[first]}, not {wanted[first]}"
        )


def assert_solves(problem, source, values, given=None):
    wanted, name = expected(problem, source, given), problem.algorithm.name
    _assert_alike(values, wanted)
    if name == "pr":
        distance = np.abs(values - wanted).sum()
        assert distance <= problem.parameter("tolerance"), (
            f"L1 error {distance:.3g} > {problem.parameter('tolerance'):g}"
        )
    elif name == "msf":  # any row may hold any edge
        assert_matches(values[np.lexsort((values[:, 1], values[:, 0]))], wanted, 0.0)
    elif name == "spmv":  # terms may cancel
        tails, heads, weights = arcs_of(problem.graph)
        sizes = np.bincount(tails, np.abs(weights * vector_of(problem)[heads]), len(wanted))
        assert_matches(values, wanted, 0.0, ROUNDING * sizes)
    elif name in ("bc", "apsp"):
        assert_matches(values, wanted, ROUNDING, ROUNDING)
    else:
        assert_matches(values, wanted)
