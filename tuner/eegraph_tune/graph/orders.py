"""Vertex orders that put neighbours close together, as `convert --order` stores them.

A stored order is a second copy of the arcs beside the graph. A graph made from it has none.
`kernels/orders.cu` computes these orders on a GPU.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.graph import parallel, scratch
from eegraph_tune.graph.arcs import frozen_rows, places_in, row_spans
from eegraph_tune.graph.csr import Arrays, Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.traversal import by_level
from eegraph_tune.support import progress
from eegraph_tune.support.jit import cached_jit

LABEL_ROUNDS = 8
"""Of label propagation, which finds the communities."""
_VOTERS = 32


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
    degrees = graph.degrees().astype(np.int64)
    keys = {"community": [_communities], "level": [_levels]}.get(name, [])
    order = np.lexsort([-degrees, *(key(graph) for key in keys)])
    rank = np.empty(graph.vertices, np.uint32)
    rank[order] = np.arange(graph.vertices)
    ends = np.concatenate([[0], degrees[order].cumsum()])
    targets = scratch.empty(graph.edges, np.uint32)
    weights = None if graph.weights is None else scratch.empty(graph.edges, graph.weights.dtype)

    def copy(rows: slice) -> None:
        old, arcs = order[rows], slice(ends[rows.start], ends[rows.stop])
        places = places_in(graph.offsets[old].astype(np.int64), degrees[old])
        pairs = np.arange(len(old)).repeat(degrees[old]) << 32 | rank[graph.targets[places]]
        sorting = pairs.argsort(kind="stable")
        targets[arcs] = pairs[sorting]
        if weights is not None and graph.weights is not None:
            weights[arcs] = graph.weights[places[sorting]]

    parallel.each(copy, row_spans(ends, parallel.BLOCK), "Renumbering")
    offsets, ids = ends.astype(graph.offsets.dtype), VertexIds(graph.vertices)
    return Renumbered(name, rank, Graph(offsets, targets, weights, graph.directed, ids))


def _communities(graph: Graph) -> np.ndarray:
    """By label propagation, in which a vertex hears at most 32 neighbours. Sinks come last."""
    labels = np.where(graph.degrees() > 0, np.arange(graph.vertices), graph.vertices)
    labels, rows = labels.astype(np.uint32), frozen_rows(graph)
    spans = parallel.spans(graph.vertices, 1 << 16)
    with progress.step("Finding communities", LABEL_ROUNDS) as advance:
        for turn in range(LABEL_ROUNDS):
            calls = [(rows, labels, span.start, span.stop, turn) for span in spans]
            parallel.each(lambda call: _spread(*call), calls)
            advance(1)
    return labels


def _levels(graph: Graph) -> np.ndarray:
    """Hops from the vertex of largest degree. Those that it does not reach come last."""
    found, starts, _ = by_level(graph, graph.max_degree_vertex, None)
    hops = np.full(graph.vertices, graph.vertices, np.uint32)
    hops[found] = np.arange(len(starts)).repeat(np.diff(starts, append=len(found)))
    return hops


@cached_jit
def _spread(rows: Arrays, labels: np.ndarray, first: int, last: int, turn: int) -> None:
    (offsets, targets, _), heard = rows, np.empty(_VOTERS, np.uint32)
    np.random.seed(first + turn)
    for vertex in range(first, last):
        begin, degree = np.int64(offsets[vertex]), np.int64(offsets[vertex + 1] - offsets[vertex])
        voters, most = min(degree.item(), _VOTERS), 0
        if not voters:
            continue
        start = np.random.randint(degree)
        for place in range(voters):
            heard[place] = labels[targets[begin + (start + place * degree // voters) % degree]]
        for label in heard[:voters]:
            votes = 0
            for other in heard[:voters]:
                votes += other == label
            if votes > most and label < len(labels):
                labels[vertex], most = label, votes
