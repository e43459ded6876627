"""ECL's .egr, which is also Gunrock 0.4's .bin: two counts, offsets, targets, optional weights."""

from eegraph_tune.formats import compressed_rows, subway
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import WEIGHT_VARIANTS, Stored
from eegraph_tune.formats.source import Source


def _sizes(source: Source) -> tuple[int, int]:
    vertices, arcs = source.numbers("<u4", 2)
    return 12 + 4 * vertices + 4 * arcs, 12 + 4 * vertices + 8 * arcs


def _resembles(source: Source) -> bool:
    """The closing offset is what tells this format from Subway's."""
    vertices, arcs, first = source.numbers("<u4", 3)
    closed = source.numbers("<u4", 1, 8 + 4 * vertices) == [arcs] and source.size > 8 + 4 * vertices
    return vertices > 0 and first == 0 and closed


def _recognise(source: Source) -> bool:
    """With one arc, Subway's layout may fit as well, and only the name is left to go by."""
    if subway.FORMAT.recognises(source) and source.filename.endswith(subway.FORMAT.suffixes):
        return False
    return source.size in _sizes(source) and _resembles(source)


def _read(source: Source, options: ReadOptions) -> Read:
    vertices, arcs = source.numbers("<u4", 2)
    claim = f"an ECL graph of {vertices:,} vertices and {arcs:,} arcs"
    source.expect_size(*_sizes(source), claim=claim)
    if not options.format and subway.FORMAT.recognises(source):
        source.notes.append("the file fits Subway's layout too; --format subway reads it as that")
    offsets = Stored.of(source, "<i4", vertices + 1, 8)
    targets = Stored.of(source, "<i4", arcs, offsets.end)
    weights = None
    if source.size > targets.end:
        weights = compressed_rows.typed(Stored.of(source, "<i4", arcs, targets.end), options, "ecl")
    return compressed_rows.paired(
        compressed_rows.read(vertices, offsets, targets, weights), options
    )


FORMAT = Format(
    "ecl", _recognise, _read, aliases=("egr",), variants=WEIGHT_VARIANTS, resembles=_resembles
)
