"""What the prior's trees read: named figures of a query, a graph and a configuration."""

import math

from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.engines.config import AXES, Config
from eegraph_tune.graph.traits import Traits

Columns = dict[str, float]
"""A column that is absent is 0."""

_LAUNCH_ARCS, _LEVEL_ARCS = 2e6, 2e5
"""Roughly the arcs that a GPU could read in the time of a call, and of a round's barrier."""


def work(query: QueryKind, traits: Traits, device_share: float = 1.0) -> float:
    """A query's size in arcs. Trees cannot extrapolate, so they learn seconds per unit of this."""
    algorithm, searches = query.definition, query.searches(traits.vertices)
    reach = query.together and query.together.reach
    levels, bulk = (reach.rounds, reach.arcs) if reach else (traits.search.levels, traits.edges)
    if algorithm.follows_wedges:
        bulk *= (1 + traits.degree_skew**2) * traits.edges / traits.vertices
    bulk = max(1, searches) * (bulk + traits.vertices * (not reach)) + traits.vertices
    barriers = levels * bool(algorithm.takes_source or searches)
    return _LAUNCH_ARCS + _LEVEL_ARCS * barriers + bulk / device_share


def setup_work(query: QueryKind, traits: Traits) -> float:
    """A setup's size in bytes."""
    weight_bytes = traits.weight_bytes * query.definition.uses_weights
    return _LAUNCH_ARCS + (4 + weight_bytes) * traits.edges + download_work(query, traits)


def download_work(query: QueryKind, traits: Traits) -> float:
    """A download's size in bytes. Sources that are asked together download within the query."""
    row = math.prod(query.definition.row_shape(traits.vertices, query.parameters))
    return _LAUNCH_ARCS / 10 + 4 * row * traits.vertices * (not query.together)


def of_case(query: QueryKind, traits: Traits) -> Columns:
    search, arcs, together = traits.search, max(1, traits.edges), query.together
    reached, weighted = max(1, search.arcs), query.definition.uses_weights
    reach = together.reach.arcs if together and together.reach else traits.edges
    return {
        f"is {query.algorithm}": 1,
        **{name: bool(query.parameter(name)) for name in ("summary", "predecessors", "nearest")},
        "searches": math.log1p(query.searches(traits.vertices)),
        "targets": bool(together and together.targets),
        "reach": math.log((1 + reach) / (1 + traits.edges)),
        "weight bytes": traits.weight_bytes * weighted,
        "weight skew": traits.weight_skew * weighted,
        "vertices": math.log(traits.vertices),
        "arcs": math.log(arcs),
        "mean degree": math.log(arcs / traits.vertices),
        "largest degree": math.log1p(traits.max_degree),
        "largest in-degree": math.log(max(1, traits.max_in_degree) / arcs),
        "directed": traits.directed,
        "degree skew": math.log1p(traits.degree_skew),
        "in-degree skew": math.log1p(traits.in_degree_skew),
        "empty share": traits.empty_share,
        **{f"heavy share {at}": share for at, share in enumerate(traits.heavy_shares[:3])},
        "warp padding": math.log(traits.warp_padding),
        "locality": traits.locality,
        "gaps": traits.mean_log_gap / math.log2(2 + traits.vertices),
        "levels": math.log(search.levels),
        "arcs a level": math.log(reached / search.levels),
        "scans an arc": math.log(search.levels * traits.vertices / reached),
        "longest row a level": math.log1p(search.longest_rows / search.levels),
        "longest rows' share": math.log((1 + search.longest_rows) / reached),
        "peak share": search.peak_arcs / reached,
        "reached share": search.vertices / traits.vertices,
    }


def of_config(config: Config) -> Columns:
    chosen = {f"{axis} {getattr(config, axis)}": 1.0 for axis in AXES}
    return chosen | {key: math.log2(1 + size) for key, size in config.numbers.items()}


def of_sample(traits: Traits, sample: Traits, device_share: float) -> Columns:
    """How the sample differs from the graph."""
    return {
        "device share": math.log(device_share),
        "sample's arcs": math.log((1 + sample.edges) / (1 + traits.edges)),
        "sample's density": math.log(density(traits, sample)),
        "sample's levels": math.log(sample.search.levels / traits.search.levels),
    }


def density(traits: Traits, sample: Traits) -> float:
    """The sample's mean degree over the graph's."""
    return (1 + sample.edges) / sample.vertices * traits.vertices / (1 + traits.edges)


def extents(traits: Traits) -> dict[str, float]:
    """The figures by which a graph can be unlike the corpus."""
    return {
        "number of arcs": traits.edges,
        "number of vertices": traits.vertices,
        "mean degree": traits.edges / traits.vertices,
        "largest degree": max(traits.max_degree, traits.max_in_degree),
        "depth": traits.search.levels,
    }
