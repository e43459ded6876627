"""Raw pairs of little-endian integers, with no header. Nothing in such a file says what it is."""

import numpy as np

from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import parallel


def records(source: Source, dtype: str, width: int) -> np.ndarray:
    """The whole file, as one row of `width` integers an edge."""
    size = np.dtype(dtype).itemsize * width
    if extra := source.size % size:
        cause = f"the file is cut short: each edge takes {size} bytes, and the last has {extra}"
        raise source.error(cause, byte=source.size - extra)
    return source.array(dtype, source.size // size * width).reshape(-1, width)


def first_words(source: Source) -> np.ndarray:
    return np.frombuffer(source.head, "<u4", len(source.head) // 4)


def _read(source: Source, options: ReadOptions) -> Read:
    bits = options.variant
    if not bits:
        bits, other = ("32", "64") if first_words(source)[1::2].any() else ("64", "32")
        source.notes.append(f"the ids look {bits}-bit; --format pairs:{other} overrules that")
    table = records(source, f"<u{int(bits) // 8}", 2)
    edges = Edges()
    spans = parallel.spans(len(table))
    parallel.each(lambda span: edges.add(table[span, 0], table[span, 1], None), spans, "Reading")
    return edges.build_listed(source, options.directed)


FORMAT = Format("pairs", read=_read, aliases=("raw",), variants=("32", "64"))
