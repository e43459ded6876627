"""Lists a NetworkX graph's edges as arrays, with no Python step for each edge."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import chain, compress
from operator import methodcaller
from typing import Any

import numpy as np

_values = methodcaller("values")


class Edges:
    """The edges in the order of `graph.edges`. Their ends are places in `nodes`."""

    def __init__(self, graph: Any) -> None:
        # A filtered view's row may give a length that counts what it hides.
        rows = {node: row if type(row) is dict else dict(row) for node, row in graph.adjacency()}
        self.nodes = list(graph)
        self.places = dict(zip(self.nodes, range(len(rows)), strict=True))
        self._rows, self._multigraph = (
            list(map(rows.__getitem__, self.nodes)),
            graph.is_multigraph(),
        )
        sources = np.repeat(np.arange(len(rows)), _lengths(iter(self._rows)))
        neighbours = chain.from_iterable(self._rows)
        targets = np.fromiter(map(self.places.__getitem__, neighbours), np.int64, len(sources))
        self._listed = np.full(len(sources), True) if graph.is_directed() else sources <= targets
        repeats = _lengths(self._entries()) if self._multigraph else 1
        self.sources = sources[self._listed].repeat(repeats)
        self.targets = targets[self._listed].repeat(repeats)

    def attributes(self) -> Iterator[Mapping[Hashable, Any]]:
        entries = self._entries()
        return chain.from_iterable(map(_values, entries)) if self._multigraph else entries

    def keys(self) -> Iterator[Hashable]:
        """Of a multigraph's edges."""
        return chain.from_iterable(self._entries())

    def column(self, name: Hashable, default: Any) -> list[Any]:
        """One attribute of every edge."""
        return [attributes.get(name, default) for attributes in self.attributes()]

    def _entries(self) -> Iterator[Any]:
        return compress(chain.from_iterable(map(_values, self._rows)), self._listed.tobytes())


def _lengths(items: Iterator[Any]) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64)
