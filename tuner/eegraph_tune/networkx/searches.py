"""Searches on a resident graph, with their answers as the Python objects that NetworkX gives."""

from collections.abc import Collection, Hashable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from eegraph_tune.algorithms import answers
from eegraph_tune.algorithms.answers import Answer, Reached
from eegraph_tune.algorithms.base import Ends, infinity
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.networkx.resident import EXACT_IN_FLOAT64, Resident

Nodes = Collection[Hashable]

_BLOCK_VALUES, _NARROWEST_BLOCK, _WIDEST_BLOCK = 1 << 24, 64, 1024


class Found:
    """What one search reached. Dictionaries list the nearest first, as NetworkX's do."""

    def __init__(self, resident: Resident, rows: Reached) -> None:
        self._numbering, self._real, self._rows = resident.numbering, resident.real, rows
        self.vertices = rows.vertices

    def __len__(self) -> int:
        return len(self.vertices)

    def nodes(self) -> set[Hashable]:
        return set(self._numbering.nodes(self.vertices))

    def layers(self) -> Iterator[list[Hashable]]:
        ends = np.bincount(self._rows.values).cumsum()
        return map(self._numbering.nodes, np.split(self.vertices[self._by_distance()], ends[:-1]))

    def lengths(self, sources: Nodes) -> dict[Hashable, Any]:
        order, found = self._by_distance(), dict.fromkeys(sources, 0)
        nodes = self._numbering.nodes(self.vertices[order])
        found.update(zip(nodes, self._typed(self._rows.values[order]), strict=True))
        found.update(dict.fromkeys(sources, 0))  # an integer, whatever the weights
        return found

    def paths(self, backwards: bool = False) -> dict[Hashable, list[Hashable]]:
        rows, count = self._rows, len(self)
        parents, roots = self._parent_rows()
        hops, above = (~roots).astype(np.int64), parents
        while not roots[above].all():
            hops, above = hops + hops[above], above[above]
        order = np.lexsort((hops, rows.values))  # an arc of weight 0 ties a child with its parent
        places = np.empty(count, np.int64)
        places[order] = np.arange(1, count + 1)
        nodes = self._numbering.nodes(self.vertices[order])
        paths: list[list[Hashable]] = [[]]
        steps = zip(nodes, np.where(roots, 0, places[parents])[order].tolist(), strict=True)
        for node, parent in steps:
            paths.append([node] + paths[parent] if backwards else paths[parent] + [node])
        return dict(zip(nodes, paths[1:], strict=True))

    def length_to(self, node: Hashable) -> Any:
        """None if it was not reached."""
        row = self._row_of(self._numbering.vertex(node))
        return None if row is None else self._typed(self._rows.values[row])

    def path_to(self, node: Hashable) -> list[Hashable]:
        assert self._rows.parents is not None
        path, at = [], self._numbering.vertex(node)
        while at != NO_VERTEX:
            path.append(at)
            at = int(self._rows.parents[self._row_of(at)])
        return self._numbering.nodes(np.array(path[::-1]))

    def _row_of(self, vertex: int) -> int | None:
        row = int(self._rows.vertices.searchsorted(np.uint32(vertex)))
        return row if row < len(self) and self._rows.vertices[row] == vertex else None

    def _parent_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """A source stands as its own parent. Also gives which rows are sources."""
        rows = self._rows
        assert rows.parents is not None
        roots, row_of = rows.parents == NO_VERTEX, np.empty(self._numbering.count, np.int64)
        row_of[rows.vertices] = np.arange(len(self))
        return row_of[np.where(roots, rows.vertices, rows.parents)], roots

    def _by_distance(self) -> np.ndarray:
        values = self._rows.values
        if values.dtype.kind == "u":  # NumPy sorts narrow integers in linear time
            values = values.astype(np.min_scalar_type(values.max()))
        return values.argsort(kind="stable")

    def _typed(self, values: Any) -> Any:
        return (values.astype(np.float64) if self._real else values).tolist()


class Searches:
    """BFS where the reading has no weights, and otherwise SSSP. None stands for all the nodes."""

    def __init__(self, resident: Resident, reverse: bool) -> None:
        if resident.graph.weight_range.low < 0:
            raise NotImplementedError("a weight is negative")
        self._resident, self._numbering = resident, resident.numbering
        self._algorithm = "bfs" if resident.graph.weights is None else "sssp"
        self._reverse = reverse or None

    def one(
        self, sources: Nodes, cutoff: Any = None, target: Hashable = None, paths: bool = False
    ) -> Found:
        """From the nearest of the sources."""
        resident, starts = self._resident, self._numbering.vertices(sources)
        if len(starts) == 1 and cutoff is None and target is None and not paths:
            values = resident.values(self._algorithm, starts.item(), reverse=self._reverse)
            reached = np.flatnonzero(values != infinity(values.dtype))
            return Found(resident, Reached(starts, reached, values[reached], None))
        ends = Ends.of(starts, None if target is None else [self._numbering.vertex(target)])
        (rows,) = self._rows(ends, cutoff, paths, nearest=len(starts) > 1)
        return Found(resident, rows)

    def each(self, cutoff: Any = None, paths: bool = False) -> Iterator[tuple[Hashable, Found]]:
        """The first block runs now, so that a refusal still leaves the call to NetworkX."""
        rows = self._in_blocks(None, cutoff, paths)
        found = (Found(self._resident, one) for one in chain(list(islice(rows, 1)), rows))
        return zip(self._numbering.edges.nodes, found, strict=True)

    def totals(self, sources: Nodes | None = None) -> tuple[list[int], list[Any], list[Any]]:
        """For each source: how many nodes it reaches, and their total and largest distance."""
        starts = self._numbering.vertices(sources)
        query, found = self._resident.answers(
            self._algorithm, Ends.of(starts), summary=True, reverse=self._reverse
        )
        columns = zip(*(answers.totals_of(query, answer)[1:] for answer in found), strict=True)
        reached, total, largest = map(np.concatenate, columns)
        if self._resident.real:
            total, largest = total.astype(np.float64), largest.astype(np.float64)
        return reached.tolist(), total.tolist(), largest.tolist()

    def reciprocals(
        self, sources: Nodes | None = None, targets: Nodes | None = None
    ) -> tuple[list[float], list[float]]:
        """The sums of 1 / distance over pairs that are apart: by source, and by target."""
        count, columns = self._numbering.count, self._numbering.vertices(targets)
        by_source, by_vertex, wanted = [], np.zeros(count), np.zeros(count, bool)
        wanted[columns] = True
        for rows in self._in_blocks(sources):
            counts = (rows.values > 0) & wanted[rows.vertices]
            shares = 1 / rows.values[counts]
            by_source.append(shares.sum().item())
            by_vertex[rows.vertices[counts]] += shares
        return by_source, by_vertex[columns].tolist()

    def _in_blocks(
        self, sources: Nodes | None, cutoff: Any = None, paths: bool = False
    ) -> Iterator[Reached]:
        """Memory does not grow with the sources, and the device is free between blocks."""
        starts = self._numbering.vertices(sources)
        size = 1 << (_BLOCK_VALUES // self._numbering.count).bit_length()
        size = min(max(_NARROWEST_BLOCK, size), _WIDEST_BLOCK)
        for first in range(0, len(starts), size):
            yield from self._rows(Ends.of(starts[first : first + size]), cutoff, paths)

    def _rows(
        self, ends: Ends, cutoff: Any, paths: bool, nearest: bool = False
    ) -> Iterator[Reached]:
        """The rows of each search in turn. A cutoff that a float64 would round is applied here."""
        if cutoff is not None and cutoff > 2 * self._resident.longest:
            cutoff = None
        exact = cutoff is not None and cutoff <= EXACT_IN_FLOAT64 and float(cutoff) == cutoff
        asked = {"predecessors": paths or None, "nearest": nearest or None}
        query, found = self._resident.answers(
            self._algorithm,
            ends,
            cutoff=float(cutoff) if exact else None,
            reverse=self._reverse,
            **asked,
        )
        searches = chain.from_iterable(_by_search(query, answer) for answer in found)
        if cutoff is None or exact:
            return searches
        return (rows.picked(rows.values.astype(object) <= cutoff) for rows in searches)


def _by_search(query: Query, answer: Answer) -> Iterator[Reached]:
    if isinstance(answer, answers.Dense) or query.searches == 1:
        return answers.tree_rows(query, answer)
    (rows,), stops = answers.tree_rows(query, answer), answer[1].cumsum().tolist()
    return map(rows.picked, map(slice, [0, *stops], stops))
