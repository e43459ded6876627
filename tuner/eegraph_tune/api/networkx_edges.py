"""Lists a NetworkX graph's edges as arrays, with no Python step for each edge."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain, compress
from operator import is_, methodcaller
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError

Attributes = Mapping[Hashable, Any]

_values = methodcaller("values")
_ONE_WAY = (
    "this view of an undirected NetworkX graph shows an edge from one end and hides it from the "
    "other; make its filter symmetric, or pass its copy()"
)


class DifferentEachWay:
    """Stands for the weights of a view in which an edge weighs more from one end than the other."""


class Edges:
    """The edges in the order of `graph.edges`. Their ends are places in `nodes`."""

    def __init__(self, graph: Any) -> None:
        rows = _plain_rows(graph.adjacency())
        self.nodes = list(graph)
        self.places = dict(zip(self.nodes, range(len(rows)), strict=True))
        self._rows = list(map(rows.__getitem__, self.nodes))
        self._multigraph = graph.is_multigraph()
        self._neighbours = list(chain.from_iterable(self._rows))
        sources = np.repeat(np.arange(len(rows)), _lengths(self._rows))
        places = map(self.places.__getitem__, self._neighbours)
        targets = np.fromiter(places, np.int64, len(sources))
        self._listed = np.full(len(sources), True) if graph.is_directed() else sources <= targets
        repeats = _lengths(self._entries()) if self._multigraph else 1
        self.sources = sources[self._listed].repeat(repeats)
        self.targets = targets[self._listed].repeat(repeats)
        self._attributes: list[Attributes] | None = None
        self._twins = list(_twins(graph, rows)) if _may_be_asymmetric(graph) else []

    def attributes(self) -> list[Attributes]:
        """Each edge's own dictionary."""
        if self._attributes is None:
            self._attributes = list(self._attributes_now())
        return self._attributes

    def dictionaries(self) -> Iterator[Any]:
        """Every dictionary in the rows: the edges' own, and those of a multigraph's keys."""
        return chain(self.attributes(), self._entries() if self._multigraph else ())

    def keys(self) -> Iterator[Hashable]:
        """The keys of a multigraph's edges."""
        return chain.from_iterable(self._entries())

    def column(self, name: Hashable, default: Any) -> list[Any]:
        """One attribute of every edge."""
        if any(one.get(name, 1) != other.get(name, 1) for one, other in self._twins):
            return [DifferentEachWay()] * len(self.sources)
        return [attributes.get(name, default) for attributes in self.attributes()]

    def are_those_of(self, graph: Any) -> bool:
        """Whether a graph whose nodes have kept their degrees still has these very edges."""
        if not all(map(is_, self._rows, map(graph._adj.__getitem__, self.nodes))):
            return False
        if self._attributes is None:
            return self._neighbours == list(chain.from_iterable(self._rows))
        return all(map(is_, self._attributes, self._attributes_now()))

    def _attributes_now(self) -> Iterator[Attributes]:
        entries = self._entries()
        return chain.from_iterable(map(_values, entries)) if self._multigraph else entries

    def _entries(self) -> Iterator[Any]:
        return compress(chain.from_iterable(map(_values, self._rows)), self._listed.tobytes())


def _plain_rows(adjacency: Iterable[tuple[Hashable, Any]]) -> dict[Hashable, dict]:
    """A filtered view's row may give a length that counts what it hides, so it is copied."""
    return {node: row if isinstance(row, dict) else dict(row) for node, row in adjacency}


def _lengths(items: Iterable[Any]) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64)


def _may_be_asymmetric(graph: Any) -> bool:
    """Only an undirected view, or a view of one, can describe an edge differently at each end."""
    while hasattr(graph, "_graph"):
        if not graph.is_directed():
            return True
        graph = graph._graph
    return False


def _twins(graph: Any, rows: dict[Hashable, dict]) -> Iterator[tuple[Attributes, Attributes]]:
    """Both dictionaries of each edge that has another one at each end."""
    inward = _plain_rows(graph._pred.items()) if graph.is_directed() else rows
    if _lengths(inward.values()).sum() != _lengths(rows.values()).sum():
        raise InputError(_ONE_WAY)
    multigraph = graph.is_multigraph()
    for node, row in rows.items():
        for neighbour, entry in row.items():
            if (twin := inward[neighbour].get(node)) is entry:
                continue
            if twin is None or (multigraph and set(twin) != set(entry)):
                raise InputError(_ONE_WAY)
            pairs = [(entry[key], twin[key]) for key in entry] if multigraph else [(entry, twin)]
            yield from (pair for pair in pairs if pair[0] is not pair[1])
