"""Vertex-induced samples. A sampler only chooses vertices; the subgraph is built here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs, assemble, frozen_rows, rows_at, rows_of
from eegraph_tune.graph.csr import Arrays, Graph
from eegraph_tune.graph.traversal import by_level, path_to
from eegraph_tune.support.jit import cached_jit

Array = np.ndarray
int64: Any = np.int64  # in a kernel it is a plain integer

_FAN_OUTS = (3, 2**62)
"""Neighbours that a vertex lights. A fire that dies out is lit again, with no limit."""
_MOST_SEARCHES, _SEARCH_BUDGET, _DEEP_LEVELS = 3, 1 << 24, 16

Sampler = Callable[[Graph, int, Array, np.random.Generator], Array]
"""Given a graph, a count and the sources, chooses that many distinct vertices, sources included."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A subgraph whose vertex i is vertex `vertices[i]` of the full graph, under the same id."""

    graph: Graph
    sampler: str
    fraction: float
    vertices: Array


def _thesis(graph: Graph, count: int, sources: Array, rng: np.random.Generator) -> Array:
    """Half from the lowest fifth of the ids and half from the rest, as far as each part allows."""
    fifth = -(-graph.vertices // 5)
    low, high = sources[sources < fifth], sources[sources >= fifth]
    least = max(len(low), count - (graph.vertices - fifth))
    from_low = max(least, min((count + 1) // 2, fifth, count - len(high)))
    return np.concatenate(
        [
            _uniform(fifth, from_low, low, rng),
            _uniform(graph.vertices - fifth, count - from_low, high - fifth, rng) + fifth,
        ]
    )


def _uniform(total: int, count: int, given: Array, rng: np.random.Generator) -> Array:
    """`count` distinct numbers below `total`: the ascending `given`, and others at random."""
    ranks = rng.choice(total - len(given), count - len(given), replace=False, shuffle=False)
    skipped = np.searchsorted(given - np.arange(len(given)), ranks, side="right")
    return np.concatenate([given, ranks + skipped])


def _degree(graph: Graph, count: int, sources: Array, rng: np.random.Generator) -> Array:
    """In proportion to degree, so that hubs stay hubs, until the cap on arcs; then uniformly."""
    places = rng.integers(max(1, graph.edges), size=2 * count if graph.edges else 0)
    places.sort()  # searching is far quicker in order
    drawn = np.concatenate([sources, rng.permutation(rows_at(graph.offsets, places))])
    drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])][:count]
    arcs = np.cumsum(graph.offsets[drawn + 1] - graph.offsets[drawn], dtype=np.int64)
    kept = max(len(sources), int(np.searchsorted(arcs, _arc_cap(graph, count), side="right")))
    return _uniform(graph.vertices, count, np.sort(drawn[:kept]), rng)


def _fire(graph: Graph, count: int, sources: Array, rng: np.random.Generator) -> Array:
    """A fire from the sources and long paths, until the cap on arcs; then uniformly."""
    first = sources if len(sources) else rng.integers(graph.vertices, size=1)
    paths = _long_paths(graph, first[:_MOST_SEARCHES])
    longest = (count - len(first)) // (2 * len(paths) or 1)  # half the sample is left to the fire
    first = np.unique(np.concatenate([first, *(path[:longest] for path in paths)]))
    burnt, lit = np.empty(count, np.int64), np.zeros(graph.vertices, np.bool_)
    burnt[: len(first)], lit[first], rows = first, True, frozen_rows(graph)
    size = len(first)
    left = _arc_cap(graph, count) - int((rows.offsets[first + 1] - rows.offsets[first]).sum())
    for fan_out in _FAN_OUTS:
        size, left = _spread(rows, rng.random(count), lit, burnt, size, left, fan_out)
    return _uniform(graph.vertices, count, np.sort(burnt[:size]), rng)


def _long_paths(graph: Graph, sources: Array) -> list[Array]:
    """In a deep graph, paths from each source to its furthest vertex and to the other sources.

    A ball round a source is far shallower than its graph. It would hide the rounds that a search
    waits for, and the work that it repeats when it finds a better path late.
    """

    def of(source: int) -> list[Array]:
        order, starts, _ = by_level(graph, source, _SEARCH_BUDGET)
        if len(starts) <= _DEEP_LEVELS:
            return []
        others = sources if graph.directed else sources[sources < source]
        ends = len(order) - 1, *np.flatnonzero(np.isin(order[1:], others)) + 1
        return [path_to(graph, order, starts, end) for end in ends]

    return [path for own in parallel.each(of, sources.tolist()) for path in own]


def _arc_cap(graph: Graph, count: int) -> int:
    """The most arcs in the rows that a sampler picks by the graph's structure.

    Rows with a share s of the arcs induce about s squared of them, so this keeps the mean degree.
    """
    return int(graph.edges * (count / graph.vertices) ** 0.5)


DEFAULT_SAMPLER = "fire"
"""The one that tuning uses unless it is told otherwise."""

SAMPLERS: dict[str, Sampler] = {"thesis": _thesis, "degree": _degree, "fire": _fire}


def sample(
    graph: Graph, fraction: float, seed: int, sampler: str = "thesis", sources: Sequence[int] = ()
) -> Sample:
    """The subgraph induced by `fraction` of the vertices: at least one, and all the sources."""
    if sampler not in SAMPLERS:
        raise InputError(f"unknown sampler {sampler!r}; choose from {', '.join(SAMPLERS)}")
    if not 0 < fraction <= 1:
        raise InputError(f"the sample fraction must be above 0 and at most 1, not {fraction}")
    for source in sources:
        if not 0 <= source < graph.vertices:
            raise InputError(f"source {source} is not among the {graph.vertices} vertices")
    given = np.unique(np.array(sources, np.int64))
    count = max(round(fraction * graph.vertices), len(given), 1)
    if count >= graph.vertices:
        return Sample(graph, sampler, fraction, np.arange(graph.vertices))
    vertices = np.sort(SAMPLERS[sampler](graph, count, given, np.random.default_rng(seed % 2**64)))
    return Sample(induced(graph, vertices), sampler, fraction, vertices)


def induced(graph: Graph, vertices: Array) -> Graph:
    """The subgraph of these ascending vertices. Only their own rows are read."""
    inside = np.zeros(graph.vertices, dtype=bool)
    inside[vertices] = True
    starts = graph.offsets[vertices].astype(np.int64)
    degrees = graph.offsets[vertices + 1].astype(np.int64) - starts
    packed = np.concatenate([[0], np.cumsum(degrees)])  # the chosen rows, laid end to end
    shifts = starts - packed[:-1]
    numbers = np.empty(graph.vertices, np.uint32)
    numbers[vertices] = np.arange(len(vertices), dtype=np.uint32)

    def block(span: slice) -> Arcs:
        rows = rows_of(packed, span)
        places = shifts.take(rows)
        places += np.arange(span.start, span.stop)
        targets = graph.targets[places]
        kept = np.flatnonzero(inside.take(targets))
        weights = None if graph.weights is None else graph.weights[places[kept]]
        return Arcs(rows[kept], numbers[targets[kept]], weights)

    part = assemble(
        block,
        parallel.spans(int(packed[-1])),
        most_arcs=int(packed[-1]),
        weight_type=None if graph.weights is None else graph.weights.dtype,
        ids=graph.ids.subset(vertices),
        directed=graph.directed,
        description="Sampling",
    )
    return replace(part, multigraph=graph.multigraph)


@cached_jit
def _spread(
    rows: Arrays, chances: Array, lit: Array, burnt: Array, size: int, left: int, fan_out: int
) -> tuple[int, int]:
    """Each burnt vertex in turn lights the next unlit neighbours from a random place in its row."""
    (offsets, targets, _), head = rows, 0
    while head < size:
        start = int64(offsets[burnt[head]])
        degree = int64(offsets[burnt[head] + 1]) - start
        turn, until = int64(chances[head] * degree), min(size + fan_out, len(burnt))
        for step in range(degree):
            if size == until or left <= 0:
                break
            target = targets[start + (turn + step) % degree]
            if not lit[target]:
                lit[target], burnt[size] = True, target
                left -= int64(offsets[target + 1]) - int64(offsets[target])
                size += 1
        head += 1
    return size, left
