"""The GAP Benchmark Suite's .sg and .wsg. A directed file repeats its arcs, transposed."""

from dataclasses import replace

from eegraph_tune.formats import compressed_rows
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import WEIGHT_VARIANTS, WEIGHTED_ARC, Stored
from eegraph_tune.formats.source import Source

_HEADER = 17


def _sizes(source: Source) -> tuple[int, int]:
    arcs, vertices = source.numbers("<u8", 2, 1)
    copies = 2 if source.head[0] else 1
    plain, weighted = (_HEADER + copies * (8 * vertices + 8 + size * arcs) for size in (4, 8))
    return plain, weighted


def _recognise(source: Source) -> bool:
    return source.head[0] < 2 and source.size in _sizes(source)


def _resembles(source: Source) -> bool:
    arcs, vertices = source.numbers("<u8", 2, 1)
    plausible = source.head[0] < 2 and 0 < vertices < 2**31 and arcs < 2**40
    return plausible and compressed_rows.rising_from_zero(source, "<u8", vertices, _HEADER, arcs)


def _read(source: Source, options: ReadOptions) -> Read:
    arcs, vertices = source.numbers("<u8", 2, 1)
    plain, weighted = _sizes(source)
    source.expect_size(
        plain, weighted, claim=f"a GAP graph of {vertices:,} vertices and {arcs:,} arcs"
    )
    offsets = Stored.of(source, "<i8", vertices + 1, _HEADER)
    if source.size == plain:
        targets, weights = Stored.of(source, "<i4", arcs, offsets.end), None
    else:
        kind = "<f4" if options.variant == "real" else "<i4"
        targets, weights = Stored.of(source, WEIGHTED_ARC, arcs, offsets.end).split(kind)
    read = compressed_rows.read(vertices, offsets, targets, weights)
    if source.head[0]:
        return read
    if not compressed_rows.is_symmetric(read.graph):
        raise source.error("the header says undirected, but some arcs have no reverse", byte=0)
    return replace(read, graph=replace(read.graph, directed=False))


FORMAT = Format(
    "gap", _recognise, _read, aliases=("sg", "wsg"), variants=WEIGHT_VARIANTS, resembles=_resembles
)
