"""How searches unfold in a graph, and the work of a query that is made of many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.graph.traits import Traits, Walk
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.space.config import Config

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
    "values sent": "scans",
    "arcs of trees": "arcs",
    "batches x rounds": "rounds",
    "batches x vertices": "scans",
    "batches x rounds x vertices": "scans",
    "batches x arcs": "arcs",
    "batches x reworked arcs": "arcs",
    "batches x longest rows": "hubs",
    "batches x passes": "arcs",
    "batches x passes x width": "arcs",
    "batches x vertices x width": "scans",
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


def amounts(
    query: QueryKind, traits: Traits, one: Search, weighted: bool, configs: Sequence[Config]
) -> dict[str, Any]:
    """Each of `TERMS` by configuration, given the work of `one` search."""
    vertices, count = traits.vertices, query.searches(traits.vertices)
    # A plain kernel does not stop at a limit.
    plain = Search.of(traits) if query.together and query.together.reach else one
    own = [one if config.together else plain for config in configs]
    levels, reached, arcs, longest = np.transpose(
        [(search.levels, search.vertices, search.arcs, search.longest_rows) for search in own]
    )
    scattered, reworked = arcs * (1 - traits.locality), weighted * arcs * levels**0.5
    row = math.prod(query.definition.row_shape(vertices, query.parameters))
    has_tree = query.parameter("predecessors") or query.parameter("nearest")
    of_a_search = (
        *(1, vertices, levels, levels * vertices, reached, arcs),
        *(scattered, scattered * uncached_share(traits), reworked, longest, vertices * (row - 1)),
        *(_values_sent(query, min(one.vertices, vertices)), bool(has_tree) * one.arcs),
    )
    widths = np.array([min(count, config.batch or 1) for config in configs])
    # Sources that reach a vertex in the same round share its arcs.
    passes = np.minimum(widths * arcs, levels * traits.edges)
    of_a_batch = (
        *(levels, vertices, levels * vertices, arcs, reworked, longest),
        *(passes, passes * widths, vertices * widths),
    )
    found = [count * amount for amount in of_a_search]
    found += [np.ceil(count / widths) * amount for amount in of_a_batch]
    return dict(zip(TERMS, found, strict=True))


def _values_sent(query: QueryKind, reached: float) -> float:
    """The values that each search sends to the host, which counts in the query's own time."""
    if not query.together or query.parameter("summary"):
        return 0
    return query.together.targets or dict(query.parameters).get("top") or reached
