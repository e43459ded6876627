"""EMOGI's three files: NAME.bel.col has offsets, NAME.bel.dst targets, NAME.bel.val weights."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from eegraph_tune.formats import compressed_rows
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import WEIGHT_VARIANTS, Stored
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.csr import Graph

_PARTS = (".col", ".dst", ".val")
_HEADER = 16


def _is_part(source: Source) -> bool:
    return not source.is_text and source.filename.endswith(_PARTS)


def _fits(source: Source) -> bool:
    (count,) = source.numbers("<u8", 1)
    return source.size in (_HEADER + 8 * count, _HEADER + 4 * count)


def _read(source: Source, options: ReadOptions) -> Read:
    if not source.filename.endswith(_PARTS):
        raise source.error(
            "an EMOGI graph is several files, found by their names: name its .col file, "
            "with the .dst file beside it"
        )
    stem = source.filename[:-4]
    names = (stem + part for part in _PARTS)
    col, dst, val = (
        source if name == source.filename else source.companion(name) for name in names
    )
    if col is None or dst is None:
        raise source.error(f"EMOGI's {stem}{'.dst' if col else '.col'} has to lie beside it")
    col.keeps_repeats = source.keeps_repeats
    offsets, targets, weights = _array(col, "<u8"), _array(dst, "<u8"), None
    if val:
        weights = _array(val, "V4").typed(options, "emogi")
        if len(weights.values) != len(targets.values):
            counts = f"{len(weights.values):,} weights for {len(targets.values):,} arcs"
            raise val.error(f"it has {counts}", byte=0)
    return compressed_rows.read(len(offsets.values) - 1, offsets, targets, weights, options)


def _array(source: Source, dtype: DTypeLike) -> Stored:
    (count,) = source.numbers("<u8", 1)
    source.expect_size(_HEADER + count * np.dtype(dtype).itemsize, claim=f"{count:,} values")
    return Stored.of(source, dtype, count, _HEADER)


def _write(graph: Graph, destination: Destination) -> None:
    path = destination.path
    if path.name.lower() != destination.name or path.is_fifo() or path.is_char_device():
        raise destination.refusal("an EMOGI graph is several plain files; name it NAME.bel")
    stem = path.with_suffix("") if path.suffix in _PARTS else path
    col, dst, val = (Path(f"{stem}{part}") for part in _PARTS)
    arrays = {col: (graph.offsets, "<u8"), dst: (graph.targets, "<u8")}
    if graph.weights is not None:
        arrays[val] = graph.weights, _weight_type(graph, graph.weights, destination)
    elif val.exists():
        raise destination.refusal(f"{val} would be taken for its weights; remove it first")
    for part, (values, dtype) in arrays.items():
        with destination.open(part) as file:
            file.write(struct.pack("<QQ", len(values), 0))
            compressed_rows.write(file, dtype, values)
    destination.notes.append(f"the graph is in {', '.join(part.name for part in arrays)}")


def _weight_type(graph: Graph, weights: np.ndarray, destination: Destination) -> str:
    largest = max(abs(graph.weight_range.low), abs(graph.weight_range.high))
    real = weights.dtype.kind == "f" and largest <= float(np.finfo(np.float32).max)
    if not real:
        destination.require_weights(graph, 0, 2**32 - 1)
    elif weights.itemsize > 4:
        destination.notes.append("the weights were rounded to 32-bit reals")
    stored = np.dtype("<f4" if real else "<u4")
    compressed_rows.note_weight_type(weights, stored, destination, "emogi")
    return stored.str


FORMAT = Format(
    "emogi",
    lambda source: _is_part(source) and _fits(source),
    _read,
    _write,
    suffixes=(".bel", ".col"),
    aliases=("bel",),
    variants=WEIGHT_VARIANTS,
    resembles=lambda source: _is_part(source) or (_fits(source) and source.size > 32),
    first_id=0,
    only_arcs=True,
)
