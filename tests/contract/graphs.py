"""The graphs that engines are tried on, built with NumPy alone."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import DECLARED, merged
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds

HUB_DEGREE = 270
"""More than two tiles, and than two pieces of a hub."""


def graph_of(vertices, tails, heads, weights=None, directed=True):
    """A CSR graph whose weights keep their type, and whose parallel arcs all count."""
    tails, heads = np.asarray(tails, np.int64), np.asarray(heads, np.int64)
    if not directed:
        tails, heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        weights = None if weights is None else np.tile(weights, 2)
    columns = [tails, heads] if weights is None else [tails, heads, weights]
    order = np.lexsort(columns[::-1])
    first = np.ones(len(order), bool)
    first[1:] = np.any([column[order[1:]] != column[order[:-1]] for column in columns], axis=0)
    kept = order[first]
    offsets = np.searchsorted(tails[kept], np.arange(vertices + 1)).astype(np.uint32)
    weights = None if weights is None else weights[kept]
    rows, parallel = (
        (offsets, heads[kept].astype(np.uint32), weights),
        tails[kept] << 32 | heads[kept],
    )
    return Graph(*rows, directed, VertexIds(vertices), multigraph=not np.diff(parallel).all())


def _bytes(rng, count):
    return rng.integers(1, 256, count).astype(np.uint8)


def _few_values(rng, count):
    return (rng.integers(1, 33, count) * 7).astype(np.uint8)


def skewed(vertices=150, edges=700, directed=True, weigh=_bytes, seed=1):
    """Random edges whose ends favour a few vertices, which are scattered among the ids."""
    rng = np.random.default_rng(seed)
    ends = rng.permutation(vertices)[(rng.random((2, edges)) ** 2.5 * vertices).astype(int)]
    return graph_of(vertices, *ends, weigh(rng, edges) if weigh else None, directed)


def star(directed=True, inwards=False, degree=HUB_DEGREE):
    hub = 7
    leaves = np.delete(np.arange(degree + 1), hub)
    ends = [np.full(degree, hub), leaves][:: -1 if inwards else 1]
    weights = _few_values(np.random.default_rng(2), degree)
    return graph_of(degree + 1, *ends, weights, directed)


def chain(vertices=36, directed=True, descending=False, weigh=_bytes):
    path = np.arange(vertices)[:: -1 if descending else 1]
    weights = weigh(np.random.default_rng(3), vertices - 1)
    return graph_of(vertices, path[:-1], path[1:], weights, directed)


def grid(rows, columns):
    cells = np.arange(rows * columns).reshape(rows, columns)
    tails = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
    heads = np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])
    weights = _few_values(np.random.default_rng(4), len(tails))
    return graph_of(cells.size, tails, heads, weights, directed=False)


def _ever_smaller_labels(length=11):
    """Ever smaller ids reach the middle against the arcs, and each must then travel down a tail."""
    head, tail = np.arange(length)[::-1], np.arange(length, 2 * length)
    starts = np.concatenate([head[:-1], head[:1], tail[:-1]])
    return graph_of(2 * length, starts, np.concatenate([head[1:], tail]))


def _disconnected(directed):
    """Five interleaved clusters, and isolated vertices at both ends of the ids."""
    rng = np.random.default_rng(5)
    ends = 3 + rng.integers(0, 14, (2, 110)) * 5 + rng.integers(0, 5, 110)
    return graph_of(77, *ends, _bytes(rng, 110), directed)


def _loops_and_parallels():
    rng = np.random.default_rng(6)
    tails, heads = np.tile(rng.integers(0, 20, (2, 40)), 3)
    loops = np.arange(0, 24, 2)
    ends = np.concatenate([tails, loops]), np.concatenate([heads, loops])
    return graph_of(24, *ends, _bytes(rng, len(ends[0])))


def _wide_offsets():
    graph = skewed(70, 260, seed=7)
    return replace(graph, offsets=graph.offsets.astype(np.uint64))


def _read_only():
    graph = skewed(70, 200, directed=False, seed=8)
    for array in (graph.offsets, graph.targets, graph.weights):
        array.flags.writeable = False
    return graph


def _integers(low, high, dtype):
    return lambda rng, count: rng.integers(low, high, count, endpoint=True).astype(dtype)


def _reals(dtype):
    return lambda rng, count: (10 ** rng.uniform(-3, 3, count)).astype(dtype)


_weighted = partial(skewed, 50, 180)


def _tilted(weigh, heights):
    """Each arc also weighs the height that it climbs, so many are negative but no cycle is."""
    graph = _weighted(weigh=weigh)
    height = heights(np.random.default_rng(9), graph.vertices)
    tails = np.repeat(np.arange(graph.vertices), graph.degrees())
    return replace(graph, weights=graph.weights + (height[graph.targets] - height[tails]))


def _eighths(low, high, dtype):
    return lambda rng, count: (rng.integers(8 * low, 8 * high, count) / 8).astype(dtype)


def countless_paths(start, width=8, layers=345):
    """Over 1e308 shortest paths lead from `start` through full layers, and one runs beside them."""
    vertices = np.roll(np.arange(layers * (width + 1) + 2), -start)
    body = vertices[1:-1].reshape(layers, width + 1)
    wide, thin = body[:, :-1], body[:, -1]
    parts = [
        (np.full(width + 1, start), body[0]),
        (wide[:-1].repeat(width), np.tile(wide[1:], width).ravel()),
        (thin[:-1], thin[1:]),
        (body[-1], np.full(width + 1, vertices[-1])),
    ]
    return graph_of(len(vertices), *np.concatenate(parts, axis=1))


SHAPES = {
    "skewed-directed": skewed,
    "skewed-undirected": partial(skewed, edges=400, directed=False),
    "star-outwards": star,
    "star-inwards": partial(star, inwards=True),
    "star-undirected": partial(star, directed=False),
    "chain": chain,
    "chain-against-ids": partial(chain, descending=True),
    "ever-smaller-labels": _ever_smaller_labels,
    "disconnected-directed": partial(_disconnected, True),
    "disconnected-undirected": partial(_disconnected, False),
    "edgeless": partial(graph_of, 37, [], []),
    "one-vertex": partial(graph_of, 1, [], [], directed=False),
    "loops-and-parallels": _loops_and_parallels,
    "wide-offsets": _wide_offsets,
    "read-only": _read_only,
}

WEIGHTINGS = {
    "unweighted": partial(_weighted, weigh=None),
    "some-zero": partial(_weighted, directed=False, weigh=_integers(0, 2, np.uint8)),
    "all-zero": partial(_weighted, weigh=_integers(0, 0, np.uint8)),
    "uint32": partial(_weighted, weigh=_integers(1, 10**6, np.uint32)),
    "uint32-at-the-top": partial(_weighted, weigh=_integers(2**32 - 4, 2**32 - 1, np.uint32)),
    "int64": partial(_weighted, weigh=_integers(0, 2**40, np.int64)),
    "int64-past-float64": partial(_weighted, weigh=_integers(2**55, 2**55 + 9, np.int64)),
    "float32": partial(_weighted, weigh=_reals(np.float32)),
    "float64": partial(_weighted, directed=False, weigh=_reals(np.float64)),
}

NEGATIVE_ARCS = {
    "tilted-int64": partial(_tilted, _integers(0, 50, np.int64), _integers(0, 200, np.int64)),
    "tilted-float32": partial(_tilted, _eighths(0, 9, np.float32), _eighths(0, 40, np.float32)),
    "tilted-float64": partial(_tilted, _reals(np.float64), _reals(np.float64)),
}

NEGATIVE_CYCLES = {
    "signed-ties": partial(_weighted, directed=False, weigh=_integers(-2, 2, np.int64)),
    "signed-past-float64": partial(_weighted, weigh=_integers(-(2**60) - 9, -(2**60), np.int64)),
    "signed-zeros": partial(_weighted, weigh=lambda rng, n: rng.choice([-1.5, -0.0, 0.0, 2.5], n)),
}

MEDIUM = {
    "big-star-inwards": partial(star, inwards=True, degree=4500),
    "big-star-undirected": partial(star, directed=False, degree=4500),
    "medium-skewed-directed": partial(skewed, 20_000, 160_000, weigh=_few_values),
    "medium-skewed-undirected": partial(skewed, 20_000, 100_000, False, _few_values),
    "medium-grid": partial(grid, 90, 110),
}

_FOR_ALL_PAIRS = {
    "big-star-inwards": partial(star, inwards=True, degree=520),
    "big-star-undirected": partial(star, directed=False, degree=520),
    "medium-skewed-directed": partial(skewed, 700, 5000, weigh=_few_values),
    "medium-skewed-undirected": partial(skewed, 640, 3000, False, _few_values),
    "medium-grid": partial(grid, 23, 27),
}
_FOR_WEDGES = {
    "big-star-inwards": partial(star, inwards=True, degree=1100),
    "medium-skewed-directed": partial(skewed, 3000, 20_000),
    "medium-skewed-undirected": partial(skewed, 9000, 30_000, False),
}
_SMALLER = {"apsp": _FOR_ALL_PAIRS, "friends": _FOR_WEDGES}

_EXACT_BC_VERTICES = 24
_FEW_PIVOTS = 3


@cache
def graph_named(name):
    return (SHAPES | WEIGHTINGS | NEGATIVE_ARCS | NEGATIVE_CYCLES | MEDIUM)[name]()


@cache
def graph_for(algorithm, name):
    """The named graph, or a smaller one like it if the algorithm's work is far from linear."""
    smaller = _SMALLER.get(algorithm.name, {})
    return smaller[name]() if name in smaller else graph_named(name)


def quick_problem(graph, algorithm, **options):
    """A problem with the defaults, but for a few pivots where exact BC would take long."""
    if algorithm.name == "bc" and graph.vertices > _EXACT_BC_VERTICES:
        options.setdefault("parameters", (("pivots", _FEW_PIVOTS),))
    return problem_of(graph, algorithm, **options)


def sources_of(graph, algorithm):
    """Two queries' sources: the largest hub, then another vertex, with out-arcs if one has any."""
    if not algorithm.takes_source:
        return None, None
    hub = graph.max_degree_vertex
    others = [int(vertex) for vertex in np.flatnonzero(graph.degrees()) if vertex != hub]
    return hub, others[-1] if others else graph.vertices - 1


def problem_of(graph, algorithm, **options):
    """Declared parameters may be given as keywords."""
    values = {name: options.pop(name) for name in DECLARED if name in options}
    options["parameters"] = merged(options.get("parameters", ()), tuple(values.items()))
    return Problem(graph, algorithm, **options)
