"""The amounts of work in each phase. A phase's time is a sum of amounts, each at its own rate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.graph.traits import Traits, Walk
from eegraph_tune.space.config import Config

_ALPHAS = (2, 4, 16)
"""The thresholds at which a search may start to pull."""

KINDS = ("launch", "rounds", "scans", "arcs", "hubs")

TERMS = {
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
    **{f"{what} at alpha {alpha}": "arcs" for alpha in _ALPHAS for what in ("missed", "hubs")},
}
"""The amounts of a query, each with the kind of work that it is."""

Amounts = dict[str, float]
"""Figures by name. A model keeps the names that it learnt, and selects by them."""

_CACHED_VERTICES = 1 << 23
_THREADED_BYTES = 2 << 20, 16 << 20
"""A copy gets quicker for each byte from about these sizes on, as more threads share it."""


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


def _wasted_pulls(traits: Traits, walk: Walk, alpha: int) -> tuple[float, float]:
    """A search pulls while a level has over 1/alpha of the unexplored arcs. A vertex that lies
    beyond the next level then reads its row in vain: those arcs, and the longest such rows."""
    missed = longest = 0.0
    left = traits.edges if walk.complete else 0
    for place, stretch in enumerate(walk.stretches):
        later = walk.stretches[place + 1 :]
        left -= stretch.arcs
        if left > 0 and stretch.arcs / stretch.levels * alpha > left:
            missed += stretch.levels * (left - (later[0].arcs / later[0].levels if later else 0))
            rows = (one.longest_rows / one.levels for one in later[1:])
            longest += stretch.levels * max(rows, default=0)
    return missed, longest


def iterates(algorithm: Algorithm) -> bool:
    """Whether its rounds depend on a tolerance, and not on the graph's depth."""
    return "power" in algorithm.methods


def is_weighted(algorithm: str, traits: Traits) -> bool:
    return CORE[algorithm].uses_weights and traits.weight_skew > 0


def query_amounts(algorithm: str, traits: Traits, steps: float) -> Amounts:
    """Each of `TERMS`. `steps` are plain power iteration's, where that applies."""
    search, vertices, edges = Search.of(traits), traits.vertices, traits.edges
    rounds, reached, arcs, longest = (
        search.levels,
        search.vertices,
        search.arcs,
        search.longest_rows,
    )
    if iterates(CORE[algorithm]):
        rounds, reached, arcs = steps, steps * vertices, steps * edges
        longest = steps * traits.max_degree
    elif not CORE[algorithm].takes_source:
        reached, arcs, longest = vertices, edges, max(longest, traits.max_degree)
    weighted = is_weighted(algorithm, traits)
    scattered = arcs * (1 - traits.locality)
    amounts = (
        1,
        vertices,
        rounds,
        weighted * rounds,
        weighted * math.log2(1 + vertices),
        rounds * vertices,
        rounds * edges,
        reached,
        arcs,
        scattered,
        scattered * vertices / (vertices + _CACHED_VERTICES),
        arcs * math.log(traits.warp_padding),
        weighted * arcs * rounds**0.5,
        longest,
        rounds * traits.max_degree,
        rounds * traits.max_in_degree,
        rounds * arcs / max(1.0, reached),
        rounds * traits.heavy_shares[1],
        *(
            CORE[algorithm].levelled * amount
            for alpha in _ALPHAS
            for amount in np.mean([_wasted_pulls(traits, walk, alpha) for walk in traits.walks], 0)
        ),
    )
    return dict(zip(TERMS, amounts, strict=True))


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


def setup_amounts(algorithm: str, traits: Traits, config: Config, needs: MemoryPlan) -> Amounts:
    vertices, edges = traits.vertices, traits.edges
    edge_bytes = edges * (4 + CORE[algorithm].uses_weights * traits.weight_bytes)
    copied = 4 * vertices + (0 if config.memory == "staged" else edge_bytes)
    both_ways = CORE[algorithm].values_are_vertices and config.method == "relax"
    parts = config.split if config.memory != "staged" else 0
    built = {
        "transpose": config.direction != "push" and traits.directed,
        "parts": parts > 0,
        "tiles": config.direction == "pull" and config.balance == "edge",
        **{layout: config.layout == layout for layout in ("coo", "ell", "hyb")},
    }
    sizes = {"call": 1, "vertices": vertices, "arcs": edges, "longest row": traits.max_degree}
    return {
        "call": 1,
        "vertices": vertices,
        "bytes": copied,
        **{f"bytes under {size}": min(copied, size) for size in _THREADED_BYTES},
        "device bytes": needs.device_bytes,
        "small device bytes": min(needs.device_bytes, _THREADED_BYTES[0]),
        "ranks": iterates(CORE[algorithm]) * vertices,
        "reversed arcs": (both_ways and traits.directed) * edges,
        "longest column": built["transpose"] * traits.max_in_degree,
        "most parts": traits.max_degree / parts if parts else 0,
        **{
            f"{what} {by}": flag * size
            for what, flag in built.items()
            for by, size in sizes.items()
        },
    }


def download_amounts(algorithm: str, traits: Traits) -> Amounts:
    weighs = CORE[algorithm].uses_weights
    long = iterates(CORE[algorithm]) or (weighs and traits.weight_bytes > 1)
    size = traits.vertices * (8 if long else 4)
    small = {f"bytes under {one}": min(size, one) for one in _THREADED_BYTES}
    return {"call": 1, "threads": size > _THREADED_BYTES[0], "bytes": size, **small}


def selected(amounts: Amounts, names: Iterable[str] | None = None) -> np.ndarray:
    """The amounts with these names, or all of them."""
    return np.array([amounts[name] for name in names or amounts], np.float64)


def weighted_sum(amounts: Amounts, rates: Amounts) -> float:
    return sum(rate * amounts[name] for name, rate in rates.items())
