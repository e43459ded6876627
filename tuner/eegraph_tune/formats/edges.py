"""Collects edges under the user's ids, numbers the vertices, and hands them to the builder."""

import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eegraph_tune.formats import stopwatch
from eegraph_tune.formats.base import History, Read
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import device_build, parallel, scratch
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.build import Builder
from eegraph_tune.graph.csr import MAX_VERTICES
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.labels import numbered

_IN_MEMORY = 32 << 20
_HASHED_FROM = 1 << 18  # with fewer edges, NumPy is done before the compiled table has loaded
_ASCENDING = "every line has u < v, as lists of undirected edges do; if so, pass --undirected"

Renumber = Callable[[np.ndarray], np.ndarray]
_Kept = np.ndarray | scratch.Spilled
_Chunk = tuple[_Kept, _Kept, _Kept | None]


def graph_of(
    source: Source, chunks: Sequence[Callable[[], Arcs]], count: int, ids: VertexIds, directed: bool
) -> Read:
    """Where every reader's `count` edges become a graph. Their ends are vertex numbers."""
    if read := built_on_device(source, chunks, count, ids, directed):
        return read
    builder = Builder(directed, keep=source.keeps_repeats)
    parallel.each(lambda chunk: builder.add(*chunk()), chunks, "Sorting edges")
    built = builder.finish(ids)
    return Read(built.graph, History(repeats=built.repeats))


def built_on_device(
    source: Source,
    chunks: Sequence[Callable[[], Arcs]],
    count: int,
    ids: VertexIds | None,
    directed: bool | None,
    on_device: bool = False,
) -> Read | None:
    """The same, if a GPU takes the work. With no `ids`, it numbers the integers that occur."""
    stopwatch.begin_building()
    rules = directed is not False, source.keeps_repeats
    if not (built := device_build.build(chunks, count, ids, *rules, on_device)):
        return None
    source.notes += [_ASCENDING] * (directed is None and built.ascending)
    return Read(built.graph, History(repeats=built.repeats))


def of_listed(source: Source, vertices: Sequence[Any], edges: Arcs, directed: bool) -> Read:
    """The graph of a list of distinct ids, and of edges whose ends are places in that list."""
    source.expect_vertices(len(vertices))
    labels, numbers = numbered(vertices)
    arcs = Arcs(numbers[edges.sources], numbers[edges.targets], edges.weights)
    read = graph_of(source, [lambda: arcs], len(arcs.sources), labels.ids, directed)
    return replace(read, labels=labels)


class Edges:
    """Edges between integers, in chunks and in no order. Threads may add to it at once."""

    def __init__(self, weight_fault: str | None = None) -> None:
        self.count = 0
        self.ascending = True
        """Whether every source is less than its target."""
        self.low, self.high = 2**64, -(2**63)
        self.weighted = True
        self.weight_fault = weight_fault
        """Why the weights are to be left out of the graph."""
        self._chunks: list[_Chunk] = []
        self._alone: list[_Chunk] = []
        self._lock = threading.Lock()
        self._spill = scratch.Spill(_IN_MEMORY)
        weakref.finalize(self, self._spill.close)

    def __iter__(self) -> Iterator[Arcs]:
        """The chunks that have been added so far."""
        for sources, targets, weights in self._chunks.copy():
            yield Arcs(sources[:], targets[:], None if weights is None else weights[:])

    @property
    def fits_one_type(self) -> bool:
        return self.low >= 0 or self.high < 2**63

    @property
    def has_weights(self) -> bool:
        kept = self.weighted and not self.weight_fault
        return kept and any(chunk[2] is not None for chunk in self._chunks)

    def add(self, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> None:
        if not len(sources):
            return
        dtype = self._admit(sources, targets)
        sources, targets = sources.astype(dtype), targets.astype(dtype)
        ascending = self.ascending and bool((sources < targets).all())
        kept = None if weights is None else self._spill.keep(weights.copy())
        chunk = (self._spill.keep(sources), self._spill.keep(targets), kept)
        with self._lock:
            self._chunks.append(chunk)
            self.count += len(sources)
            self.ascending &= ascending

    def add_vertices(self, ids: np.ndarray, side: int = 0) -> None:
        """Add vertices that may have no edge, as sources or with side 1 as targets."""
        if len(ids):
            ids = ids.astype(self._admit(ids))
            self._alone.append((ids[:0], ids, None) if side else (ids, ids[:0], None))

    def mark_ends(self, place: Renumber, sources: np.ndarray, targets: np.ndarray) -> None:
        """Set a flag in `sources` at the place of each source, and likewise for the targets."""

        def mark(chunk: _Chunk) -> None:
            sources[place(chunk[0][:])] = targets[place(chunk[1][:])] = True

        parallel.each(mark, self._chunks + self._alone, "Numbering vertices")

    def _admit(self, *columns: np.ndarray) -> type[np.integer]:
        """Widen the range of ids to cover these, and return the type to keep them in."""
        low = min(int(column.min()) for column in columns)
        high = max(int(column.max()) for column in columns)
        with self._lock:
            self.low, self.high = min(self.low, low), max(self.high, high)
        return np.uint32 if low >= 0 and high < 2**32 else np.int64 if high < 2**63 else np.uint64

    def vertices(self, source: Source) -> tuple[VertexIds, Renumber]:
        """The ids that occur, and the function from ends to vertex numbers."""
        stopwatch.begin_building()
        if not self.count and not self._alone:
            raise source.error("the file holds no edges")
        dtype = np.int64 if self.high < 2**63 else np.uint64
        if self.high - self.low < max(1 << 16, min(2 * self.count, MAX_VERTICES)):
            return self._dense_ids(dtype)
        listed, renumber = self._sparse_ids(dtype)
        source.expect_vertices(len(listed))
        return VertexIds.ascending(listed), renumber

    def build(
        self,
        source: Source,
        ids: VertexIds,
        renumber: Sequence[Renumber],
        directed: bool,
        *more: Arcs,
    ) -> Read:
        """The graph, given how to number each end, and `more` edges that are numbered already.

        This uses the edges up.
        """
        chunks = self._numbered(renumber)
        chunks += [partial(Arcs, *one) for one in more]
        count = self.count + sum(len(one.sources) for one in more)
        try:
            return self._finished(graph_of(source, chunks, count, ids, directed))
        finally:
            self._chunks.clear()
            self._spill.close()

    def _numbered(self, renumber: Sequence[Renumber]) -> list[Callable[[], Arcs]]:
        weighted, fractions = self.has_weights, self._has_fractions()

        def arcs(sources: _Kept, targets: _Kept, kept: _Kept | None) -> Arcs:
            weights = kept[:] if weighted and kept is not None else None
            if weights is not None and fractions:
                weights = weights.astype(np.float64)
            return Arcs(renumber[0](sources[:]), renumber[1](targets[:]), weights)

        return [partial(arcs, *chunk) for chunk in self._chunks]

    def _finished(self, read: Read) -> Read:
        return replace(read, graph=read.graph.described(weight_fault=self.weight_fault))

    def build_listed(self, source: Source, directed: bool | None) -> Read:
        """The graph of the ids that occur. It is directed unless something says otherwise."""
        chunks = self._numbered([np.asarray] * 2)
        if not self._alone and (
            read := built_on_device(source, chunks, self.count, None, directed)
        ):
            return self._finished(read)
        if directed is None:
            self.note_if_ascending(source)
        ids, renumber = self.vertices(source)
        return self.build(source, ids, [renumber] * 2, directed is not False)

    def build_numbered(self, source: Source, vertices: int, directed: bool, first: int = 1) -> Read:
        """The graph whose vertices count from `first`, whether they occur or not."""
        ids = VertexIds(vertices, first)
        return self.build(source, ids, [lambda ends: ends - first] * 2, directed)

    def note_if_ascending(self, source: Source) -> None:
        if self.ascending and self.count:
            source.notes.append(_ASCENDING)

    def _has_fractions(self) -> bool:
        """Whether huge integer weights in some chunks meet reals that no integer type holds."""
        columns = [weights for _, _, weights in self._chunks if weights is not None]
        reals = [weights for weights in columns if weights.dtype.kind == "f"]
        if len(reals) in (0, len(columns)):
            return False
        blocks = (weights[:] for weights in reals)
        return any((b != np.rint(b)).any() or np.abs(b).max() >= 2**63 for b in blocks)

    def _dense_ids(self, dtype: type[np.integer]) -> tuple[VertexIds, Renumber]:
        low = self.low
        seen = np.zeros(self.high - low + 1, bool)

        def shifted(ends: np.ndarray) -> np.ndarray:
            if ends.dtype == np.uint64:
                return (ends - np.uint64(low)).astype(np.int64)
            return np.subtract(ends, low, dtype=np.int64)

        self.mark_ends(shifted, seen, seen)
        if seen.all() and self.high < 2**63:
            return VertexIds(len(seen), low), shifted if low else lambda ends: ends
        listed = np.flatnonzero(seen).astype(dtype) + dtype(low)
        numbers = np.cumsum(seen, dtype=np.uint32)
        numbers -= 1
        return VertexIds.ascending(listed), lambda ends: numbers[shifted(ends)]

    def _sparse_ids(self, dtype: type[np.integer]) -> tuple[np.ndarray, Renumber]:
        ends = [end for chunk in self._chunks + self._alone for end in chunk[:2]]
        if self.count < _HASHED_FROM:
            listed = np.unique(np.concatenate([end[:].astype(dtype) for end in ends]))
            return listed, lambda column: np.searchsorted(listed, column.astype(dtype))
        from eegraph_tune.graph.id_table import IdTable

        table = IdTable([partial(end.__getitem__, slice(None)) for end in ends], dtype)
        return table.listed, table.places
