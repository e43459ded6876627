"""Plans the arrays that a configuration reads: their sizes, and the passes that build them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi, packing
from eegraph_tune.engines.cuda.memory import Sizes
from eegraph_tune.graph import orders
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.text import format_bytes

SCAN_WARPS = abi.constant("SCAN_WARPS", "core/scan.cuh")

_MAX_ELL_PADDING = 16
"""Slots an arc. Past this a table is nearly all padding, and a hub's thread outlasts the rest."""


@dataclass(frozen=True)
class PlacementKey:
    """All that decides a placement."""

    memory: str
    layout: str
    weighted: bool
    split: int
    transposed: bool
    tiled: bool
    strips: "Strips"
    prefetch: bool
    order: str
    declared: tuple[object, ...]
    """The values of every axis that is declared to act at placement."""

    @staticmethod
    def of(problem: Problem, config: Config) -> "PlacementKey":
        return PlacementKey(
            memory=config.memory,
            layout=config.layout,
            weighted=problem.uses_weights and problem.graph.weighted,
            split=0 if config.memory == "staged" else config.split,
            transposed=bool((config.pulls and problem.graph.directed) or config.strips),
            order=config.order,
            tiled=config.layout in ("csr", "packed") and config.balance == "edge",
            strips=strips_of(problem.graph, config),
            prefetch=bool(config.prefetch),
            declared=config.placed,
        )


@dataclass(frozen=True)
class BuildPass:
    """One structure's kernels in `layouts.cu`, the array they count into, and one to clear."""

    name: str
    counts: str | None = None
    cleared: str | None = None

    @property
    def kernels(self) -> list[str]:
        counting = [f"count_{self.name}", "sum_stretches", "scan_stretches"] if self.counts else []
        return [*counting, f"fill_{self.name}"]


TRANSPOSING = BuildPass("transpose", "in_offsets", cleared="in_offsets")


@dataclass
class DeviceLayout:
    edge_arrays: dict[str, Any]
    """Copied from the graph to wherever the memory mode keeps arcs."""
    device: Sizes = field(default_factory=dict)
    """On the device, for this placement alone."""
    uploaded: dict[str, Any] = field(default_factory=dict)
    """The graph's arrays that are on the device as they are."""
    renumbered: Sizes = field(default_factory=dict)
    """The graph in an order that is computed on the device."""
    transpose: Sizes = field(default_factory=dict)
    """Like the last two, it is a view that other placements may share."""
    passes: list[BuildPass] = field(default_factory=list)
    fields: dict[str, int | float] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    refusal: str | None = None
    built_edges: Sizes = field(default_factory=dict)
    """Kept with the copied arcs, and filled during setup. A packed size is an upper bound."""
    most_read: tuple[str, str] = ("targets", "weights")

    @property
    def edges(self) -> Sizes:
        return {name: array.nbytes for name, array in self.edge_arrays.items()} | self.built_edges

    @property
    def arenas(self) -> list[Sizes]:
        """Each allocation on the device."""
        singles = ({name: array.nbytes} for name, array in self.uploaded.items())
        return [self.device, self.renumbered, self.transpose, *singles]

    def arcs(self, prefix: str, count: int) -> Sizes:
        """Room for `count` targets, and as many weights if there are any."""
        return {prefix + name: count * array.itemsize for name, array in self.edge_arrays.items()}

    def alias_arcs(self, prefix: str) -> None:
        self.aliases |= {prefix + name: name for name in self.edge_arrays}


def arranged(graph: Graph, order: str) -> Graph:
    """The graph whose arrays are uploaded: the stored renumbering if that is in this order."""
    stored = orders.stored(graph)
    return stored.graph if stored and order == f"by-{stored.name}" else graph


class Strips(NamedTuple):
    """How cache blocking cuts the first vertices."""

    number: int
    width: int
    core: int
    """The vertices within the strips. Each has a row of in-arcs for every strip."""

    def in_rows(self, graph: Graph) -> int:
        return graph.vertices + (self.number - 1) * self.core


def strips_of(graph: Graph, config: Config) -> Strips:
    width = 1024 * config.hot if config.strips else graph.vertices
    count = max(1, min(config.strips, -(-graph.vertices // max(1, width))))
    return Strips(count, width, min(graph.vertices, count * width))


def plan_layout(given: Graph, shape: PlacementKey) -> DeviceLayout:
    graph, (strips, width, core) = arranged(given, shape.order), shape.strips
    offsets, targets, weights = graph.arrays
    rows, in_starts = offsets.nbytes, (shape.strips.in_rows(graph) + 1) * offsets.itemsize
    layout = DeviceLayout({"targets": targets})
    layout.fields |= {"arcs": graph.edges, "vertices": graph.vertices, "directed": graph.directed}
    if shape.weighted:
        layout.edge_arrays["weights"] = weights
        layout.fields["weight_type"] = abi.WeightType[weights.dtype.name.upper()]
        layout.fields["weight_bytes"] = weights.itemsize
    if strips > 1:
        layout.fields |= {"later_strips": strips - 1, "strip_width": width, "core": core}
    if shape.order != "given" and graph is given:
        layout.renumbered = {"offsets": rows, "rank": 4 * graph.vertices} | layout.edges
    else:
        layout.uploaded = {"offsets": offsets}
        layout.uploaded |= layout.edge_arrays if shape.memory == "device" else {}
        if graph is not given and (stored := orders.stored(given)):
            layout.uploaded["rank"] = stored.rank
    if shape.layout == "packed":
        layout.edge_arrays, layout.most_read = {}, ("packed", "weights")
        layout.built_edges["packed"] = packing.most_bytes(graph)
        layout.device["packed_tiles"] = packing.HEADER_BYTES * -(-graph.edges // abi.TILE_ARCS)
    if shape.transposed and shape.layout == "packed":
        layout.device["in_offsets"] = rows
    elif shape.transposed:
        layout.most_read = "in_targets", "in_weights"
        if shape.memory == "device":
            layout.transpose = {"in_offsets": in_starts} | layout.arcs("in_", graph.edges)
        elif shape.memory == "zero-copy":
            layout.device["in_offsets"] = in_starts
            layout.built_edges = layout.arcs("in_", graph.edges)
        else:
            layout.device |= {"in_offsets": in_starts} | layout.arcs("in_", graph.edges)
        layout.passes.append(TRANSPOSING)
    else:
        layout.aliases["in_offsets"] = "offsets"
        layout.alias_arcs("in_")
    if shape.split:
        layout.device |= {"part_start": rows, "part_vertex": 4 * most_parts(graph, shape.split)}
        layout.fields["split"] = shape.split
        layout.passes.append(BuildPass("parts", "part_start"))
    if shape.tiled:
        tiles = -(-graph.edges // abi.TILE_ARCS)
        layout.device |= {"row_rank": in_starts, "tile_row": 4 * tiles}
        layout.device["row_heads"] = tiles * abi.TILE_ARCS // 8
        layout.passes.append(BuildPass("tiles", "row_rank", cleared="row_heads"))
    if shape.layout == "coo":
        layout.device["coo_sources"] = 4 * graph.edges
        layout.fields["coo_arcs"] = graph.edges
        layout.alias_arcs("coo_")
        layout.passes.append(BuildPass("sources"))
    elif shape.layout in ("ell", "hyb"):
        _add_table(graph, layout, hybrid=shape.layout == "hyb")
    if any(step.counts for step in layout.passes):
        layout.device["stretch_sums"] = SCAN_WARPS * offsets.itemsize
    return layout


def most_parts(graph: Graph, split: int) -> int:
    """A bound on the number of virtual vertices."""
    return (graph.edges + min(graph.vertices, graph.edges) * (split - 1)) // split


def _add_table(graph: Graph, layout: DeviceLayout, hybrid: bool) -> None:
    width = max(1, _hybrid_width(graph) if hybrid else graph.max_degree)
    slots, offsets = width * graph.vertices, graph.arrays.offsets
    layout.device |= layout.arcs("ell_", slots)
    layout.fields["ell_width"] = width
    layout.passes.append(BuildPass("ell"))
    most = min(_MAX_ELL_PADDING * graph.edges + graph.vertices, np.iinfo(offsets.dtype).max)
    if slots > most:
        layout.refusal = (
            f"ELL would pad {graph.vertices:,} rows to {width:,} arcs each: "
            f"{format_bytes(4 * slots)} for {format_bytes(4 * graph.edges)} of arcs"
        )
    if hybrid:
        overflow = _overflow(graph)
        layout.device |= {"coo_start": offsets.nbytes, "coo_sources": 4 * overflow}
        layout.device |= layout.arcs("coo_", overflow)
        layout.fields["coo_arcs"] = overflow
        layout.passes.append(BuildPass("overflow", "coo_start"))


def _hybrid_width(graph: Graph) -> int:
    return max(1, -(-graph.edges // graph.vertices))


_overflows: WeakKeyDictionary[Graph, int] = WeakKeyDictionary()


def _overflow(graph: Graph) -> int:
    if graph not in _overflows:
        held = np.minimum(graph.degrees(), _hybrid_width(graph)).sum(dtype=np.uint64)
        _overflows[graph] = graph.edges - int(held)
    return _overflows[graph]
