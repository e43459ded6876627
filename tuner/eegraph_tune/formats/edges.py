"""Collects edges under the user's ids, numbers the vertices, and hands them to the builder."""

import threading
import unicodedata
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.formats.base import History, Read
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import parallel, scratch
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.build import Builder
from eegraph_tune.graph.csr import MAX_VERTICES
from eegraph_tune.graph.ids import VertexIds

_IN_MEMORY = 32 << 20
_MERGED_AT_ONCE = 16  # chunks whose distinct ids are held before they join the rest

Renumber = Callable[[np.ndarray], np.ndarray]
_Kept = np.ndarray | scratch.Spilled
_Chunk = tuple[_Kept, _Kept, _Kept | None]


class Edges:
    """Edges in chunks, in no particular order. Threads may add to it at once.

    Ends are integer ids, or else all of them are codes that `numbered` gave for names.
    """

    def __init__(self) -> None:
        self.count = 0
        self.ascending = True
        """Whether every source is less than its target."""
        self.low, self.high = 2**64, -(2**63)
        self.weight_fault: str | None = None
        """Why the weights are to be left out of the graph."""
        self._chunks: list[_Chunk] = []
        self._alone: list[_Chunk] = []
        self._codes: dict[Any, int] = {}
        self._lock = threading.Lock()
        self._spill = scratch.Spill(_IN_MEMORY)
        weakref.finalize(self, self._spill.close)

    def __iter__(self) -> Iterator[Arcs]:
        """The chunks that have been added so far."""
        for sources, targets, weights in self._chunks.copy():
            yield Arcs(sources[:], targets[:], None if weights is None else weights[:])

    @property
    def named(self) -> bool:
        return bool(self._codes)

    @property
    def fits_one_type(self) -> bool:
        return self.low >= 0 or self.high < 2**63

    def has(self, name: str) -> bool:
        return name in self._codes

    def numbered(self, names: Sequence[Any]) -> np.ndarray:
        """A code for each name, to add in its place."""
        with self._lock:
            codes = self._codes
            return np.array([codes.setdefault(name, len(codes)) for name in names], np.int64)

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
            self.ascending &= ascending and not self._codes

    def add_vertices(self, ids: np.ndarray, side: int = 0) -> None:
        """Add vertices that may have no edge, as sources or with side 1 as targets."""
        if len(ids):
            ids = ids.astype(self._admit(ids))
            self._alone.append((ids[:0], ids, None) if side else (ids, ids[:0], None))

    def sides(self, count: int, renumber: Renumber) -> np.ndarray:
        """Two rows, which say whether each vertex occurs as a source and as a target."""
        occurs = np.zeros((2, count), bool)

        def mark(chunk: _Chunk) -> None:
            occurs[0, renumber(chunk[0][:])] = occurs[1, renumber(chunk[1][:])] = True

        parallel.each(mark, self._chunks + self._alone, "Telling the sides apart")
        return occurs

    def _admit(self, *columns: np.ndarray) -> type[np.integer]:
        """Widen the range of ids to cover these, and return the type to keep them in."""
        low = min(int(column.min()) for column in columns)
        high = max(int(column.max()) for column in columns)
        with self._lock:
            self.low, self.high = min(self.low, low), max(self.high, high)
        return np.uint32 if low >= 0 and high < 2**32 else np.int64 if high < 2**63 else np.uint64

    def vertices(self, source: Source) -> tuple[VertexIds, Renumber]:
        """The ids that occur, and the function from ends to vertex numbers."""
        if not self.count and not self._alone:
            raise source.error("the file holds no edges")
        if self._codes:
            return self._names(source)
        if self.high - self.low < max(1 << 16, min(2 * self.count, MAX_VERTICES)):
            return self._dense_ids()
        listed = self._sparse_ids()
        source.expect_vertices(len(listed))
        return VertexIds.ascending(listed), lambda ends: places(listed, ends)

    def build(
        self,
        source: Source,
        ids: VertexIds,
        renumber: Renumber,
        directed: bool,
        renumber_targets: Renumber | None = None,
    ) -> Read:
        """The graph. This uses the edges up."""
        builder = Builder(directed, keep=source.keeps_repeats)
        fractions = self._has_fractions()

        def add(chunk: _Chunk) -> None:
            weights = None if chunk[2] is None or self.weight_fault else chunk[2][:]
            if weights is not None and fractions:
                weights = weights.astype(np.float64)
            builder.add(renumber(chunk[0][:]), (renumber_targets or renumber)(chunk[1][:]), weights)

        try:
            parallel.each(add, self._chunks, "Sorting edges")
        finally:
            self._chunks.clear()
            self._spill.close()
        built = builder.finish(ids)
        graph = replace(built.graph, weight_fault=self.weight_fault)
        return Read(graph, History(repeats=built.repeats))

    def build_listed(
        self,
        source: Source,
        directed: bool | None,
        vertices: tuple[VertexIds, Renumber] | None = None,
    ) -> Read:
        """The graph of the ids that occur. It is directed unless something says otherwise."""
        if directed is None and self.ascending and self.count:
            source.notes.append(
                "every line has u < v, as lists of undirected edges do; if so, pass --undirected"
            )
        return self.build(source, *(vertices or self.vertices(source)), directed is not False)

    def build_numbered(self, source: Source, vertices: int, directed: bool) -> Read:
        """The graph whose vertices are 1 to `vertices`, whether they occur or not."""
        return self.build(source, VertexIds(vertices, 1), lambda ends: ends - 1, directed)

    def _has_fractions(self) -> bool:
        """Whether huge integer weights in some chunks meet reals that no integer type holds."""
        columns = [weights for _, _, weights in self._chunks if weights is not None]
        reals = [weights for weights in columns if weights.dtype.kind == "f"]
        if len(reals) in (0, len(columns)):
            return False
        blocks = (weights[:] for weights in reals)
        return any((b != np.rint(b)).any() or np.abs(b).max() >= 2**63 for b in blocks)

    def _dense_ids(self) -> tuple[VertexIds, Renumber]:
        low = self.low
        seen = np.zeros(self.high - low + 1, bool)

        def shifted(ends: np.ndarray) -> np.ndarray:
            if ends.dtype == np.uint64:
                return (ends - np.uint64(low)).astype(np.int64)
            return np.subtract(ends, low, dtype=np.int64)

        def mark(chunk: _Chunk) -> None:
            seen[shifted(chunk[0][:])] = seen[shifted(chunk[1][:])] = True

        parallel.each(mark, self._chunks + self._alone, "Numbering vertices")
        if seen.all() and self.high < 2**63:
            return VertexIds(len(seen), low), shifted if low else lambda ends: ends
        listed = np.flatnonzero(seen).astype(self._id_type) + self._id_type(low)
        numbers = np.cumsum(seen, dtype=np.uint32)
        numbers -= 1
        return VertexIds.ascending(listed), lambda ends: numbers[shifted(ends)]

    @property
    def _id_type(self) -> type[np.integer]:
        return np.int64 if self.high < 2**63 else np.uint64

    def _sparse_ids(self) -> np.ndarray:
        def occurring(chunk: _Chunk) -> np.ndarray:
            return _distinct([chunk[0][:], chunk[1][:]]).astype(self._id_type)

        listed: np.ndarray = np.empty(0, self._id_type)
        chunks, done = self._chunks + self._alone, 0
        while done < len(chunks):  # batches grow with the ids, so merging stays linear
            batch = max(_MERGED_AT_ONCE, len(listed) * len(chunks) // (self.count + 1))
            listed = _distinct([listed, *parallel.each(occurring, chunks[done:][:batch])])
            done += batch
        return listed

    def _names(self, source: Source) -> tuple[VertexIds, Renumber]:
        names = list(self._codes)
        try:
            "".join(names).encode()
        except UnicodeError:
            names = as_windows_text(names)
            source.notes.append("the names are not UTF-8, and were read as Windows-1252")
        if pair := _lookalikes(names):
            source.notes.append(
                f"the names {pair[0]!a} and {pair[1]!a} differ only in case, spacing or Unicode "
                "form; they are separate vertices"
            )
        order = np.array(sorted(range(len(names)), key=names.__getitem__))
        numbers = np.empty(len(names), np.uint32)
        numbers[order] = np.arange(len(names))
        listed = np.array(names, np.dtypes.StringDType())[order]
        return VertexIds(len(names), listed=listed), lambda codes: numbers[codes]


def places(listed: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Where each end belongs in an ascending array. Sorted queries miss the cache far less."""
    order = ends.argsort()
    found = np.empty(len(ends), np.uint32)
    found[order] = np.searchsorted(listed, ends[order].astype(listed.dtype))
    return found


def _distinct(parts: list[np.ndarray]) -> np.ndarray:
    values = np.concatenate(parts)
    values.sort()
    return values[np.append(True, values[1:] != values[:-1])]


def _lookalikes(names: list[str]) -> tuple[str, str] | None:
    """Two names that a reader would take for one."""
    joined = "\n".join(names)
    if joined.isascii():  # most are, and a table of every name is slow
        one_case = joined.islower() or joined.upper() == joined
        if one_case or len(set(map(str.lower, names))) == len(names):
            return None
    first: dict[str, str] = {}
    for name in names:
        other = first.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if other is not name:
            return other[:60], name[:60]
    return None


def as_windows_text(names: list[str]) -> list[str]:
    """Five bytes mean nothing in Windows-1252; they keep their Latin-1 meaning, and so differ."""
    table = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)}
    raw = (name.encode("utf-8", "surrogateescape") for name in names)
    return [name.decode("latin-1").translate(table) for name in raw]
