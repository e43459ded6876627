"""graph.bin: the product's own memory-mapped CSR. See docs/contributing/graph-bin.md."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import xxhash

from eegraph_tune.errors import InputError
from eegraph_tune.formats import sections
from eegraph_tune.formats.base import Destination, Format, History, Read, ReadOptions
from eegraph_tune.formats.sections import PAGE, Section
from eegraph_tune.formats.source import Source
from eegraph_tune.graph import orders
from eegraph_tune.graph.csr import MAX_VERTICES, Graph, offset_type
from eegraph_tune.graph.ids import PackedNames, VertexIds
from eegraph_tune.support import progress
from eegraph_tune.support.files import replacing
from eegraph_tune.support.options import ORDERS
from eegraph_tune.support.reading_options import DUPLICATES

MAGIC = b"\x89EEGRAPH"
VERSION = 1

_DIRECTED, _SEEDED = 1, 2
_RULE_SHIFT = 16  # three bits hold the rule for duplicates, counted from 1
_RULES = (None, *DUPLICATES, None)
_ORDER_SHIFT = 19  # two bits hold the stored order, counted from 1
_WEIGHTS_OPEN = 1 << 21
_OPEN_FAULT = (
    "the table that it was made from did not settle the weights; convert that again, and name "
    "the weight, or only the ends, with --columns"
)
_ORDERED = {"o_offset": "offsets", "o_target": "targets", "o_weight": "weights"}
"""A stored order's sections beside `o_rank`. Not being vital, any release can skip them."""
_VITAL_FLAGS = 0xFFFF  # a reader must know these; it may ignore the upper 16
_HEADER = struct.Struct("<8sIIQQqQQQI")
_ENTRY = struct.Struct("<8s4sIQQQ24x")
_TABLE_AT = 256
_CHECKSUM_AT = PAGE - 8
_TYPES = {
    "offsets": ("u4", "u8"),
    "targets": ("u4",),
    "weights": ("u1", "u4", "i8", "f4", "f8"),
    "ids": ("i8", "u8"),
    "nameends": ("u8",),
    "names": ("u1",),
    "o_rank": ("u4",),
}
_TYPES |= {name: _TYPES[like] for name, like in _ORDERED.items()}


def write(graph: Graph, path: Path | str, history: History | None = None) -> None:
    """Write a graph.bin, whole or not at all."""
    with replacing(Path(path)) as partial, partial.open("wb") as file:
        _write(graph, file, history or History())


def read(path: Path | str, verify: bool = True) -> Graph:
    """Map a graph.bin. Skip `verify`, which reads every byte, only for a file already checked."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            return _read(Source(str(path), file, path.name, path), verify).graph
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _write(graph: Graph, file: IO[bytes], history: History) -> None:
    if history.loops is None:
        from eegraph_tune.graph.transform import count_loops

        history = replace(history, loops=count_loops(graph))
    arrays = dict(_arrays(graph))
    seed = history.weight_seed
    flags = (_DIRECTED if graph.directed else 0) | (0 if seed is None else _SEEDED)
    rule = "keep" if graph.multigraph else history.duplicates
    flags |= _RULES.index(rule) << _RULE_SHIFT | _WEIGHTS_OPEN * bool(graph.weight_fault)
    if order := orders.stored(graph):
        flags |= 1 + ORDERS.index(order.name) << _ORDER_SHIFT
    counts = (graph.vertices, graph.edges, graph.ids.first, history.loops, history.repeats)
    header = bytearray(PAGE)
    _HEADER.pack_into(header, 0, MAGIC, VERSION, flags, *counts, seed or 0, len(arrays))
    # Checksums come first, so that the file is written in order and may be a pipe or compressed.
    with progress.step("Writing", 2 * sum(array.nbytes for array in arrays.values())) as advance:
        at = PAGE
        for number, (name, array) in enumerate(arrays.items()):
            kind, vital = array.dtype.str[1:], not name.startswith("o_")
            entry = name.encode(), kind.encode(), vital, at, array.nbytes
            checksum = sections.checksum(array, advance)
            _ENTRY.pack_into(header, _TABLE_AT + number * _ENTRY.size, *entry, checksum)
            at += sections.padded(array.nbytes)
        header[_CHECKSUM_AT:] = _header_checksum(header)
        file.write(header)
        for array in arrays.values():
            sections.write(file, array, advance)


def _arrays(graph: Graph) -> Iterator[tuple[str, np.ndarray]]:
    yield "offsets", graph.offsets
    yield "targets", graph.targets
    if graph.weights is not None:
        yield "weights", graph.weights
    if graph.ids.named:
        names = PackedNames.of_ids(graph.ids)
        yield "nameends", names.ends
        yield "names", names.text
    elif graph.ids.listed is not None:
        yield "ids", graph.ids.listed
    if order := orders.stored(graph):
        yield "o_rank", order.rank
        ordered = ((name, getattr(order.graph, like)) for name, like in _ORDERED.items())
        yield from ((name, array) for name, array in ordered if array is not None)


def _header_checksum(header: bytes | bytearray) -> bytes:
    return xxhash.xxh3_64_intdigest(header[:_CHECKSUM_AT]).to_bytes(8, "little")


def _read(source: Source, verify: bool, copy: bool = False) -> Read:
    header = source.bytes_at(0, PAGE)
    if not _recognise(source):
        raise source.error("this is not a graph.bin: it lacks the signature", byte=0)
    if (version := source.numbers("<u4", 1, 8)[0]) > VERSION:
        raise _newer(source, f"is version {version} of graph.bin, and this release reads {VERSION}")
    if len(header) < PAGE:
        raise source.error("the file is cut short inside its header", byte=len(header))
    if header[_CHECKSUM_AT:] != _header_checksum(header) or not header.startswith(MAGIC):
        raise sections.damaged(source, "the header fails its checksum", 0)
    _, _, flags, vertices, arcs, first, loops, repeats, seed, count = _HEADER.unpack_from(header)
    if flags & _VITAL_FLAGS & ~(_DIRECTED | _SEEDED):
        raise _newer(source, "uses a feature that this release does not know")
    if vertices > MAX_VERTICES or first + vertices > 2**63:
        raise sections.damaged(source, f"it claims {vertices:,} vertices from id {first}", 16)
    table = _table(source, header, count)
    if verify:
        arrays = sections.verified(source, table, vertices, copy)
    else:
        arrays = {s.name: source.array(s.dtype, s.count, s.at) for s in table}
    _check_lengths(source, arrays, vertices, arcs)
    ids = VertexIds(vertices, first, arrays.get("ids"))
    if "names" in arrays:
        ids = PackedNames(arrays["nameends"], arrays["names"])
    path = source.path.resolve() if source.path else None
    directed = bool(flags & _DIRECTED)
    rule = _RULES[flags >> _RULE_SHIFT & 7]
    rows = arrays["offsets"], arrays["targets"], arrays.get("weights")
    fault = str(source.error(_OPEN_FAULT)) if flags & _WEIGHTS_OPEN else None
    graph = Graph(*rows, directed, ids, path, rule == "keep", fault)
    if place := flags >> _ORDER_SHIFT & 3:
        orders.store(graph, _stored_order(source, graph, ORDERS[place - 1], arrays))
    return Read(graph, History(loops, repeats, seed if flags & _SEEDED else None, rule))


def _stored_order(
    source: Source, graph: Graph, name: str, arrays: dict[str, np.ndarray]
) -> orders.Renumbered:
    own = {like: arrays[section] for section, like in _ORDERED.items() if section in arrays}
    _check_lengths(source, own, graph.vertices, graph.edges)
    wanted = {like: arrays[like].dtype for like in _ORDERED.values() if like in arrays}
    found = {like: array.dtype for like, array in own.items()}
    if found != wanted or len(arrays.get("o_rank", ())) != graph.vertices:
        raise sections.damaged(source, "its stored order does not match its graph", _TABLE_AT)
    rows = own["offsets"], own["targets"], own.get("weights")
    ordered = Graph(*rows, graph.directed, VertexIds(graph.vertices))
    return orders.Renumbered(name, arrays["o_rank"], ordered)


def _table(source: Source, header: bytes, count: int) -> list[Section]:
    if _TABLE_AT + count * _ENTRY.size > _CHECKSUM_AT:
        raise sections.damaged(source, f"it claims {count:,} sections", 64)
    table: list[Section] = []
    end = PAGE
    for entry in range(_TABLE_AT, _TABLE_AT + count * _ENTRY.size, _ENTRY.size):
        *words, vital, at, size, checksum = _ENTRY.unpack_from(header, entry)
        name, code = (word.rstrip(b"\0").decode("latin-1") for word in words)
        if code not in _TYPES.get(name, ()):
            if vital & 1 or name in _TYPES:
                raise _newer(source, f"has a section {name!a} of a kind unknown to this release")
            code = "u1"
        dtype = np.dtype("<" + code)
        if at != end or size % dtype.itemsize or any(name == other.name for other in table):
            raise sections.damaged(source, f"the section {name!a} is out of place", entry)
        table.append(Section(name, dtype, at, size // dtype.itemsize, checksum))
        end += sections.padded(size)
    source.expect_size(end, claim="its sections")
    return table


def _check_lengths(source: Source, arrays: dict[str, np.ndarray], vertices: int, arcs: int) -> None:
    lengths = {"offsets": vertices + 1, "targets": arcs}
    lengths |= {name: n for name, n in (("weights", arcs), ("ids", vertices)) if name in arrays}
    if "names" in arrays or "nameends" in arrays:
        ends = arrays.get("nameends", np.empty(0))
        lengths |= {"nameends": vertices, "names": int(ends[-1]) if len(ends) else 0}
    for name, length in lengths.items():
        if name not in arrays or len(arrays[name]) != length:
            raise sections.damaged(source, f"its {name} do not match its counts", _TABLE_AT)
    offsets = arrays["offsets"]
    if offsets[0] or offsets[-1] != arcs or offsets.itemsize < offset_type(arcs)().itemsize:
        raise sections.damaged(source, f"its offsets do not run from 0 to {arcs:,}", PAGE)


def _newer(source: Source, cause: str) -> InputError:
    return source.error(f"the file {cause}; it is newer, so upgrade eegraph-tune", byte=8)


def _recognise(source: Source) -> bool:
    """One wrong byte in the signature is damage to a graph.bin, not another format."""
    matches = sum(a == b for a, b in zip(source.bytes_at(0, 8), MAGIC, strict=False))
    return matches == 8 or (matches == 7 and not source.is_text)


def _load(source: Source, options: ReadOptions) -> Read:
    found = _read(source, verify=True, copy=bool(source.path) and not options.one_pass)
    if not found.graph.vertices:
        raise source.error("the graph has no vertices")
    return found


def _save(graph: Graph, destination: Destination) -> None:
    with destination.open() as file:
        _write(graph, file, destination.history)


FORMAT = Format("graph.bin", _recognise, _load, _save, (".bin", ""), aliases=("bin", "native"))
