"""Galois's binary .gr, versions 1 and 2: four counts, row ends, targets, then edge values."""

import struct

import numpy as np

from eegraph_tune.formats import compressed_rows, losses
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import WEIGHT_VARIANTS, Stored
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.csr import Graph

_HEADER = 32


def _sizes(source: Source) -> list[int]:
    """Galois itself disagrees on whether an odd number of version 2 targets is padded."""
    version, value_size, vertices, arcs = source.numbers("<u8", 4)
    size = _HEADER + 8 * vertices + (4 * version + value_size) * arcs
    padded = size + 4 * version * (arcs % 2)
    return [padded] if version == 1 and value_size else [size, padded]


def _recognise(source: Source) -> bool:
    version, value_size, vertices, _ = source.numbers("<u8", 4)
    return version in (1, 2) and value_size <= 64 and vertices > 0 and source.size in _sizes(source)


def _resembles(source: Source) -> bool:
    version, value_size, vertices, arcs = source.numbers("<u8", 4)
    ends = source.numbers("<u8", min(vertices, 64, max(0, source.size - _HEADER) // 8), _HEADER)
    plausible = 0 < version < 10 and value_size in (0, 4, 8) and 0 < vertices < 2**40
    return plausible and ends == sorted(ends) and max(ends, default=0) <= arcs


def _read(source: Source, options: ReadOptions) -> Read:
    version, value_size, vertices, arcs = source.numbers("<u8", 4)
    if version not in (1, 2):
        raise source.error(f"it is version {version} of Galois's format; 1 and 2 are known", byte=0)
    claim = f"a Galois graph of {vertices:,} vertices and {arcs:,} arcs"
    source.expect_size(*_sizes(source), claim=claim)
    ends = Stored.of(source, "<u8", vertices, _HEADER)
    targets = Stored.of(source, f"<u{4 * version}", arcs, ends.end)
    weights = None
    if value_size in (1, 2, 4, 8):
        weights = Stored.of(source, f"<u{value_size}", arcs, source.size - value_size * arcs)
        weights = compressed_rows.typed(weights, options, "galois") if value_size > 2 else weights
    elif value_size:
        source.notes.append(f"the edge values have {value_size} bytes, so they were ignored")
    read = compressed_rows.read(vertices, ends, targets, weights, row_ends=True)
    return compressed_rows.paired(read, options)


def _write(graph: Graph, destination: Destination) -> None:
    losses.ids(graph, destination, 0)
    losses.direction(graph, destination)
    weights = graph.weights
    kind = None if weights is None else _value_type(graph, weights)
    if weights is not None and kind is not None:
        losses.weight_type(weights, kind, destination, "galois")
    with destination.open() as file:
        value_size = 0 if kind is None else kind.itemsize
        file.write(struct.pack("<4Q", 1, value_size, graph.vertices, graph.edges))
        compressed_rows.write(file, "<u8", graph.offsets[1:])
        compressed_rows.write(file, "<u4", graph.targets)
        file.write(bytes(4 * (graph.edges % 2)))
        if weights is not None and kind is not None:
            compressed_rows.write(file, kind, weights)


def _value_type(graph: Graph, weights: np.ndarray) -> np.dtype:
    if weights.dtype.kind == "f":
        return weights.dtype
    fits = graph.weight_range.low >= -(2**30) and graph.weight_range.high < 2**31
    return np.dtype("<i4" if fits else "<i8")


FORMAT = Format(
    "galois",
    _recognise,
    _read,
    _write,
    suffixes=(".galois", ".sgr", ".tgr"),
    variants=WEIGHT_VARIANTS,
    resembles=_resembles,
)
