"""NetworkX's measures of a whole graph's distances, from the sums that searches give."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import networkx as nx

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import LENGTHS, Call
from eegraph_tune.networkx.coverage import NETWORKX_VERSION, covered, leave_to_networkx

_METHODS = ("unweighted", "dijkstra", "bellman-ford", "floyd-warshall", "floyd-warshall-numpy")


def _is_connected(G: Converted) -> bool:
    """NetworkX refuses at once, so the refusal must not wait for a conversion or a batch."""
    graph, first = G.graph, next(iter(G.graph))
    ways = [nx.single_source_shortest_path_length, nx.single_target_shortest_path_length]
    found = (way(graph, first, backend="networkx") for way in ways[: 1 + graph.is_directed()])
    return all(len(reached) == len(graph) for reached in found)


def _eccentricities(G: Converted, nodes: list[Hashable] | None, weight: Any) -> dict[Hashable, Any]:
    if nodes == []:
        return {}
    if nodes is not None or _is_connected(G):
        reached, _, largest = G.searches(weight).totals(nodes)
        if min(reached) == len(G.graph):
            return dict(zip(nodes or G.graph, (one or 0 for one in largest), strict=True))
    why = "digraph is not strongly" if G.graph.is_directed() else "graph is not"
    raise nx.NetworkXError(f"Found infinite path length because the {why} connected")


def _where(values: dict[Hashable, Any], extreme: Callable[..., Any]) -> list[Hashable]:
    found = extreme(values.values())
    return [node for node, value in values.items() if value == found]


@covered(LENGTHS)
def eccentricity(G: Converted, v: Any, weight: Any) -> Any:
    found = _eccentricities(G, None if v is None else list(G.graph.nbunch_iter(v)), weight)
    return found[v] if v in G.graph else found


@covered(LENGTHS)
def diameter(G: Converted, weight: Any) -> Any:
    return max(_eccentricities(G, None, weight).values())


@covered(LENGTHS)
def radius(G: Converted, weight: Any) -> Any:
    return min(_eccentricities(G, None, weight).values())


@covered(LENGTHS)
def periphery(G: Converted, weight: Any) -> Any:
    return _where(_eccentricities(G, None, weight), max)


def _on_trees(call: Call) -> str | None:
    graph = call["G"]
    if call["weight"] is None and not graph.is_directed() and graph.size() < max(len(graph), 1):
        return "the graph may be a tree, for which NetworkX has a method of its own"
    return None


@covered(LENGTHS, check=_on_trees)
def center(G: Converted, weight: Any) -> Any:
    return _where(_eccentricities(G, None, weight), min)


@covered(LENGTHS, "centroid" if NETWORKX_VERSION >= (3, 7) else "barycenter", check=_on_trees)
def least_total_distance(G: Converted, weight: Any) -> Any:
    """Before 3.7, the name `centroid` belongs to a function on trees."""
    if not _is_connected(G):
        raise nx.NetworkXNoPath(
            f"Input graph {G.graph} is disconnected, "
            "so every induced subgraph has infinite barycentricity."
        )
    if G.resident(weight).real:
        raise NotImplementedError("rounding would decide between equal sums of reals")
    return _where(dict(zip(G.graph, G.searches(weight).totals()[1], strict=True)), min)


@covered(LENGTHS)
def average_shortest_path_length(G: Converted, weight: Any, method: Any) -> Any:
    count = len(G.graph)
    leave_to_networkx(count == 1 or method not in (None, *_METHODS))
    if not _is_connected(G):
        raise nx.NetworkXError(f"Graph is not {'strongly ' * G.graph.is_directed()}connected.")
    _, totals, _ = G.searches(None if method == "unweighted" else weight).totals()
    return sum(totals) / (count * (count - 1))


@covered(LENGTHS)
def wiener_index(G: Converted, weight: Any) -> Any:
    if not _is_connected(G):
        return math.inf
    total = sum(G.searches(weight).totals()[1])
    return total if G.graph.is_directed() else total / 2


@covered(LENGTHS)
def harmonic_diameter(G: Converted, weight: Any) -> float:
    count, total = len(G.graph), math.fsum(G.searches(weight).reciprocals()[0])
    return count * (count - 1) / total if total else math.inf if count > 1 else math.nan


@covered(LENGTHS)
def global_efficiency(G: Converted) -> float:
    count = len(G.graph)
    return math.fsum(G.searches().reciprocals()[0]) / (count * (count - 1)) if count > 1 else 0
