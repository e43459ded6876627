"""How searches unfold in a graph, and the work of a query that is made of many."""

import math
from dataclasses import dataclass

import numpy as np

from eegraph_tune.graph.traits import Traits, Walk
from eegraph_tune.model.query_kind import QueryKind

_BATCHES = (8, 64, 1024)
"""Widths at which configurations share one pass over the arcs among sources."""
_CACHED_VERTICES = 1 << 23

TERMS = {
    "searches": "launch",
    "searches x vertices": "scans",
    "searches x rounds": "rounds",
    "searches x rounds x vertices": "scans",
    "searches x reached": "arcs",
    "searches x arcs": "arcs",
    "searches x scattered arcs": "arcs",
    "searches x uncached arcs": "arcs",
    "searches x reworked arcs": "arcs",
    "searches x longest rows": "hubs",
    "searches x entries": "scans",
    "searches x rounds past the limit": "rounds",
    "searches x arcs past the limit": "arcs",
    "values sent": "scans",
    "arcs of trees": "arcs",
    **{
        f"batches of {width} x {what}": kind
        for width in _BATCHES
        for what, kind in (("rounds", "rounds"), ("scans", "scans"), ("passes", "arcs"))
    },
}


@dataclass(frozen=True)
class Search:
    """A breadth-first search of the whole graph, averaged over the sources."""

    levels: float
    vertices: float
    arcs: float
    longest_rows: float
    peak_arcs: float

    @staticmethod
    def of(traits: Traits) -> "Search":
        totals = np.array([_totals(traits, walk) for walk in traits.walks])
        return Search(*totals.mean(axis=0).tolist())


def _totals(traits: Traits, walk: Walk) -> tuple[float, ...]:
    levels, vertices, arcs, longest = map(sum, zip(*walk.stretches, strict=True))
    peak = max(stretch.arcs / stretch.levels for stretch in walk.stretches)
    if walk.complete:
        return levels, vertices, arcs, longest, peak
    # The rest is taken to be reached: at the present width, or as in a plane if that is sooner.
    grown = traits.edges / max(1.0, arcs)
    more = min(levels * (grown**0.5 - 1), (traits.edges - arcs) / max(1.0, peak)) + 1
    reached = max(vertices, traits.vertices * (1 - traits.empty_share))
    return levels + more, reached, traits.edges, longest * (1 + more / levels), peak * grown**0.5


def uncached_share(traits: Traits) -> float:
    """The share of the scattered reads of vertex state that miss the cache."""
    return traits.vertices / (traits.vertices + _CACHED_VERTICES)


def amounts(query: QueryKind, traits: Traits, one: Search, weighted: bool) -> dict[str, float]:
    """Each of `TERMS`, given the work of `one` search."""
    vertices, count = traits.vertices, query.searches(traits.vertices)
    whole, scattered = Search.of(traits), count * one.arcs * (1 - traits.locality)
    row = math.prod(query.definition.row_shape(vertices, query.parameters))
    has_tree = query.parameter("predecessors") or query.parameter("nearest")
    found = [
        count,
        count * vertices,
        count * one.levels,
        count * one.levels * vertices,
        count * one.vertices,
        count * one.arcs,
        scattered,
        scattered * uncached_share(traits),
        weighted * count * one.arcs * one.levels**0.5,
        count * one.longest_rows,
        count * vertices * (row - 1),
        count * max(0.0, whole.levels - one.levels),  # a plain kernel does not stop at the limit
        count * max(0.0, whole.arcs - one.arcs),
        count * _values_sent(query, min(one.vertices, vertices)),
        bool(has_tree) * count * one.arcs,
    ]
    for width in _BATCHES:
        # Sources that reach a vertex in the same round share its arcs.
        batches, sharing = math.ceil(count / width), min(count, width)
        passes = min(sharing * one.arcs, one.levels * traits.edges)
        found += [batches * one.levels, batches * one.levels * vertices, batches * passes]
    return dict(zip(TERMS, found, strict=True))


def _values_sent(query: QueryKind, reached: float) -> float:
    """The values that each search sends to the host, which counts in the query's own time."""
    if not query.together or query.parameter("summary"):
        return 0
    return query.together.targets or dict(query.parameters).get("top") or reached
