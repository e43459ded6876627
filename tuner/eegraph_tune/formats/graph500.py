"""Graph500's edge files, packed in 12 bytes an edge or unpacked in 16, with NAME.weights."""

import numpy as np

from eegraph_tune.formats import pairs
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import Stored
from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import parallel


def _guess(source: Source) -> str | None:
    """With ids below 2^32, every third word of a packed file is 0, and every second of another."""
    words = pairs.first_words(source)
    for variant, step in (("unpacked", 2), ("packed", 3)):
        if len(words) > step and words.any() and not words[step - 1 :: step].any():
            return variant
    return None


def _read(source: Source, options: ReadOptions) -> Read:
    packed = (options.variant or _guess(source)) != "unpacked"
    table = pairs.records(source, "<u4", 3) if packed else pairs.records(source, "<i8", 2)
    weights = _weights(source, len(table))
    if not options.format:
        source.notes.append(
            "Graph500 files have no header, so this is a guess; --format overrules it"
        )
    edges = Edges()

    def add(span: slice) -> None:
        ends = table[span, :2].astype(np.int64)
        if packed:
            ends |= table[span].view("<i2")[:, 4:].astype(np.int64) << 32
        if ends.min() < 0:
            byte = (span.start + int((ends < 0).any(axis=1).argmax())) * table.strides[0]
            raise source.error("an id is negative, which is out of range", byte=byte)
        edges.add(ends[:, 0], ends[:, 1], None if weights is None else weights[span])

    parallel.each(add, parallel.spans(len(table)), "Reading")
    return edges.build_listed(source, bool(options.directed))


def _weights(source: Source, count: int) -> np.ndarray | None:
    beside = source.companion(source.filename + ".weights")
    if beside is None:
        return None
    beside.expect_size(4 * count, claim=f"the weights of {count:,} edges")
    weights = Stored.of(beside, "<f4", count, 0)
    weights.require(np.isfinite, "the weight {} is not a finite number")
    return weights.values


FORMAT = Format(
    "graph500",
    read=_read,
    variants=("packed", "unpacked"),
    resembles=lambda source: _guess(source) is not None,
)
