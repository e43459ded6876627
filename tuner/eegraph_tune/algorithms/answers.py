"""The pieces in which an engine answers a query from many sources, and the rows that they hold.

An engine gives whichever form is cheapest to send, for a run of searches from number `first` on.
Nothing is widened or sorted until somebody reads it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import infinity
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.support.jit import cached_jit


@dataclass(frozen=True)
class Narrow:
    """Rows of values in `bits` bits each. An integer is held plus 1, so that `inf` is 0."""

    data: np.ndarray
    """Bytes, with a line for each row."""
    bits: int
    columns: int
    value_type: np.dtype

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, row: int) -> np.ndarray:
        data = self.data[row]
        if self.value_type.kind == "f":
            return data.view(self.value_type)[: self.columns]
        if self.bits == 4:
            both = data.astype(np.uint16)
            data = ((both | both << 4) & 0x0F0F).view(np.uint8)
        codes = data.view(f"u{max(1, self.bits // 8)}")[: self.columns]
        return np.subtract(codes, 1, dtype=self.value_type)


class Dense(NamedTuple):
    """For each search, a value for each of the query's columns, or else for every vertex."""

    first: int
    values: Narrow | np.ndarray
    parents: Narrow | np.ndarray | None = None
    columns: np.ndarray | None = None
    """In place of every vertex: those that any of its searches reached."""


class Listed(NamedTuple):
    """For each search, `counts` vertices in any order."""

    first: int
    counts: np.ndarray
    vertices: np.ndarray
    values: np.ndarray
    parents: np.ndarray | None = None

    def each(self) -> list["Listed"]:
        """An answer for each of its searches."""
        if len(self.counts) == 1:
            return [self]
        stops, found = self.counts.cumsum().tolist(), []
        for place, rows in enumerate(map(slice, [0, *stops], stops)):
            parents = None if self.parents is None else self.parents[rows]
            columns = self.vertices[rows], self.values[rows], parents
            found.append(Listed(self.first + place, self.counts[place : place + 1], *columns))
        return found


class Totals(NamedTuple):
    first: int
    reached: np.ndarray
    total: np.ndarray
    """Reals, or exact integers: see `joined_total`."""
    largest: np.ndarray


Answer = Dense | Listed | Totals


class Reached(NamedTuple):
    """Rows in order of search and then of vertex, or of rank under `top`."""

    places: np.ndarray
    """Of each row's source, among the query's."""
    vertices: np.ndarray
    values: np.ndarray
    parents: np.ndarray | None

    def picked(self, which: np.ndarray | slice) -> "Reached":
        parents = None if self.parents is None else self.parents[which]
        return Reached(self.places[which], self.vertices[which], self.values[which], parents)


def widened(values: np.ndarray | Narrow) -> np.ndarray:
    """One plain query's result, in its full type."""
    return values[0] if isinstance(values, Narrow) else values


def searches_in(answer: Answer) -> range:
    return range(answer.first, answer.first + len(answer[1]))


def tree_rows(query: Query, answer: Answer, search: int | None = None) -> Iterator[Reached]:
    """The rows of all an answer's searches or of one, with any on the way to targets."""
    if isinstance(answer, Totals):
        raise TypeError("a summary has no rows of vertices")
    if isinstance(answer, Listed):
        return iter([_sorted(query, answer, search)])
    wanted = searches_in(answer) if search is None else [search]
    return (_of_dense(query, answer, place) for place in wanted)


def predecessors_in(answer: Answer, search: int) -> Any:
    """One search's predecessors, by vertex. A `Listed` answer must be of that search alone.

    A vertex that was not reached has NO_VERTEX, as a source does, or else no entry.
    """
    assert not isinstance(answer, Totals)
    assert answer.parents is not None
    if isinstance(answer, Dense):
        return answer.parents[search - answer.first].data
    return dict(zip(answer.vertices.tolist(), answer.parents.tolist(), strict=True))


def best_of(place: int, ranks: np.ndarray, top: int, vertices: np.ndarray | None = None) -> Listed:
    """One search's `top` largest ranks that are above 0, with the lowest vertices of any that tie.

    The ranks are those of the `vertices`, or by default of all.
    """
    least = np.partition(ranks, -top)[-top] if top < len(ranks) else 0
    ties = np.flatnonzero(ranks == least) if least else np.zeros(0, np.intp)
    ties = ties if vertices is None else ties[vertices[ties].argsort()]
    kept = np.concatenate([np.flatnonzero(ranks > least), ties[:top]])
    best = (kept if vertices is None else vertices[kept]).astype(np.uint32)
    return Listed(place, np.array([len(kept)]), best, ranks[kept])


def path_of(query: Query, vertices: np.ndarray, values: np.ndarray) -> Listed:
    """The answer for one pair, from its path: the target first, and none if it was not reached."""
    rows = len(vertices) if query.needs_tree else min(1, len(vertices))
    path = np.empty(rows + 1, np.uint32)
    path[:rows], path[rows] = vertices[:rows], NO_VERTEX
    parents = path[1:] if query.needs_tree else None
    return Listed(0, np.array([rows]), path[:rows], values[:rows].copy(), parents)


def rows_of(query: Query, answer: Answer, search: int | None = None) -> Iterator[Reached]:
    """The rows that were asked for."""
    for rows in tree_rows(query, answer, search):
        if query.targets is not None and query.needs_tree:
            rows = rows.picked(np.isin(rows.vertices, query.targets))
        yield rows


def spread(query: Query, answer: Answer, vertices: int) -> np.ndarray:
    """The answer to one search as a value for every vertex. Those not asked for are unreached."""
    if isinstance(answer, Dense) and answer.columns is None and query.targets is None:
        return answer.values[0]
    (rows,), values = rows_of(query, answer), np.full(vertices, query.unreached)
    values[rows.vertices] = rows.values
    return values


def totals_of(query: Query, answer: Answer) -> Totals:
    """Where the sources count as one, each is summed over the vertices that it is nearest to."""
    if isinstance(answer, Totals):
        return answer
    (rows,), count = rows_of(query, answer), len(query.sources)
    values = np.where(rows.values == infinity(query.value_type), 0, rows.values)
    sums, largest = np.zeros((2, count), query.total_type), np.zeros(count, query.value_type)
    for total, half in zip(sums, _halves(values), strict=False):
        np.add.at(total, rows.places, half)
    np.maximum.at(largest, rows.places, values)
    reached_counts = np.bincount(rows.places, minlength=count).astype(np.uint64)
    return Totals(0, reached_counts, joined_total(*sums), largest)


def summed(query: Query, first: int, values: np.ndarray) -> Totals:
    """The totals of one search's values. A source's endless width adds nothing."""
    reached = values[values != query.unreached]
    finite = reached[reached != infinity(query.value_type)]
    total = joined_total(*(half.sum(dtype=query.total_type)[None] for half in _halves(finite)))
    return Totals(first, np.array([len(reached)], np.uint64), total, finite.max(initial=0)[None])


def joined_total(lower: np.ndarray, upper: np.ndarray | None = None) -> np.ndarray:
    """`lower + upper * 2^32`, exactly. If one is 2^63 or more, all are Python's integers."""
    if lower.dtype.kind == "f" or upper is None or not (upper.any() or (lower >> 63).any()):
        return lower
    total = lower.astype(object) + (upper.astype(object) << 32)
    return total if total.max() >= 2**63 else total.astype(np.uint64)


def of_empty(query: Query) -> Answer:
    """The answer to a query that `is_empty`."""
    count, vertices = len(query.sources), np.zeros(0, np.uint32)
    if query.summary:
        types = np.dtype(np.uint64), query.total_type, query.value_type
        return Totals(0, *(np.zeros(count, kind) for kind in types))
    counts, values = np.zeros(query.searches, np.int64), np.zeros(0, query.value_type)
    return Listed(0, counts, vertices, values, vertices if query.needs_tree else None)


def _halves(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """64-bit integers as their lower and upper 32 bits, whose sums cannot overflow."""
    return (values & 0xFFFFFFFF, values >> 32) if values.dtype == np.uint64 else (values,)


def _of_dense(query: Query, answer: Dense, place: int) -> Reached:
    values = answer.values[place - answer.first]
    reached = values != query.unreached
    found = slice(None) if reached.all() else np.flatnonzero(reached)
    columns = query.columns if answer.columns is None else answer.columns
    vertices = (np.arange(len(values), dtype=np.uint32) if columns is None else columns)[found]
    if answer.parents is None:
        return Reached(np.full(len(vertices), place), vertices, values[found], None)
    parents = answer.parents[place - answer.first]
    places = _roots(parents, query.sources)[found] if query.nearest else place
    return Reached(np.full(len(vertices), places), vertices, values[found], parents[found])


def _sorted(query: Query, answer: Listed, search: int | None) -> Reached:
    places = np.repeat(answer.first + np.arange(len(answer.counts)), answer.counts)
    rows = Reached(places, answer.vertices, answer.values, answer.parents)
    if search is not None:
        rows = rows.picked(slice(*places.searchsorted([search, search + 1])))
    if query.top is not None:
        rows = rows.picked(np.lexsort((rows.vertices, -rows.values, rows.places)))
        standing = np.arange(len(rows.places)) - rows.places.searchsorted(rows.places)
        return rows.picked(standing < query.top)
    rows = rows.picked((rows.places << 32 | rows.vertices).argsort(kind="stable"))
    if not (query.nearest and len(rows.vertices)):
        return rows
    assert rows.parents is not None
    above, sources = (rows.vertices.searchsorted(one) for one in (rows.parents, query.sources))
    above[rows.parents == NO_VERTEX] = NO_VERTEX
    return rows._replace(places=_roots(above.astype(np.uint32), sources.astype(np.uint32)))


@cached_jit
def _roots(parents: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """For each vertex of a forest, the place of its root among the sources."""
    places = np.full(len(parents), -1, np.int32)
    for place in range(len(sources)):
        places[sources[place]] = place
    for first in range(len(parents)):
        vertex = above = np.uint32(first)
        while places[above] < 0 and parents[above] != NO_VERTEX:
            above = parents[above]
        while vertex != above:
            places[vertex], vertex = places[above], parents[vertex]
    return places
