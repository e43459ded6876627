"""The binary CSR files of other graph systems: a header, offsets, targets and perhaps weights.

Each format lists the layouts that its header allows, and the file's size picks one.
"""

import struct
from dataclasses import dataclass, replace

import numpy as np

from eegraph_tune.formats import compressed_rows, matrices
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import WEIGHT_VARIANTS, Stored
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.csr import Graph

_STARTS, _CLOSED, _ENDS = range(3)
"""What the offsets are: the rows' starts, those with a closing entry, or the rows' ends."""


@dataclass(frozen=True)
class _Layout:
    source: Source
    vertices: int
    arcs: int
    header_bytes: int
    offset_type: str = "<i4"
    offsets: int = _CLOSED
    target_type: str = "<i4"
    weight_type: str = "V0"
    """Plain bytes, if the file does not record the type. `V0` is no weight."""
    interleaved: bool = False
    padding: int = 0
    """Bytes after the targets."""
    copies: int = 1

    @property
    def offset_count(self) -> int:
        return self.vertices + (self.offsets == _CLOSED)

    @property
    def size(self) -> int:
        arc = np.dtype(self.target_type).itemsize + np.dtype(self.weight_type).itemsize
        body = np.dtype(self.offset_type).itemsize * self.offset_count + arc * self.arcs
        return self.header_bytes + self.copies * body + self.padding

    def starts_well(self, checked: int = 64) -> bool:
        """Whether a file, damaged or not, has first offsets that could be this graph's."""
        present = (self.source.size - self.header_bytes) // np.dtype(self.offset_type).itemsize
        count = max(0, min(checked, self.vertices, present))
        first = self.source.numbers(self.offset_type, count, self.header_bytes)
        from_zero = self.offsets == _ENDS or first[:1] == [0]
        in_order = first == sorted(first) and max(first, default=0) <= self.arcs
        return 0 < self.vertices < 2**40 and self.arcs < 2**40 and from_zero and in_order

    def is_closed(self) -> bool:
        """Whether 32-bit offsets run from 0 to a closing entry, which Subway's layout lacks."""
        at = self.header_bytes + 4 * self.vertices
        closed = at < self.source.size and self.source.numbers("<u4", 1, at) == [self.arcs]
        return closed and self.starts_well(1)


def _fitting(layouts: list[_Layout]) -> _Layout | None:
    return next((each for each in layouts if each.size == each.source.size), None)


def _read(name: str, layouts: list[_Layout], options: ReadOptions) -> Read:
    layout = _fitting(layouts) or layouts[0]
    source, arcs, weight_type = layout.source, layout.arcs, np.dtype(layout.weight_type)
    claim = f"{layout.vertices:,} vertices and {arcs:,} arcs in the format {name}"
    source.expect_size(*(each.size for each in layouts), claim=claim)
    offsets = Stored.of(source, layout.offset_type, layout.offset_count, layout.header_bytes)
    weights = None
    if layout.interleaved:
        both = source.array(layout.target_type, 2 * arcs, offsets.end)
        targets = Stored(source, both[::2], offsets.end)
        weights = Stored(source, both[1::2].view(weight_type), offsets.end + both.itemsize)
    else:
        targets = Stored.of(source, layout.target_type, arcs, offsets.end)
        if weight_type.itemsize in (1, 2, 4, 8):
            weights = Stored.of(source, weight_type, arcs, targets.end + layout.padding)
            weights = weights.typed(options, name) if weight_type.kind == "V" else weights
        elif size := weight_type.itemsize:
            source.notes.append(f"the edge values have {size} bytes, so they were ignored")
    row_ends = layout.offsets == _ENDS
    return compressed_rows.read(layout.vertices, offsets, targets, weights, options, row_ends)


def _subway(source: Source) -> list[_Layout]:
    """Subway's .bcsr and .bwcsr."""
    vertices, arcs = source.numbers("<u4", 2)
    plain = _Layout(source, vertices, arcs, 8, "<u4", _STARTS, "<u4")
    weighted = replace(plain, weight_type="<u4", interleaved=True)
    return [weighted] if source.filename.endswith(".bwcsr") else [plain, weighted]


def _is_subway(source: Source) -> bool:
    """ECL's layout, less its last 4 bytes, would fit too."""
    layout = _fitting(_subway(source))
    return bool(layout and layout.starts_well(1)) and not source.filename.endswith(".egr")


def _write_subway(graph: Graph, destination: Destination) -> None:
    if graph.edges >= 2**32:
        raise destination.refusal("Subway's offsets have 32 bits, too few for this graph")
    columns = [graph.targets]
    if graph.weights is None:
        if destination.name.endswith(".bwcsr"):
            destination.notes.append("a .bwcsr file needs weights, so each arc is given 1")
            columns.append(np.broadcast_to(1, graph.edges))
    elif destination.name.endswith(".bcsr"):
        destination.notes.append("a .bcsr file cannot hold the weights; a .bwcsr file does")
    else:
        destination.require_weights(graph, 0, 2**32 - 1)
        columns.append(graph.weights)
    with destination.open() as file:
        file.write(struct.pack("<II", graph.vertices, graph.edges))
        compressed_rows.write(file, "<u4", graph.offsets[:-1])
        compressed_rows.write(file, "<u4", *columns)


def _ecl(source: Source) -> list[_Layout]:
    """ECL's .egr, which is also Gunrock 0.4's .bin."""
    vertices, arcs = source.numbers("<u4", 2)
    return [_Layout(source, vertices, arcs, 8, weight_type=kind) for kind in ("V0", "V4")]


def _is_ecl(source: Source) -> bool:
    """With one arc, Subway's layout may fit as well, and only the name is left to go by."""
    layout = _fitting(_ecl(source))
    named_as_subway = source.filename.endswith(SUBWAY.suffixes) and _is_subway(source)
    return bool(layout and layout.is_closed()) and not named_as_subway


def _read_ecl(source: Source, options: ReadOptions) -> Read:
    if not options.format and _is_subway(source):
        source.notes.append("the file fits Subway's layout too; --format subway reads it as that")
    return _read("ecl", _ecl(source), options)


def _gunrock(source: Source) -> _Layout:
    """Gunrock 2's .csr, whose header counts rows, columns and entries."""
    rows, _, arcs = source.numbers("<u4", 3)
    return _Layout(source, rows, arcs, 12, weight_type="<f4")


def _is_gunrock(source: Source) -> bool:
    layout, (rows, columns) = _gunrock(source), source.numbers("<u4", 2)
    return rows == columns and layout.size == source.size and layout.is_closed()


def _resembles_gunrock(source: Source) -> bool:
    layout, (rows, columns, arcs) = _gunrock(source), source.numbers("<u4", 3)
    fits = layout.size == source.size and layout.is_closed()
    return fits or (rows == columns and arcs > 0 and layout.starts_well())


def _read_gunrock(source: Source, options: ReadOptions) -> Read:
    if not _is_gunrock(source) and _is_ecl(source):
        return _read_ecl(source, options)
    if (layout := _gunrock(source)).size == source.size:
        matrices.expect_square(source, *source.numbers("<u4", 2))
    return _read("gunrock", [layout], options)


def _gap(source: Source, weight_type: str = "<i4") -> list[_Layout]:
    """GAP's .sg and .wsg. A file whose first byte says directed repeats its arcs, transposed."""
    arcs, vertices = source.numbers("<u8", 2, 1)
    plain = _Layout(source, vertices, arcs, 17, "<i8", copies=2 if source.head[0] else 1)
    return [plain, replace(plain, weight_type=weight_type, interleaved=True)]


def _resembles_gap(source: Source) -> bool:
    layout = _gap(source)[0]
    return source.head[0] < 2 and layout.vertices < 2**31 and layout.starts_well()


def _read_gap(source: Source, options: ReadOptions) -> Read:
    layouts, directed = _gap(source, "<f4" if options.variant == "real" else "<i4"), source.head[0]
    read = _read("gap", layouts, replace(options, directed=bool(directed)))
    if read.graph.directed and not directed:
        raise source.error("the header says undirected, but some arcs have no reverse", byte=0)
    return read


def _galois(source: Source) -> list[_Layout]:
    """Galois's .gr. Galois itself disagrees on whether an odd number of targets is padded."""
    version, value_size, vertices, arcs = source.numbers("<u8", 4)
    if version not in (1, 2) or value_size > 64 or not vertices:
        return []
    types = f"<u{4 * version}", f"<u{value_size}" if value_size in (1, 2) else f"V{value_size}"
    bare = _Layout(source, vertices, arcs, 32, "<u8", _ENDS, *types)
    padded = replace(bare, padding=4 * version * (arcs % 2))
    return [padded] if version == 1 and value_size else [bare, padded]


def _resembles_galois(source: Source) -> bool:
    version, value_size, vertices, arcs = source.numbers("<u8", 4)
    plausible = 0 < version < 10 and value_size in (0, 4, 8)
    return plausible and _Layout(source, vertices, arcs, 32, "<u8", _ENDS).starts_well()


def _read_galois(source: Source, options: ReadOptions) -> Read:
    if not (layouts := _galois(source)):
        version, value_size, vertices = source.numbers("<u8", 3)
        claim = f"version {version}, {value_size:,}-byte values and {vertices:,} vertices"
        raise source.error(f"no graph of Galois's versions 1 and 2 has {claim}", byte=0)
    return _read("galois", layouts, options)


def _write_galois(graph: Graph, destination: Destination) -> None:
    weights, kind = graph.weights, np.dtype("V0")
    if weights is not None:
        narrow = graph.weight_range.low >= -(2**30) and graph.weight_range.high < 2**31
        kind = weights.dtype if weights.dtype.kind == "f" else np.dtype("<i4" if narrow else "<i8")
        compressed_rows.note_weight_type(weights, kind, destination, "galois")
    with destination.open() as file:
        file.write(struct.pack("<4Q", 1, kind.itemsize, graph.vertices, graph.edges))
        compressed_rows.write(file, "<u8", graph.offsets[1:])
        compressed_rows.write(file, "<u4", graph.targets)
        file.write(bytes(4 * (graph.edges % 2)))
        if weights is not None:
            compressed_rows.write(file, kind, weights)


SUBWAY = Format(
    "subway",
    _is_subway,
    lambda source, options: _read("subway", _subway(source), options),
    _write_subway,
    suffixes=(".bcsr", ".bwcsr"),
    aliases=("bcsr", "bwcsr"),
    resembles=lambda source: _subway(source)[0].starts_well(),
    first_id=0,
    only_arcs=True,
)
ECL = Format(
    "ecl",
    _is_ecl,
    _read_ecl,
    aliases=("egr",),
    variants=WEIGHT_VARIANTS,
    resembles=lambda source: _ecl(source)[0].is_closed(),
)
GUNROCK = Format("gunrock", _is_gunrock, _read_gunrock, resembles=_resembles_gunrock)
GAP = Format(
    "gap",
    lambda source: source.head[0] < 2 and _fitting(_gap(source)),
    _read_gap,
    aliases=("sg", "wsg"),
    variants=WEIGHT_VARIANTS,
    resembles=_resembles_gap,
)
GALOIS = Format(
    "galois",
    lambda source: _fitting(_galois(source)),
    _read_galois,
    _write_galois,
    suffixes=(".galois", ".sgr", ".tgr"),
    variants=WEIGHT_VARIANTS,
    resembles=_resembles_galois,
    first_id=0,
    only_arcs=True,
)
