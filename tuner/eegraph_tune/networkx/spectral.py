"""NetworkX's centralities by power iteration: PageRank's own, and the rest by repeated SpMV.

Those take NetworkX's very steps and stop by its rule, so they fail to converge when it does.
"""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import networkx as nx

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import Call, Work
from eegraph_tune.networkx.coverage import NETWORKX_VERSION, covered, leave_to_networkx

Scores = dict[Hashable, float]

_LOOSEST, _TIGHTEST = 1e-4, 1e-10
"""Tolerances for the L1 distance from the true ranks."""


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


@covered(Work("pr", 10), check=_rankable)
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


def _norm(vector: Any) -> float:
    """The Euclidean length, or 1 in place of 0. Large entries do not overflow."""
    peak = float(abs(vector).max())
    return peak * float(((vector / peak) ** 2).sum()) ** 0.5 if peak else 1.0


def _converged(vector: Any, max_iter: int) -> Any:
    if vector is None:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return vector


@covered(Work("spmv", 30))
def katz_centrality(
    G: Converted, alpha: Any, beta: Any, max_iter: int, tol: float, normalized: bool, weight: Any
) -> Scores:
    def step(multiply: Any, scores: Any, base: Any) -> Any:
        return float(alpha) * multiply(scores, reverse=True) + base

    by_node = isinstance(beta, Mapping) and beta.keys() == G.graph._adj.keys()
    leave_to_networkx(not (isinstance(alpha, Real) and (by_node or isinstance(beta, Real))))
    bases = [beta[node] for node in G.numbering.nodes()] if by_node else beta
    found = G.resident(weight).iterated(step, 0.0, max_iter, len(G.graph) * tol, bases)
    scores = _converged(found, max_iter)
    return G.numbering.by_node(scores / _norm(scores) if normalized else scores)


@covered(Work("spmv", 30))
def eigenvector_centrality(G: Converted, max_iter: int, tol: float, weight: Any) -> Scores:
    def step(multiply: Any, scores: Any) -> Any:
        scores = scores + multiply(scores, reverse=True)
        return scores / _norm(scores)

    count = len(G.graph)
    found = G.resident(weight or None).iterated(step, 1 / count, max_iter, count * tol)
    return G.numbering.by_node(_converged(found, max_iter))


@covered(Work("spmv", 10), weight="weight")
def hits(G: Converted, max_iter: int, tol: float, normalized: bool) -> tuple[Scores, ...]:
    """Before 3.7 NetworkX uses ARPACK, which needs fewer steps and scales by another rule."""
    from eegraph_tune.support.host import on_host

    resident, authorities = G.resident("weight"), None

    def step(multiply: Any, hubs: Any) -> Any:
        nonlocal authorities
        hubs = multiply(authorities := multiply(hubs, reverse=True))
        return hubs / hubs.max()

    by_arpack, weights = NETWORKX_VERSION < (3, 7), resident.graph.weight_range
    leave_to_networkx(weights.low < 0 or (by_arpack and (not normalized or len(G.graph) < 2)))
    found = resident.iterated(step, 1 / len(G.graph), max_iter, tol)
    leave_to_networkx(by_arpack and found is None)
    both = _converged(found, max_iter), on_host(authorities)
    return tuple(G.numbering.by_node(x / (x.sum() if normalized else x.max())) for x in both)
