"""A small graph on which a wrong kernel shows itself, which it may not on a shattered sample."""

from dataclasses import replace

import numpy as np

from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds

VERTICES = 3001
"""Not a multiple of any warp or block size."""

SOURCE = 0
"""The vertex to start from. It reaches most of the graph, some of it 200 or more hops away."""

_HUB = 1
_SPOKES = 1500
_LADDER = 500
_TANGLE = 600
_RING = 150
_TREE = 200


def like(graph: Graph, seed: int = 0) -> Graph:
    """A deep graph with `graph`'s direction and with weights of its type and range.

    It has a hub, a long ladder, a random tangle, sinks, several components, isolated vertices,
    loops and, if weighted, parallel arcs. Its vertices are shuffled, so that no sweep in the order
    of the ids finishes a path in one round.
    """
    rng = np.random.default_rng(seed % 2**64)
    sources, targets = np.concatenate(_edges(rng), axis=1)
    shuffle = np.concatenate([[SOURCE], 1 + rng.permutation(VERTICES - 1)])
    weights = None if graph.weights is None else _weights(graph, graph.weights, len(sources), rng)
    ids = VertexIds(VERTICES)
    check = from_edges(shuffle[sources], shuffle[targets], weights, ids, graph.directed).graph
    if weights is None or check.weights is None:
        return check
    return replace(check, weights=check.weights.astype(weights.dtype))


def _edges(rng: np.random.Generator) -> list[np.ndarray]:
    """The parts of the graph, each as a row of sources above a row of targets."""
    ends = np.cumsum([_SPOKES, _LADDER, _TANGLE, _RING, _TREE])
    spokes, ladder, tangle, ring, tree, _isolated = np.split(np.arange(2, VERTICES), ends)
    parts = [
        ([SOURCE, spokes[0], ladder[-1]], [_HUB, ladder[0], tangle[0]]),
        (np.full(_SPOKES, _HUB), spokes),
        (spokes[:1100], np.full(1100, _HUB)),  # a hub for pulling too; some other spokes are sinks
        rng.choice(spokes, (2, _SPOKES)),
        (ladder[:-1], ladder[1:]),
        (ladder[:-2], ladder[2:]),  # the way of fewest hops is not the lightest
        (ladder[:-1:5], ladder[1::5]),  # parallel arcs
        (np.full(40, tangle[0]), tangle[1:41]),
        (tangle[rng.integers(_TANGLE, size=3000) ** 2 // _TANGLE], rng.choice(tangle, 3000)),
        (ring, np.roll(ring, 1)),
        (tree[1:], tree[np.arange(_TREE - 1) // 3]),  # towards the root: only weakly connected
        ([SOURCE, _HUB, *ladder[::50], VERTICES - 1],) * 2,
    ]
    return [np.array(part) for part in parts]


def _weights(graph: Graph, given: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Weights drawn from the graph's own, with its extremes among them."""
    if not graph.edges:
        return np.ones(count, given.dtype)
    weights = given[rng.integers(graph.edges, size=count)]
    low, high = rng.choice(count, (2, count // 100), replace=False)
    weights[low], weights[high] = graph.weight_range.low, graph.weight_range.high
    return weights
