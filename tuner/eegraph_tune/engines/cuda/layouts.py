"""Plans the arrays that a configuration reads: their sizes, and the passes that build them."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi, packing
from eegraph_tune.engines.cuda.memory import Sizes
from eegraph_tune.graph import orders
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.text import format_bytes

SCAN_WARPS = 2048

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
    strips: tuple[int, int]
    """The number of strips for cache blocking, and the vertices in each."""
    prefetch: bool
    order: str
    declared: tuple[object, ...]
    """The values of every axis that is declared to act at placement."""

    @staticmethod
    def of(problem: Problem, config: Config) -> "PlacementKey":
        return PlacementKey(
            memory=config.memory,
            layout=config.layout,
            weighted=problem.uses_weights and problem.graph.weights is not None,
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


@dataclass
class DeviceLayout:
    edge_arrays: dict[str, np.ndarray]
    """Copied from the graph to wherever the memory mode keeps arcs."""
    device: Sizes
    """Always on the device."""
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

    def add_arcs(self, prefix: str, count: int) -> None:
        """Room for `count` targets, and as many weights if there are any."""
        for name, array in self.edge_arrays.items():
            self.device[prefix + name] = count * array.itemsize

    def alias_arcs(self, prefix: str) -> None:
        self.aliases |= {prefix + name: name for name in self.edge_arrays}


def arranged(graph: Graph, order: str) -> Graph:
    """The graph whose arrays are uploaded: the stored renumbering if that is in this order."""
    stored = orders.stored(graph)
    return stored.graph if stored and order == f"by-{stored.name}" else graph


def strips_of(graph: Graph, config: Config) -> tuple[int, int]:
    width = 1024 * config.hot if config.strips else graph.vertices
    return max(1, min(config.strips, -(-graph.vertices // max(1, width)))), width


def in_rows(graph: Graph, strips: int, width: int) -> int:
    """The rows of in-arcs: one for each vertex, and more for those within the strips."""
    return graph.vertices + (strips - 1) * min(graph.vertices, strips * width)


def plan_layout(graph: Graph, shape: PlacementKey) -> DeviceLayout:
    graph = arranged(graph, shape.order)
    rows = graph.offsets.nbytes
    in_starts = (in_rows(graph, *shape.strips) + 1) * graph.offsets.itemsize
    layout = DeviceLayout({"targets": graph.targets}, {"offsets": rows})
    layout.fields |= {"arcs": graph.edges, "vertices": graph.vertices, "directed": graph.directed}
    if shape.weighted and graph.weights is not None:
        layout.edge_arrays["weights"] = graph.weights
        layout.fields["weight_type"] = abi.WeightType[graph.weights.dtype.name.upper()]
        layout.fields["weight_bytes"] = graph.weights.itemsize
    strips, width = shape.strips
    if strips > 1:
        core = min(graph.vertices, strips * width)
        layout.fields |= {"later_strips": strips - 1, "strip_width": width, "core": core}
    if shape.order != "given":
        layout.device["rank"] = 4 * graph.vertices
    if shape.layout == "packed":
        layout.edge_arrays, layout.most_read = {}, ("packed", "weights")
        layout.built_edges["packed"] = packing.most_bytes(graph)
        layout.device["packed_tiles"] = packing.HEADER_BYTES * -(-graph.edges // abi.TILE_ARCS)
    if shape.transposed and shape.layout == "packed":
        layout.device["in_offsets"] = rows
    elif shape.transposed:
        layout.device["in_offsets"], layout.most_read = in_starts, ("in_targets", "in_weights")
        if shape.memory == "zero-copy":
            layout.built_edges = {f"in_{name}": size for name, size in layout.edges.items()}
        else:
            layout.add_arcs("in_", graph.edges)
        layout.passes.append(BuildPass("transpose", "in_offsets", cleared="in_offsets"))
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
        layout.device["stretch_sums"] = SCAN_WARPS * graph.offsets.itemsize
    return layout


def most_parts(graph: Graph, split: int) -> int:
    """A bound on the number of virtual vertices."""
    return (graph.edges + min(graph.vertices, graph.edges) * (split - 1)) // split


def _add_table(graph: Graph, layout: DeviceLayout, hybrid: bool) -> None:
    width = max(1, _hybrid_width(graph) if hybrid else graph.max_degree)
    slots = width * graph.vertices
    layout.add_arcs("ell_", slots)
    layout.fields["ell_width"] = width
    layout.passes.append(BuildPass("ell"))
    most = min(_MAX_ELL_PADDING * graph.edges + graph.vertices, np.iinfo(graph.offsets.dtype).max)
    if slots > most:
        layout.refusal = (
            f"ELL would pad {graph.vertices:,} rows to {width:,} arcs each: "
            f"{format_bytes(4 * slots)} for {format_bytes(graph.targets.nbytes)} of arcs"
        )
    if hybrid:
        overflow = _overflow(graph)
        layout.device |= {"coo_start": graph.offsets.nbytes, "coo_sources": 4 * overflow}
        layout.add_arcs("coo_", overflow)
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
