"""The amounts of work in each phase. A phase's time is a sum of amounts, each at its own rate."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.algorithms.pr import PageRank
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.graph.traits import Traits
from eegraph_tune.model import searches, switching
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.searches import Search
from eegraph_tune.space.config import AXES, Config

KINDS = ("launch", "rounds", "scans", "arcs", "hubs")

_PLAIN_TERMS = {
    "launch": "launch",
    "vertices": "scans",
    "rounds": "rounds",
    "rounds by weight": "rounds",
    "buckets": "rounds",
    "rounds x vertices": "scans",
    "rounds x arcs": "arcs",
    "reached": "arcs",
    "arcs": "arcs",
    "scattered arcs": "arcs",
    "uncached arcs": "arcs",
    "padded arcs": "hubs",
    "reworked arcs": "arcs",
    "longest rows": "hubs",
    "rounds x longest row": "hubs",
    "rounds x longest column": "hubs",
    "rounds x mean row": "rounds",
    "rounds x long rows": "hubs",
    "directed arcs": "arcs",
    "directed vertices": "scans",
}
_WEDGE_TERMS = {"wedges": "arcs", "scattered wedges": "arcs", "wedges of the hub": "hubs"}
TERMS = _PLAIN_TERMS | switching.TERMS | switching.VERSION_1_TERMS | searches.TERMS | _WEDGE_TERMS
"""The amounts of a query, each with the kind of work that it is."""

Amounts = dict[str, float]
"""Figures by name. A model keeps the names that it learnt, and selects by them."""

_ON_DEVICE_OVER_LINK = 0.1
"""The time of reading an arc in device memory, over that of reading it in the host's."""

_THREADED_BYTES = 2 << 20, 16 << 20
"""A copy gets quicker for each byte from about these sizes on, as more threads share it."""


def iterates(algorithm: Algorithm) -> bool:
    """Whether its rounds depend on a tolerance, and not on the graph's depth."""
    return isinstance(algorithm, PageRank)


def is_weighted(query: QueryKind, traits: Traits) -> bool:
    return query.definition.uses_weights and traits.weight_skew > 0


def as_read(query: QueryKind, traits: Traits) -> Traits:
    """Roughly the traits of the graph as the algorithm reads it."""
    if not (traits.directed and query.definition.ignores_directions):
        return traits
    return replace(
        traits,
        directed=False,
        edges=2 * traits.edges,
        max_degree=round(max(traits.max_degree, traits.max_in_degree)),
        degree_skew=math.hypot(traits.degree_skew, traits.in_degree_skew) / 2,
    )


def query_amounts(
    query: QueryKind, traits: Traits, steps: float, configs: Sequence[Config]
) -> dict[str, Any]:
    """Those of `TERMS` that apply, each as one number or as one for each configuration.

    `steps` are plain power iteration's, where that applies.
    """
    traits = as_read(query, traits)
    search, weighted = _unfolding(query, traits, steps), is_weighted(query, traits)
    amounts = _plain_amounts(query.definition, traits, search, weighted)
    if query.searches(traits.vertices):
        once = {name: amounts[name] for name in ("launch", "vertices", "rounds", "arcs")}
        return once | searches.amounts(query, traits, search, weighted, configs)
    if query.definition.levelled:
        return amounts | switching.amounts(traits, configs)
    if query.definition.follows_wedges:
        wedges = (1 + traits.degree_skew**2) * traits.edges**2 / traits.vertices
        found = wedges, wedges * (1 - traits.locality), traits.max_degree**2
        return amounts | dict(zip(_WEDGE_TERMS, found, strict=True))
    return amounts


def _unfolding(query: QueryKind, traits: Traits, steps: float) -> Search:
    """The rounds of one search or one pass of the algorithm, and what they read in all."""
    search, algorithm = Search.of(traits), query.definition
    vertices, edges, hub = traits.vertices, traits.edges, traits.max_degree
    if iterates(algorithm):
        return Search(steps, steps * vertices, steps * edges, steps * hub, edges)
    if query.together and (reach := query.together.reach):
        return Search(*reach, min(reach.arcs, search.longest_rows), reach.arcs)
    if algorithm.takes_source or query.searches(vertices):
        return search
    if algorithm.values_are_vertices:  # labels spread as a search does, but everywhere
        return Search(search.levels, vertices, edges, max(search.longest_rows, hub), edges)
    return Search(math.log2(2 + vertices), vertices, edges, hub, edges)


def _plain_amounts(algorithm: Algorithm, traits: Traits, one: Search, weighted: bool) -> Amounts:
    vertices, rounds, arcs = traits.vertices, one.levels, one.arcs
    scattered = arcs * (1 - traits.locality)
    # Union-find can skip the largest component only if each edge is stored at both ends.
    one_way = algorithm.values_are_vertices and traits.directed
    amounts = (
        1,
        vertices,
        rounds,
        weighted * rounds,
        weighted * math.log2(1 + vertices),
        rounds * vertices,
        rounds * traits.edges,
        one.vertices,
        arcs,
        scattered,
        scattered * searches.uncached_share(traits),
        arcs * math.log(traits.warp_padding),
        weighted * arcs * rounds**0.5,
        one.longest_rows,
        rounds * traits.max_degree,
        rounds * traits.max_in_degree,
        rounds * arcs / max(1.0, one.vertices),
        rounds * traits.heavy_shares[1],
        one_way * arcs,
        one_way * vertices,
    )
    return dict(zip(_PLAIN_TERMS, amounts, strict=True))


def link_factor(config: Config, needs: MemoryPlan) -> float:
    """The factor by which caching some arcs on the device shortens a zero-copy query."""
    return 1 - (1 - _ON_DEVICE_OVER_LINK) * min(1.0, needs.resident_share) * config.cache


def step_clues(traits: Traits) -> Amounts:
    """What bears on the logarithm of the steps that power iteration needs. All are bounded."""
    occupied = max(1.0, traits.vertices * (1 - traits.empty_share))
    return {
        "constant": 1,
        "mean degree": min(math.log1p(traits.edges / occupied), 4.5),
        "depth": min(math.log(Search.of(traits).levels), 4.0),
        "gaps": traits.mean_log_gap / math.log2(2 + traits.vertices),
        "directed": traits.directed,
        "skew": traits.degree_skew / (1 + traits.degree_skew),
    }


def setup_amounts(query: QueryKind, traits: Traits, config: Config, needs: MemoryPlan) -> Amounts:
    algorithm, traits = query.definition, as_read(query, traits)
    vertices, edges = traits.vertices, traits.edges
    edge_bytes = edges * (4 + algorithm.uses_weights * traits.weight_bytes)
    copied = 4 * vertices + (0 if config.memory == "staged" else edge_bytes)
    both_ways = algorithm.values_are_vertices and config.method == "relax"
    parts = config.split if config.memory != "staged" else 0
    built = {
        "transpose": config.pulls and traits.directed,
        "parts": parts > 0,
        "tiles": config.direction == "pull" and config.balance == "edge",
        **{layout: config.layout == layout for layout in AXES["layout"][1:]},
        **{order: config.order == order for order in AXES["order"][1:]},
        **{copy: bool(getattr(config, copy)) for copy in ("lead", "light", "cache", "strips")},
    }
    sizes = {"call": 1, "vertices": vertices, "arcs": edges, "longest row": traits.max_degree}
    return {
        "call": 1,
        "vertices": vertices,
        "bytes": copied,
        **{f"bytes under {size}": min(copied, size) for size in _THREADED_BYTES},
        "device bytes": needs.device_bytes,
        "small device bytes": min(needs.device_bytes, _THREADED_BYTES[0]),
        "state bytes": 0 if needs.device_bytes else needs.host_bytes,
        "levels to order": (config.order == "by-level") * Search.of(traits).levels,
        "ranks": iterates(algorithm) * vertices,
        "reversed arcs": (both_ways and traits.directed) * edges,
        "longest column": built["transpose"] * traits.max_in_degree,
        "most parts": traits.max_degree / parts if parts else 0,
        **{
            f"{what} {by}": flag * size
            for what, flag in built.items()
            for by, size in sizes.items()
        },
    }


def download_amounts(query: QueryKind, traits: Traits) -> Amounts:
    """Sources that are asked together get their values within the query."""
    algorithm, plain = query.definition, not query.together
    reals = iterates(algorithm) or algorithm.takes_vector
    long = reals or (algorithm.uses_weights and traits.weight_bytes > 1)
    values = traits.vertices * math.prod(algorithm.row_shape(traits.vertices, query.parameters))
    size = plain * values * (8 if long else 4)
    small = {f"bytes under {one}": min(size, one) for one in _THREADED_BYTES}
    calls = {"call": plain, "call after many": not plain}
    return {**calls, "threads": size > _THREADED_BYTES[0], "bytes": size, **small}


def selected(amounts: Amounts, names: Iterable[str] | None = None) -> np.ndarray:
    """The amounts with these names, or all of them."""
    return np.array([amounts[name] for name in names or amounts], np.float64)


def weighted_sum(amounts: Amounts, rates: Amounts) -> float:
    return sum(rate * amounts[name] for name, rate in rates.items())
