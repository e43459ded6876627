"""Gunrock 2's .csr: rows, columns and entries, then offsets, targets and real values."""

from eegraph_tune.formats import compressed_rows, ecl, matrices
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import Stored
from eegraph_tune.formats.source import Source


def _fits(source: Source) -> bool:
    rows, _, arcs, first = source.numbers("<u4", 4)
    closed = source.numbers("<u4", 1, 12 + 4 * rows) == [arcs]
    return rows > 0 and first == 0 and source.size == 16 + 4 * rows + 8 * arcs and closed


def _recognise(source: Source) -> bool:
    rows, columns = source.numbers("<u4", 2)
    return rows == columns and _fits(source)


def _resembles(source: Source) -> bool:
    rows, columns, arcs = source.numbers("<u4", 3)
    rising = compressed_rows.rising_from_zero(source, "<u4", rows + 1, 12, arcs)
    return _fits(source) or (rows == columns > 0 and arcs > 0 and rising)


def _read(source: Source, options: ReadOptions) -> Read:
    if not _recognise(source) and ecl.FORMAT.recognises(source):  # Gunrock 0.4
        return ecl.FORMAT.load(source, options)
    rows, columns, arcs = source.numbers("<u4", 3)
    claim = f"a Gunrock graph of {rows:,} vertices and {arcs:,} arcs"
    source.expect_size(16 + 4 * rows + 8 * arcs, claim=claim)
    matrices.expect_square(source, rows, columns)
    offsets = Stored.of(source, "<i4", rows + 1, 12)
    targets = Stored.of(source, "<i4", arcs, offsets.end)
    weights = Stored.of(source, "<f4", arcs, targets.end)
    return compressed_rows.paired(compressed_rows.read(rows, offsets, targets, weights), options)


FORMAT = Format("gunrock", _recognise, _read, resembles=_resembles)
