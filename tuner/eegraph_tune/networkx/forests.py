"""The spanning forest that NetworkX's Kruskal gives, ties included."""

from typing import Any

import numpy as np

from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.networkx.numbering import Numbering
from eegraph_tune.networkx.resident import Resident


class Forest:
    """An edge weighs its rank in NetworkX's order, which settles ties and names the edge."""

    def __init__(self, numbering: Numbering, weights: np.ndarray | None, maximum: bool) -> None:
        count = len(numbering.edges.sources)
        if weights is None:
            self._order = np.arange(count)
        elif maximum:
            self._order = count - 1 - weights[::-1].argsort(kind="stable")[::-1]
        else:
            self._order = weights.argsort(kind="stable")
        ranks = np.empty(count, np.int64)
        ranks[self._order] = np.arange(count)
        self._numbering, self._resident = numbering, Resident(numbering, ranks)

    def edges(self, keys: bool, data: bool) -> list[tuple[Any, ...]]:
        """The forest's edges, in the order in which Kruskal's algorithm takes them."""
        (pairs,) = algorithm_named("msf").pairs(self._resident.values("msf"))
        numbering, taken = self._numbering, self._order[np.sort(pairs.values)]
        columns: list[Any] = [numbering.nodes(ends[taken]) for ends in numbering.ends()]
        if keys and numbering.multigraph:
            columns.append(map(list(numbering.edges.keys()).__getitem__, taken.tolist()))
        if data:
            columns.append(map(numbering.edges.attributes().__getitem__, taken.tolist()))
        return list(zip(*columns, strict=True))
