"""What the formats share that store a graph row by row: checks, building, and writing arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from eegraph_tune.formats.base import Destination, Read, ReadOptions
from eegraph_tune.formats.edges import graph_of
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs, arcs_in, rows_of
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support import progress

WEIGHT_VARIANTS = ("integer", "real")
"""For formats that do not record the type of their weights."""


@dataclass(frozen=True)
class Stored:
    """An array in a binary file, which knows the byte of each of its values."""

    source: Source
    values: np.ndarray
    at: int

    @staticmethod
    def of(source: Source, dtype: DTypeLike, count: int, at: int) -> "Stored":
        return Stored(source, source.array(dtype, count, at), at)

    @property
    def end(self) -> int:
        return self.at + self.values.nbytes

    def require(self, holds: Callable[[np.ndarray], np.ndarray], cause: str) -> None:
        """Refuse the first value for which `holds` is false. `{}` in `cause` is that value."""

        def check(span: slice) -> None:
            if not (good := holds(self.values[span])).all():
                self.refuse(span.start + int(good.argmin()), cause)

        parallel.each(check, parallel.spans(len(self.values)), "Checking")

    def refuse(self, place: int, cause: str) -> None:
        byte = self.at + place * self.values.strides[0]
        raise self.source.error(cause.format(self.values[place]), byte=byte)

    def finite(self) -> np.ndarray:
        """The values, as weights."""
        if self.values.dtype.kind == "f":
            self.require(np.isfinite, "the weight {} is not a finite number")
        return self.values

    def typed(self, options: ReadOptions, name: str) -> "Stored":
        """Weights whose type the file does not record, as integers or reals. A guess is noted."""
        size = self.values.itemsize
        bits, real = self.values.view(f"<i{size}"), options.variant == "real"
        if not options.variant and bits.any():
            real = _looks_real(bits)
            chosen, other = WEIGHT_VARIANTS[:: -1 if real else 1]
            self.source.notes.append(
                f"the file does not record the type of its weights: they look {chosen}, "
                f"and --format {name}:{other} overrules that"
            )
        unsigned = size == 4 and bits.min(initial=0) < -(2**30)  # far likelier than so negative
        kind = "f" if real else "u" if unsigned else "i"
        return replace(self, values=bits.view(f"<{kind}{size}"))


def read(
    vertices: int,
    offsets: Stored,
    targets: Stored,
    weights: Stored | None,
    options: ReadOptions,
    row_ends: bool = False,
) -> Read:
    """Check a file's arrays and build its graph.

    `offsets` holds row starts, with or without the closing entry, or else `row_ends`.
    """
    offsets.source.expect_vertices(vertices)
    arcs, stored = len(targets.values), offsets.values
    offsets.require(lambda v: (v >= 0) & (v <= arcs), f"offset {{}} is outside 0 to {arcs:,}")
    if (falls := stored[1:] < stored[:-1]).any():
        offsets.refuse(int(falls.argmax()) + 1, "the offsets decrease, to {}")
    if not row_ends and stored[0]:
        offsets.refuse(0, "the first offset is {}, not 0")
    if (row_ends or len(stored) > vertices) and stored[-1] != arcs:
        offsets.refuse(len(stored) - 1, f"the last offset is {{}}, but there are {arcs:,} arcs")
    out_of_range = f"target {{}} is out of range: the vertices are 0 to {vertices - 1:,}"
    targets.require(lambda v: (v >= 0) & (v < vertices), out_of_range)
    starts = np.full(vertices + 1, arcs, np.int64)
    starts[0] = 0
    starts[row_ends : row_ends + len(stored)] = stored
    read = build(offsets.source, starts, targets.values, weights.finite() if weights else None)
    return paired(read, options)


def build(
    source: Source, offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray | None
) -> Read:
    """The graph of checked rows, which may be unsorted and have repeats. Ids count from 0."""

    def arcs(span: slice) -> Arcs:
        own_weights = None if weights is None else weights[span]
        return Arcs(rows_of(offsets, span), targets[span], own_weights)

    chunks = [partial(arcs, span) for span in parallel.spans(len(targets))]
    return graph_of(source, chunks, len(targets), VertexIds(len(offsets) - 1), directed=True)


def paired(read: Read, options: ReadOptions) -> Read:
    """For a format with only arcs: undirected if each has its reverse, unless told otherwise."""
    if options.directed or not is_symmetric(read.graph):
        return read
    return replace(read, graph=read.graph.described(directed=False))


def is_symmetric(graph: Graph) -> bool:
    """Whether the arcs and their reverses have equal sums of 64-bit hashes."""

    def imbalance(span: slice) -> int:
        sources, targets, weights = arcs_in(graph, span)
        keys = np.minimum(sources, targets).astype(np.uint64) << 32 | np.maximum(sources, targets)
        if weights is not None:
            keys = _scrambled(keys) + weights.view(f"u{weights.itemsize}")
        signs = (sources < targets).astype(np.int8) - (sources > targets)
        return int((_scrambled(keys).view(np.int64) * signs).sum())

    return sum(parallel.each(imbalance, parallel.spans(graph.edges, 1 << 17))) % 2**64 == 0


def _scrambled(words: np.ndarray) -> np.ndarray:
    for odd in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53, 0x9E3779B97F4A7C15):
        words = (words + 1) * odd
        words ^= words >> 32
    return words


def _looks_real(bits: np.ndarray) -> bool:
    """As reals, the bits of everyday integers are tiny, huge or NaN."""
    probe = bits[:: max(1, len(bits) >> 16)]
    with np.errstate(invalid="ignore"):
        sizes = np.abs(probe[probe != 0].view(f"<f{bits.itemsize}"))
        return bool(len(sizes)) and bool(np.mean((sizes > 1e-20) & (sizes < 1e20)) >= 0.9)


def note_weight_type(weights: np.ndarray, stored: np.dtype, to: Destination, name: str) -> None:
    """Say how to read back weights whose type the file does not record, and a reader may miss."""
    kind = "real" if stored.kind == "f" else "integer"
    if kind == "real" or stored.itemsize > 4 or weights.max(initial=0) >= 2**28:
        to.notes.append(
            f"the weights are {8 * stored.itemsize}-bit {kind}s, which the file does not record; "
            f"--format {name}:{kind} reads them back"
        )


def write(file: IO[bytes], dtype: DTypeLike, *columns: np.ndarray) -> None:
    """Write an array, or several interleaved, in another type."""
    with progress.step("Writing", len(columns[0])) as advance:
        for span in parallel.spans(len(columns[0])):
            file.write(np.stack([column[span].astype(dtype) for column in columns], axis=1).data)
            advance(span.stop - span.start)
