"""The spanning forest that NetworkX's Kruskal gives, ties included."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.networkx.numbering import Numbering
from eegraph_tune.networkx.resident import Resident


class Forest:
    """An edge weighs its rank in NetworkX's order, which settles ties and names the edge."""

    def __init__(self, numbering: Numbering, weight: Hashable, maximum: bool) -> None:
        weights, count = numbering.weights(weight), len(numbering.edges.sources)
        if weights is None:
            self._order = np.arange(count)
        elif maximum:
            self._order = count - 1 - weights[::-1].argsort(kind="stable")[::-1]
        else:
            self._order = weights.argsort(kind="stable")
        ranks = np.empty(count, np.int64)
        ranks[self._order] = np.arange(count)
        self._edges, self._resident = numbering.edges, Resident(numbering, ranks)

    def edges(self, graph: Any, keys: bool, data: bool) -> list[tuple[Any, ...]]:
        """In the order in which Kruskal's algorithm takes them."""
        (pairs,) = algorithm_named("msf").pairs(self._resident.values("msf"))
        edges, taken = self._edges, self._order[np.sort(pairs.values)]
        nodes, numbers = self._resident.numbering.nodes, self._resident.numbering.numbers
        columns = [nodes[numbers[ends[taken]]].tolist() for ends in (edges.sources, edges.targets)]
        for wanted, values in (
            (keys and graph.is_multigraph(), edges.keys()),
            (data, edges.attributes()),
        ):
            if wanted:
                columns.append(np.fromiter(values, object, len(edges.sources))[taken].tolist())
        return list(zip(*columns, strict=True))
