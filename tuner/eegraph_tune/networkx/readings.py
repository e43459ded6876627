"""One attribute of a graph's edges as weights, and all that is built from them."""

from collections.abc import Hashable
from operator import is_
from typing import Any

import numpy as np

from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.graph.arcs import places_in
from eegraph_tune.networkx.numbering import Numbering
from eegraph_tune.networkx.resident import EXACT_IN_FLOAT64, Resident

_ABSENT = object()
_ARITHMETIC = ("__add__", "__radd__", "__lt__", "__gt__")
_FEW_VERTICES = 1 / 4
"""Up to this share, picking their edges is quicker than reading all."""


class Forest:
    """The spanning forest that NetworkX's Kruskal gives, ties included.

    An edge weighs its rank in NetworkX's order, which settles ties and names the edge.
    """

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

    def edges(self, keys: bool = True, data: bool = True) -> list[tuple[Any, ...]]:
        """The forest's edges, in the order in which Kruskal's algorithm takes them."""
        (pairs,) = algorithm_named("msf").pairs(self._resident.values("msf"))
        numbering, taken = self._numbering, self._order[np.sort(pairs.values)]
        columns: list[Any] = [numbering.nodes(ends[taken]) for ends in numbering.ends()]
        if keys and numbering.multigraph:
            columns.append(map(list(numbering.edges.keys()).__getitem__, taken.tolist()))
        if data:
            columns.append(map(numbering.edges.attributes().__getitem__, taken.tolist()))
        return list(zip(*columns, strict=True))


class Reading:
    """The name None reads no weights."""

    def __init__(self, numbering: Numbering, name: Hashable) -> None:
        self._numbering, self._name = numbering, name
        self._column = [] if name is None else numbering.edges.column(name, _ABSENT)
        self.weights = _weights_in(self._column, numbering.count)
        """None if no edge has the attribute."""
        self.converted: Resident | None = None
        self.forests: dict[bool, Forest] = {}
        self._incident: tuple[np.ndarray, np.ndarray] | None = None

    def is_current(self, vertices: np.ndarray | None = None) -> bool:
        """Whether the edges, or at least those of these vertices, hold the objects that were read.

        Equal ones would not do, since 1 and 1.0 give distances of different types.
        """
        name, attributes, column = self._name, self._numbering.edges.attributes(), self._column
        if vertices is not None and len(vertices) <= _FEW_VERTICES * self._numbering.count:
            edges = self._edges_of(vertices)
            return all(attributes[edge].get(name, _ABSENT) is column[edge] for edge in edges)
        return all(map(is_, [edge.get(name, _ABSENT) for edge in attributes], column))

    def resident(self) -> Resident:
        self.converted = self.converted or Resident(self._numbering, self.weights)
        return self.converted

    def forest(self, maximum: bool) -> Forest:
        if maximum not in self.forests:
            self.forests[maximum] = Forest(self._numbering, self.weights, maximum)
        return self.forests[maximum]

    def _edges_of(self, vertices: np.ndarray) -> list[int]:
        """The edges by which a search leaves these vertices."""
        if self._incident is None:
            numbering = self._numbering
            ends = np.concatenate(numbering.ends()[: 1 if numbering.directed else 2])
            order = ends.argsort()
            offsets = ends[order].searchsorted(np.arange(numbering.count + 1))
            self._incident = offsets, order % max(len(self._column), 1)
        offsets, edges = self._incident
        firsts = offsets[vertices]
        return edges[places_in(firsts, offsets[vertices + 1] - firsts)].tolist()


def is_plain(kind: type) -> bool:
    """Whether numbers of this type add and compare as Python's integers or 64-bit reals do."""
    if issubclass(kind, np.generic):
        return np.dtype(kind).kind in "iu" or kind is np.float64
    base = int if issubclass(kind, int) else float
    inherited = (getattr(kind, method) is getattr(base, method) for method in _ARITHMETIC)
    return issubclass(kind, base) and all(inherited)


def _weights_in(column: list[Any], nodes: int) -> np.ndarray | None:
    """As in NetworkX, an edge that lacks the attribute weighs 1."""
    kinds = set(map(type, column))
    if kinds <= {object} and all(weight is _ABSENT for weight in column):
        return None
    if object in kinds:
        column = [1 if weight is _ABSENT else weight for weight in column]
        kinds = set(map(type, column))
    if odd := [kind for kind in kinds if not is_plain(kind)]:
        raise NotImplementedError(f"a weight is of type {odd[0].__name__}")
    reals = {kind for kind in kinds if issubclass(kind, float)}
    if reals and reals != kinds:
        largest = max(abs(int(weight)) for weight in column if type(weight) not in reals)
        if largest * nodes > EXACT_IN_FLOAT64:
            raise NotImplementedError("beside real weights, the integers are too large to add up")
    try:
        weights = np.array(column, object).astype(np.float64 if reals else np.int64)
    except OverflowError:
        raise NotImplementedError("a weight does not fit in 64 bits") from None
    if not np.isfinite(weights).all():
        raise NotImplementedError("a weight is not a finite number")
    return weights
