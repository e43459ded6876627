"""NetworkX's centralities by shortest paths, with its normalisation."""

import math
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import LENGTHS, Work
from eegraph_tune.networkx.coverage import NETWORKX_VERSION, covered, leave_to_networkx

Scores = dict[Hashable, float]

_BRANDES = Work("bc", 5, searches=True)


@covered(LENGTHS._replace(backwards=True))
def closeness_centrality(G: Converted, u: Hashable, distance: Any, wf_improved: bool) -> Any:
    count = len(G.graph)
    reached, totals, _ = G.searches(distance, reverse=True).totals(None if u is None else [u])
    values = [
        (found - 1) / total * ((found - 1) / (count - 1) if wf_improved else 1) if total else 0.0
        for found, total in zip(reached, totals, strict=True)
    ]
    return dict(zip(G.graph, values, strict=True)) if u is None else values[0]


@covered(LENGTHS)
def harmonic_centrality(G: Converted, nbunch: Any, distance: Any, sources: Any) -> Scores:
    ends, starts = (set(G.graph.nbunch_iter(nodes)) for nodes in (nbunch, sources))
    if not (ends and starts):
        return dict.fromkeys(ends, 0)
    if len(ends) < len(starts):
        sums, _ = G.searches(distance, reverse=True).reciprocals(ends, starts)
    else:
        _, sums = G.searches(distance).reciprocals(starts, ends)
    return {node: value or 0 for node, value in zip(ends, sums, strict=True)}


def _pivots(G: Converted, k: Any, seed: Any) -> Callable[[], Any]:
    """Draws NetworkX's own sample when first called, so a declined call leaves `seed` as it was."""
    leave_to_networkx(k is not None and not (type(k) is int and 0 < k <= len(G.graph)))
    return cache(lambda: G.numbering.vertices(seed.sample(G.numbering.edges.nodes, k)))


def _betweenness(G: Converted, weight: Any, k: Any, pivots: Any, edges: bool = False) -> Any:
    """The engine's values: sums over the pivots, scaled up to stand for every source."""
    resident = G.resident(weight)
    if resident.graph.weight_range.low <= 0:  # even on a loop, which NetworkX counts as a path
        raise NotImplementedError("with a weight of 0 or less, shortest paths cannot be counted")
    asked = {"pivots": k, "weighted": resident.graph.weights is not None, "edges": edges}
    return resident.values("bc", operand=k and pivots, **asked)


def _per_pair(G: Converted, values: Any, count: int) -> Any:
    return values * (1 if G.graph.is_directed() else 2) / max(count * (count - 1), 1)


@covered(_BRANDES)
def betweenness_centrality(
    G: Converted, k: Any, normalized: bool, weight: Any, endpoints: bool, seed: Any
) -> Scores:
    import numpy as np

    count = len(G.graph)
    leave_to_networkx(count < 3)
    k, pivots = None if k == count else k, _pivots(G, k, seed)
    values = _betweenness(G, weight, k, pivots)
    if endpoints:  # a path has two edges at a vertex that it passes through, and one at an end
        rows = _betweenness(G, weight, k, pivots, edges=True)
        values = np.bincount(rows[:, :2].astype(int).ravel(), rows[:, 2].repeat(2), count) - values
    elif k:  # a vertex is no source for itself, so a pivot has one fewer
        values *= (count - 1) / count
        values[pivots()] *= k / (k - 1) if k > 1 else math.nan
    others = count if endpoints else count - 1
    return G.numbering.by_node(_per_pair(G, values, others) if normalized else values)


@covered(_BRANDES)
def edge_betweenness_centrality(
    G: Converted, k: Any, normalized: bool, weight: Any, seed: Any
) -> Scores:
    """The lightest of several parallel edges share their pair's value."""
    import numpy as np

    from eegraph_tune.algorithms.registry import algorithm_named

    count, weights = len(G.graph), G.reading(weight).weights
    rows = _betweenness(G, weight, k, _pivots(G, k, seed), edges=True)
    (pairs,), (tails, heads) = algorithm_named("bc").pairs(rows), G.numbering.ends()
    if not G.graph.is_directed():
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    places = (pairs.vertices.astype(int) * count + pairs.others).searchsorted(tails * count + heads)
    places[tails == heads] = len(pairs.values)  # no shortest path takes a loop
    lengths = np.ones(len(places)) if weights is None else weights
    least = np.full(len(pairs.values) + 1, lengths.max(initial=0))
    np.minimum.at(least, places, lengths)
    shares = lengths == least[places]
    values = np.append(pairs.values, 0)[places] * shares / np.bincount(places, shares)[places]
    if k and NETWORKX_VERSION < (3, 6):  # which does not scale a sample up
        values *= k / count
    values = _per_pair(G, values, count) if normalized else values
    return dict(zip(G.graph.edges, values.tolist(), strict=True))
