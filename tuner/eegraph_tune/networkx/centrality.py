"""NetworkX's centralities, with its normalisation."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import networkx as nx

from eegraph_tune.networkx import costs
from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.coverage import Call, covered, leave_to_networkx

Scores = dict[Hashable, float]

_LOOSEST, _TIGHTEST = 1e-4, 1e-10
"""Tolerances for the L1 distance from the true ranks."""


@covered(costs.all_searches("totals", "u"))
def closeness_centrality(G: Converted, u: Hashable, distance: Any, wf_improved: bool) -> Any:
    count = len(G.graph)
    reached, totals, _ = G.searches(distance, reverse=True).totals(None if u is None else [u])
    values = [
        (found - 1) / total * ((found - 1) / (count - 1) if wf_improved else 1) if total else 0.0
        for found, total in zip(reached, totals, strict=True)
    ]
    return dict(zip(G.graph, values, strict=True)) if u is None else values[0]


@covered(costs.all_searches("many", "nbunch", "sources"))
def harmonic_centrality(G: Converted, nbunch: Any, distance: Any, sources: Any) -> Scores:
    ends, starts = (set(G.graph.nbunch_iter(nodes)) for nodes in (nbunch, sources))
    if not (ends and starts):
        return dict.fromkeys(ends, 0)
    if len(ends) < len(starts):
        sums, _ = G.searches(distance, reverse=True).reciprocals(ends, starts)
    else:
        _, sums = G.searches(distance).reciprocals(starts, ends)
    return {node: value or 0 for node, value in zip(ends, sums, strict=True)}


def _exact(call: Call) -> str | None:
    return None if call["k"] in (None, len(call["G"])) else "`k` draws NetworkX's own sample"


@covered(costs.all_searches("plain", algorithm="bc"), check=_exact)
def betweenness_centrality(
    G: Converted, k: int | None, normalized: bool, endpoints: bool, seed: Any
) -> Scores:
    """With every node as a source there is nothing for `seed` to draw."""
    ways = 1 if G.graph.is_directed() else 2
    values = G.resident().values("bc") * ways  # over ordered pairs
    if endpoints:
        for reverse in (False, True):
            values[G.numbering.numbers] += G.searches(None, reverse).totals()[0]
        values -= 2
    if (others := len(G.graph) - (not endpoints)) >= 2:
        values /= others * (others - 1) if normalized else ways
    return G.numbering.by_node(values)


def _surely_converges(count: int, alpha: float, max_iter: int, tol: float) -> bool:
    """A step changes the ranks by 2 at most, and each by at most alpha times the one before."""
    return max_iter > 0 and 2 * alpha ** (max_iter - 1) < count * tol


def _rankable(call: Call) -> str | None:
    alpha, most, tol, count = call["alpha"], call["max_iter"], call["tol"], len(call["G"])
    if not (isinstance(alpha, Real) and 0 <= float(alpha) < 1):
        return "`alpha` must be at least 0 and under 1"
    if not (isinstance(tol, Real) and max(count, 1) * float(tol) >= _TIGHTEST):
        return f"`tol` times the number of nodes must be at least {_TIGHTEST}"
    if not (isinstance(most, int) and most <= 10**6):
        return "`max_iter` must be an integer up to 1,000,000"
    jumps = call["personalization"]
    if not isinstance(jumps, Mapping | None):
        return "`personalization` must be a mapping"
    if jumps is not None and not _surely_converges(count, float(alpha), most, float(tol)):
        return "with `personalization`, we cannot tell whether `max_iter` steps would be enough"
    return None


@covered(costs.whole_graph("pr"), check=_rankable)
def pagerank(
    G: Converted, alpha: float, personalization: Any, max_iter: int, tol: float, weight: Any
) -> Scores:
    """NetworkX stops once a step moves the ranks by under `len(G) * tol` in all.

    Ours are within that of the true ranks, and within 1e-4. Where `max_iter` steps may not be
    enough, the last two of them decide.
    """
    count, resident = len(G.graph), G.resident(weight)
    asked: dict[str, Any] = {"damping": float(alpha), "tolerance": min(count * tol, _LOOSEST)}
    asked["weighted"] = True if resident.graph.weights is not None else None
    if personalization is not None:
        jumps = [personalization.get(node, 0) for node in G.numbering.nodes()]
        leave_to_networkx(not any(jumps))
        asked["personalize"] = jumps
    if _surely_converges(count, alpha, max_iter, tol):
        return G.numbering.by_node(resident.values("pr", **asked))
    if max_iter > 0:
        before = (
            resident.values("pr", iterations=max_iter - 1, **asked) if max_iter > 1 else 1 / count
        )
        ranks = resident.values("pr", iterations=max_iter, **asked)
        if abs(ranks - before).sum() < count * tol:
            return G.numbering.by_node(ranks)
    raise nx.PowerIterationFailedConvergence(max_iter)
