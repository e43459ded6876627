"""A NetworkX graph as numbered vertices and edges, from which each reading is built."""

import gc
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from eegraph_tune.api.networkx_edges import Edges
from eegraph_tune.errors import TuneError, own_errors
from eegraph_tune.graph import device_build
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.labels import numbered


class Numbering:
    """The graphs are those that `load` makes, so the store knows what was tuned on them."""

    def __init__(self, graph: Any) -> None:
        try:
            with own_errors():
                self.edges = Edges(graph)
        except TuneError as error:
            raise NotImplementedError(str(error)) from error
        self.directed, self.multigraph = graph.is_directed(), graph.is_multigraph()
        labels, self.numbers = numbered(self.edges.nodes)
        """`numbers` has each node's vertex, in NetworkX's order of the nodes."""
        self._ids, self.count = labels.ids, len(self.numbers)
        nodes = np.empty(self.count, object)
        nodes[self.numbers] = np.fromiter(self.edges.nodes, object, self.count)
        # The garbage collector cannot see into an array, and a node may refer to its graph.
        self._nodes: Any = nodes.tolist() if any(map(gc.is_tracked, nodes)) else nodes

    def vertex(self, node: Hashable) -> int:
        return self.numbers.item(self.edges.places[node])

    def vertices(self, nodes: Iterable[Hashable] | None) -> np.ndarray:
        """None stands for all the nodes."""
        if nodes is None:
            return self.numbers
        return self.numbers[np.fromiter(map(self.edges.places.__getitem__, nodes), np.int64)]

    def nodes(self, vertices: np.ndarray | None = None) -> list[Hashable]:
        """The caller's own objects. None stands for every vertex in order."""
        if vertices is None:
            return list(self._nodes)
        if isinstance(self._nodes, list):
            return list(map(self._nodes.__getitem__, vertices.tolist()))
        return self._nodes[vertices].tolist()

    def by_node(self, values: np.ndarray) -> dict[Hashable, Any]:
        """A dictionary in NetworkX's order, from a value for each vertex."""
        return dict(zip(self.edges.nodes, values[self.numbers].tolist(), strict=True))

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The two vertices of each edge."""
        return self.numbers[self.edges.sources], self.numbers[self.edges.targets]

    def graph(self, weights: np.ndarray | None) -> Graph:
        edges, rules = Arcs(*self.ends(), weights), (self._ids, self.directed, self.multigraph)
        built = device_build.build([lambda: edges], len(edges.sources), *rules)
        return (built or from_edges(*edges, *rules)).graph.described(multigraph=self.multigraph)
