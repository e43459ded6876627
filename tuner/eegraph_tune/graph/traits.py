"""What the prior knows of a graph: its degrees, its ids and how searches unfold in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.graph import array_search, parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.features import NEAR, degree_sums, probed_arcs
from eegraph_tune.graph.on_device import found_in
from eegraph_tune.graph.traversal import by_level

HEAVY_DEGREES = (8, 32, 256, 4096)

_WALK_BUDGET = 1 << 27
_COMPILED_FROM = 1 << 28
_MOST_WALKS = 3
_MOST_STRETCHES = 16
_PROBED_ARCS = 1 << 16
_PROBED_WARPS = 1 << 12

_Searcher = Callable[[int], tuple[np.ndarray, np.ndarray, bool]]


class Stretch(NamedTuple):
    """Consecutive levels of a breadth-first search, summed."""

    levels: int
    vertices: int
    arcs: int
    longest_rows: int
    """The sum of each level's largest out-degree."""


@dataclass(frozen=True)
class Walk:
    """One search. Unless it is `complete`, its budget of work ended first."""

    stretches: tuple[Stretch, ...]
    complete: bool


class Search(NamedTuple):
    """The totals of a breadth-first search of the whole graph."""

    levels: float
    vertices: float
    arcs: float
    longest_rows: float
    peak_arcs: float


@dataclass(frozen=True)
class Traits:
    """Shares of arcs, and in-degrees, are estimated from a fixed random choice of arcs."""

    vertices: int
    edges: int
    directed: bool
    max_degree: int
    degree_skew: float
    max_in_degree: float
    in_degree_skew: float
    empty_share: float
    heavy_shares: tuple[float, ...]
    """Of the arcs, those in rows longer than each of `HEAVY_DEGREES`."""
    warp_padding: float
    """The longest of 32 consecutive rows over their mean: what a thread a vertex wastes."""
    locality: float
    mean_log_gap: float
    forward_share: float
    """Of the arcs, those that lead to a higher id."""
    weight_bytes: int
    weight_skew: float
    """The weights' standard deviation over their mean."""
    walks: tuple[Walk, ...]

    @cached_property
    def search(self) -> Search:
        """The mean of the walks."""
        return Search(*map(fmean, zip(*map(self._completed, self.walks), strict=True)))

    def _completed(self, walk: Walk) -> Search:
        levels, vertices, arcs, longest = map(sum, zip(*walk.stretches, strict=True))
        peak = max(stretch.arcs / stretch.levels for stretch in walk.stretches)
        if walk.complete:
            return Search(levels, vertices, arcs, longest, peak)
        # The rest is taken to be reached: at the present width, or as in a plane if that is sooner.
        grown = self.edges / max(1.0, arcs)
        more = min(levels * (grown**0.5 - 1), (self.edges - arcs) / max(1.0, peak)) + 1
        reached = max(vertices, self.vertices * (1 - self.empty_share))
        rows = longest * (1 + more / levels)
        return Search(levels + more, reached, self.edges, rows, peak * grown**0.5)


_latest: WeakKeyDictionary[Graph, tuple[object, Traits]] = WeakKeyDictionary()


def examine(
    graph: Graph,
    sources: Sequence[int],
    quickly: bool = False,
    budget: int | None = None,
    search: _Searcher | None = None,
) -> Traits:
    """One pass over the offsets, and bounded work on the arcs. The graph must have a vertex.

    `quickly` loads no compiled code, unless the graph is so large that this pays. With it,
    `budget` shortens each search to the work of so many arcs. The latest answer is remembered.
    """
    asked = (*sources[:_MOST_WALKS], quickly, budget)
    if (latest := _latest.get(graph)) and latest[0] == asked:
        return latest[1]
    if not search and quickly and (budget or graph.edges + 16 * graph.vertices < _COMPILED_FROM):
        search = partial(array_search.by_level, graph, budget=budget)
    found = _examined(graph, sources, search or partial(by_level, graph, budget=_WALK_BUDGET))
    _latest[graph] = asked, found
    return found


def _examined(graph: Graph, sources: Sequence[int], search: _Searcher) -> Traits:
    largest, empty, squares = degree_sums(graph)
    tails, heads = probed_arcs(graph, _PROBED_ARCS)
    gaps, row_lengths = np.abs(tails - heads), graph.offsets[tails + 1] - graph.offsets[tails]
    largest_in, squares_in = _in_degrees(graph, heads) if graph.directed else (largest, squares)
    return Traits(
        vertices=graph.vertices,
        edges=graph.edges,
        directed=graph.directed,
        max_degree=largest,
        degree_skew=skew(graph, squares),
        max_in_degree=largest_in,
        in_degree_skew=skew(graph, squares_in),
        empty_share=empty / graph.vertices,
        heavy_shares=tuple(_mean(row_lengths > degree) for degree in HEAVY_DEGREES),
        warp_padding=_warp_padding(graph),
        locality=_mean(gaps < NEAR),
        mean_log_gap=_mean(np.log2(1 + gaps)),
        forward_share=_mean(heads > tails),
        weight_bytes=graph.arrays.weights.itemsize if graph.weighted else 0,
        weight_skew=_weight_skew(graph),
        walks=tuple(parallel.each(lambda at: _walk(graph, *search(at)), sources[:_MOST_WALKS])),
    )


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0


def skew(graph: Graph, squares: float) -> float:
    """The degrees' standard deviation over their mean, from the sum of their squares."""
    return max(0.0, squares * graph.vertices / max(1, graph.edges) ** 2 - 1) ** 0.5


def _in_degrees(graph: Graph, heads: np.ndarray) -> tuple[float, float]:
    """The largest in-degree and the sum of their squares, by how often probed arcs meet."""
    counts = np.unique(heads, return_counts=True)[1].astype(np.float64)
    if len(heads) == graph.edges:
        return float(counts.max(initial=0)), float(counts @ counts)
    scale = graph.edges / len(heads)
    beyond_chance = (counts.max() - 3) * scale
    squares = float(counts @ (counts - 1)) * scale**2
    return float(max(beyond_chance, 2 * squares / graph.edges, 1)), squares


def _warp_padding(graph: Graph) -> float:
    warps = -(-graph.vertices // 32)
    firsts = 32 * np.arange(0, warps, -(-warps // _PROBED_WARPS) | 1)
    bounds = np.minimum(firsts[:, None] + np.arange(33), graph.vertices)
    degrees = np.diff(graph.offsets[bounds].astype(np.int64))
    return max(1.0, float(32 * degrees.max(axis=1).sum() / max(1, degrees.sum())))


def _weight_skew(graph: Graph) -> float:
    if not (graph.weighted and graph.edges):
        return 0.0
    step = max(1, graph.edges // _PROBED_WARPS)
    probe = np.abs(found_in(graph, lambda arrays: arrays.weights[::step]).astype(np.float64))
    probe = probe[np.isfinite(probe)]
    if not probe.any():
        return 0.0
    probe /= probe.max()  # squares of the largest reals would overflow
    return float(probe.std() / probe.mean())


def _walk(graph: Graph, order: np.ndarray, starts: np.ndarray, complete: bool) -> Walk:
    degrees, starts = graph.offsets[1:][order] - graph.offsets[order], starts.astype(np.int64)
    columns = (
        np.ones(len(starts), np.int64),
        np.diff(starts, append=len(order)),
        np.add.reduceat(degrees, starts, dtype=np.int64),
        np.maximum.reduceat(degrees, starts).astype(np.int64),
    )
    cuts = np.unique(np.arange(_MOST_STRETCHES) * len(starts) // _MOST_STRETCHES)
    sums = np.add.reduceat(np.column_stack(columns), cuts)
    return Walk(tuple(Stretch(*row) for row in sums.tolist()), complete)
