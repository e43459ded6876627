"""A NetworkX graph as numbered vertices and edges, from which each reading is built."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eegraph_tune.api import tables
from eegraph_tune.api.networkx_edges import Edges
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import numbered

_ABSENT = object()


@dataclass(frozen=True)
class Hub:
    """A search from the vertex of largest degree. It bounds NetworkX's work from below."""

    vertices: int
    arcs: int
    depth: int
    reached_from: bytes
    """Whether each vertex reaches the hub, and so all that the hub does."""
    connected: bool
    """Whether every vertex reaches every other."""


class Numbering:
    """The graphs are those that `load` makes, so the store knows what was tuned on them."""

    def __init__(self, graph: Any) -> None:
        self.edges = Edges(graph)
        self.directed, self.multigraph = graph.is_directed(), graph.is_multigraph()
        self.labels, self.numbers = numbered(self.edges.nodes)
        """`numbers` has each node's vertex, in NetworkX's order of the nodes."""
        self.nodes = np.empty(len(self.numbers), object)
        """The caller's own objects, by vertex."""
        self.nodes[self.numbers] = np.fromiter(self.edges.nodes, object, len(self.numbers))
        self.hub: Hub | None = None

    def vertex(self, node: Hashable) -> int:
        return self.numbers.item(self.edges.places[node])

    def vertices(self, nodes: Iterable[Hashable] | None) -> np.ndarray:
        """None stands for all the nodes."""
        if nodes is None:
            return self.numbers
        return self.numbers[np.fromiter(map(self.edges.places.__getitem__, nodes), np.int64)]

    def by_node(self, values: np.ndarray) -> dict[Hashable, Any]:
        """From a value for each vertex."""
        return dict(zip(self.edges.nodes, values[self.numbers].tolist(), strict=True))

    def weights(self, name: Hashable) -> np.ndarray | None:
        """None if no edge has the attribute. Only Python's arithmetic on 64 bits is matched."""
        column = self.edges.column(name, _ABSENT)
        kinds = set(map(type, column))
        if kinds <= {object}:
            return None
        for kind in kinds - {object}:
            if not issubclass(kind, int | float | np.integer):
                raise NotImplementedError(f"a weight is of type {kind.__name__}")
        if object in kinds:
            column = [1 if weight is _ABSENT else weight for weight in column]
        try:
            return tables.weights_of(np.array(column, object))
        except BadLine as bad:
            raise NotImplementedError(str(bad)) from None

    def graph(self, weights: np.ndarray | None) -> Graph:
        ends = self.numbers[self.edges.sources], self.numbers[self.edges.targets]
        built = from_edges(*ends, weights, self.labels.ids, self.directed, self.multigraph)
        self.hub = self.hub or _hub_of(built.graph)
        return replace(built.graph, multigraph=self.multigraph)


def _hub_of(graph: Graph) -> Hub:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    hub, count = graph.max_degree_vertex, graph.vertices
    arcs = csr_array((np.ones(graph.edges), graph.targets, graph.offsets), (count, count))
    reached, parents = breadth_first_order(arcs, hub)
    reaching = breadth_first_order(arcs.T, hub)[0] if graph.directed else reached
    depth, at = 0, reached[-1]
    while at != hub:
        depth, at = depth + 1, parents[at]
    marks = np.zeros(count, bool)
    marks[reaching] = True
    connected = len(reached) == len(reaching) == count
    return Hub(len(reached), int(graph.degrees()[reached].sum()), depth, marks.tobytes(), connected)
