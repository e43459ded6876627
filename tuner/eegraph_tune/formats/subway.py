"""Subway's .bcsr and .bwcsr: two counts, row starts, then targets, or targets with weights."""

import struct

import numpy as np

from eegraph_tune.formats import compressed_rows, losses
from eegraph_tune.formats.base import Destination, Format, Read, ReadOptions
from eegraph_tune.formats.compressed_rows import WEIGHTED_ARC, Stored
from eegraph_tune.formats.source import Source
from eegraph_tune.graph.csr import Graph


def _sizes(source: Source) -> tuple[int, int]:
    vertices, arcs = source.numbers("<u4", 2)
    return 8 + 4 * vertices + 4 * arcs, 8 + 4 * vertices + 8 * arcs


def _resembles(source: Source) -> bool:
    vertices, arcs = source.numbers("<u4", 2)
    return compressed_rows.rising_from_zero(source, "<u4", vertices, 8, arcs)


def _recognise(source: Source) -> bool:
    vertices, _, first = source.numbers("<u4", 3)
    fits = vertices > 0 and first == 0 and source.size in _sizes(source)
    return fits and not source.filename.endswith(".egr")  # ECL's layout, less its last 4 bytes


def _read(source: Source, options: ReadOptions) -> Read:
    vertices, arcs = source.numbers("<u4", 2)
    plain, weighted = _sizes(source)
    claim = f"a Subway graph of {vertices:,} vertices and {arcs:,} arcs"
    sizes = (weighted,) if source.filename.endswith(".bwcsr") else (plain, weighted)
    source.expect_size(*sizes, claim=claim)
    offsets = Stored.of(source, "<u4", vertices, 8)
    if source.size == plain:
        targets, weights = Stored.of(source, "<u4", arcs, offsets.end), None
    else:
        targets, weights = Stored.of(source, WEIGHTED_ARC, arcs, offsets.end).split("<u4")
    return compressed_rows.paired(
        compressed_rows.read(vertices, offsets, targets, weights), options
    )


def _write(graph: Graph, destination: Destination) -> None:
    if graph.edges >= 2**32:
        raise losses.refusal(destination, "Subway's offsets have 32 bits, too few for this graph")
    columns = [graph.targets]
    if graph.weights is None:
        if destination.name.endswith(".bwcsr"):
            destination.notes.append("a .bwcsr file needs weights, so each arc is given 1")
            columns.append(np.broadcast_to(1, graph.edges))
    elif destination.name.endswith(".bcsr"):
        destination.notes.append("a .bcsr file cannot hold the weights; a .bwcsr file does")
    else:
        losses.require_weights(graph, destination, 0, 2**32 - 1)
        columns.append(graph.weights)
    losses.ids(graph, destination, 0)
    losses.direction(graph, destination)
    with destination.open() as file:
        file.write(struct.pack("<II", graph.vertices, graph.edges))
        compressed_rows.write(file, "<u4", graph.offsets[:-1])
        compressed_rows.write(file, "<u4", *columns)


FORMAT = Format(
    "subway",
    _recognise,
    _read,
    _write,
    suffixes=(".bcsr", ".bwcsr"),
    aliases=("bcsr", "bwcsr"),
    resembles=_resembles,
)
