"""The pieces in which an engine answers a query from many sources, and the rows that they hold.

An engine gives whichever form is cheapest to send, for a run of searches from number `first` on.
Nothing is widened or sorted until somebody reads it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import infinity
from eegraph_tune.algorithms.queries import NO_VERTEX, Query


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
        blocks = iter([_sorted(query, answer, search)])
    else:
        wanted = searches_in(answer) if search is None else [search]
        blocks = (_of_dense(query, answer, place) for place in wanted)
    return (_from_nearest(query, rows) for rows in blocks) if query.nearest else blocks


def rows_of(query: Query, answer: Answer, search: int | None = None) -> Iterator[Reached]:
    """The rows that were asked for."""
    for rows in tree_rows(query, answer, search):
        if query.targets is not None and query.needs_tree:
            rows = rows.picked(np.isin(rows.vertices, query.targets))
        yield rows


def spread(query: Query, answer: Answer, vertices: int) -> np.ndarray:
    """The answer to one search as a value for every vertex. Those not asked for are unreached."""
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
    found = np.flatnonzero(values != query.unreached)
    columns = query.columns if answer.columns is None else answer.columns
    vertices = found.astype(np.uint32) if columns is None else columns[found]
    parents = None if answer.parents is None else answer.parents[place - answer.first][found]
    return Reached(np.full(len(found), place), vertices, values[found], parents)


def _sorted(query: Query, answer: Listed, search: int | None) -> Reached:
    places = np.repeat(np.array(searches_in(answer), np.int64), answer.counts)
    rows = Reached(places, answer.vertices, answer.values, answer.parents)
    if search is not None:
        rows = rows.picked(slice(*places.searchsorted([search, search + 1])))
    if query.top is None:
        return rows.picked((rows.places << 32 | rows.vertices).argsort(kind="stable"))
    rows = rows.picked(np.lexsort((rows.vertices, -rows.values, rows.places)))
    return rows.picked(
        np.arange(len(rows.places)) - rows.places.searchsorted(rows.places) < query.top
    )


def _from_nearest(query: Query, rows: Reached) -> Reached:
    """Each row is given the root of its tree, by jumps that double in length."""
    assert rows.parents is not None
    ancestors = rows.vertices.searchsorted(
        np.where(rows.parents == NO_VERTEX, rows.vertices, rows.parents)
    )
    while not np.array_equal(further := ancestors[ancestors], ancestors):
        ancestors = further
    return rows._replace(places=query.sources.searchsorted(rows.vertices[ancestors]))
