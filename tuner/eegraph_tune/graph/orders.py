"""Vertex orders that put neighbours close together, as `convert --order` stores them.

A stored order is a second copy of the arcs beside the graph. A graph made from it has none.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.graph import parallel, scratch
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds

LABEL_ROUNDS = 8
"""Of label propagation, which finds the communities."""


class Renumbered(NamedTuple):
    name: str
    rank: np.ndarray
    """The new number of each vertex."""
    graph: Graph


_stored: WeakKeyDictionary[Graph, Renumbered] = WeakKeyDictionary()


def stored(graph: Graph) -> Renumbered | None:
    return _stored.get(graph)


def store(graph: Graph, renumbered: Renumbered) -> None:
    _stored[graph] = renumbered


def renumbered(graph: Graph, name: str) -> Renumbered:
    """By falling degree, within each community or level if the order has those."""
    from eegraph_tune.graph import order_keys

    degrees = graph.degrees().astype(np.int64)
    keys = {"community": [order_keys.communities], "level": [order_keys.levels]}.get(name, [])
    order = np.lexsort([-degrees, *(key(graph) for key in keys)])
    rank = np.empty(graph.vertices, np.uint32)
    rank[order] = np.arange(graph.vertices)
    ends = np.concatenate([[0], degrees[order].cumsum()])
    targets = scratch.empty(graph.edges, np.uint32)
    weights = None if graph.weights is None else scratch.empty(graph.edges, graph.weights.dtype)

    def copy(rows: slice) -> None:
        old, arcs = order[rows], slice(ends[rows.start], ends[rows.stop])
        shifts = graph.offsets[old].astype(np.int64) - ends[rows]
        places = np.arange(arcs.start, arcs.stop) + shifts.repeat(degrees[old])
        pairs = np.arange(len(old)).repeat(degrees[old]) << 32 | rank[graph.targets[places]]
        sorting = pairs.argsort(kind="stable")
        targets[arcs] = pairs[sorting]
        if weights is not None and graph.weights is not None:
            weights[arcs] = graph.weights[places[sorting]]

    cuts = np.unique(ends.searchsorted(np.arange(0, graph.edges, parallel.BLOCK))).tolist()
    parallel.each(copy, list(map(slice, cuts, [*cuts[1:], graph.vertices])), "Renumbering")
    offsets, ids = ends.astype(graph.offsets.dtype), VertexIds(graph.vertices)
    return Renumbered(name, rank, Graph(offsets, targets, weights, graph.directed, ids))
