"""Edges as little-endian integers with no header: plain pairs, and Graph500's files.

Graph500 packs an edge in 12 bytes or leaves it in 16, and keeps any weights in NAME.weights.
"""

import numpy as np

from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import Stored
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import parallel


def _first_words(source: Source) -> np.ndarray:
    return np.frombuffer(source.head, "<u4", len(source.head) // 4)


def _edges(source: Source, dtype: str, width: int, beside: Source | None = None) -> Edges:
    """A row of `width` integers an edge. A third holds the upper 16 bits of each end."""
    size = np.dtype(dtype).itemsize * width
    count, extra = divmod(source.size, size)
    if extra:
        cause = f"the file is cut short: each edge takes {size} bytes, and the last has {extra}"
        raise source.error(cause, byte=source.size - extra)
    table, edges, weights = source.array(dtype, count * width).reshape(-1, width), Edges(), None
    if beside:
        beside.expect_size(4 * count, claim=f"the weights of {count:,} edges")
        weights = Stored.of(beside, "<f4", count, 0).finite()

    def add(span: slice) -> None:
        ends = table[span, :2]
        if width == 3:
            ends = ends.astype(np.int64)
            ends |= table[span].view("<i2")[:, 4:].astype(np.int64) << 32
        edges.add(ends[:, 0], ends[:, 1], None if weights is None else weights[span])

    parallel.each(add, parallel.spans(count), "Reading")
    if edges.low < 0:
        raise source.error(f"the id {edges.low} is negative, which is out of range")
    return edges


def _read_pairs(source: Source, options: ReadOptions) -> Read:
    if not (bits := options.variant):
        bits, other = ("32", "64") if _first_words(source)[1::2].any() else ("64", "32")
        source.notes.append(f"the ids look {bits}-bit; --format pairs:{other} overrules that")
    return _edges(source, f"<u{int(bits) // 8}", 2).build_listed(source, options.directed)


def _graph500_variant(source: Source) -> str | None:
    """With ids below 2^32, every third word of a packed file is 0, and every second of another."""
    words = _first_words(source)
    for variant, step in (("unpacked", 2), ("packed", 3)):
        if len(words) > step and words.any() and not words[step - 1 :: step].any():
            return variant
    return None


def _read_graph500(source: Source, options: ReadOptions) -> Read:
    if not options.format:
        source.notes.append("with no header, the format is a guess; --format overrules it")
    row = ("<i8", 2) if (options.variant or _graph500_variant(source)) == "unpacked" else ("<u4", 3)
    edges = _edges(source, *row, source.companion(source.filename + ".weights"))
    return edges.build_listed(source, bool(options.directed))


PAIRS = Format("pairs", read=_read_pairs, aliases=("raw",), variants=("32", "64"))
GRAPH500 = Format(
    "graph500", read=_read_graph500, variants=("packed", "unpacked"), resembles=_graph500_variant
)
