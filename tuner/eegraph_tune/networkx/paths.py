"""NetworkX's shortest paths and their lengths. Its Dijkstra and Bellman-Ford are both our SSSP."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import Any

import networkx as nx

from eegraph_tune.networkx import costs
from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.coverage import Call, covered, limit, require

Node = Hashable
Lengths = dict[Node, Any]
Paths = dict[Node, list[Node]]

_NOT_FOUND = "Node {} not found in graph"
_SOURCE, _TARGET = "Source {} is not in G", "Target {} is not in G"

_LENGTHS, _PATHS = costs.one_search("source"), costs.one_search("source", paths=True)
_ALL_LENGTHS, _ALL_PATHS = costs.all_searches("many"), costs.all_searches("tree")


def route_length(G: Converted, sources: Collection[Node], target: Node, weight: Any) -> Any:
    """None if there is no path."""
    if target not in G.graph:
        return None
    return G.searches(weight).one(sources, target=target).length_to(target)


def _route(
    G: Converted, sources: Any, target: Node, weight: Any, failure: str, cutoff: Any = None
) -> tuple[Any, list[Node]]:
    searches = G.searches(weight)
    if target in sources:
        return 0, [target]
    if target in G.graph:
        found = searches.one(sources, limit(cutoff), target, paths=True)
        if (length := found.length_to(target)) is not None:
            return length, found.path_to(target)
    raise nx.NetworkXNoPath(failure)


def _length(G: Converted, source: Node, target: Node, weight: Any, failure: str) -> Any:
    if (length := route_length(G, [source], target, weight)) is None:
        raise nx.NetworkXNoPath(failure)
    return 0 if source == target else length


def _all_lengths(G: Converted, cutoff: Any, weight: Any) -> Iterator[tuple[Node, Lengths]]:
    each = G.searches(weight).each(cutoff) if len(G.graph) else ()
    return ((node, found.lengths([node])) for node, found in each)


def _all_paths(G: Converted, cutoff: Any, weight: Any) -> Iterator[tuple[Node, Paths]]:
    each = G.searches(weight).each(cutoff, paths=True) if len(G.graph) else ()
    return ((node, found.paths()) for node, found in each)


def _require_all(G: Converted, sources: Collection[Node]) -> None:
    if not sources:
        raise ValueError("sources must not be empty")
    for source in sources:
        require(G, source, _NOT_FOUND)


def _listed(call: Call) -> str | None:
    return None if isinstance(call["sources"], Collection) else "the sources must be a collection"


# Without weights


@covered(_LENGTHS)
def single_source_shortest_path_length(G: Converted, source: Node, cutoff: Any = None) -> Lengths:
    require(G, source, _SOURCE)
    return G.searches().one([source], limit(cutoff, hops=True)).lengths([source])


@covered(costs.one_search("target", backwards=True))
def single_target_shortest_path_length(G: Converted, target: Node, cutoff: Any = None) -> Lengths:
    require(G, target, _TARGET)
    return G.searches(None, True).one([target], limit(cutoff, hops=True)).lengths([target])


@covered(_PATHS)
def single_source_shortest_path(G: Converted, source: Node, cutoff: Any = None) -> Paths:
    require(G, source, "Source {} not in G")
    return G.searches().one([source], limit(cutoff, hops=True), paths=True).paths()


@covered(costs.one_search("target", paths=True, backwards=True))
def single_target_shortest_path(G: Converted, target: Node, cutoff: Any = None) -> Paths:
    require(G, target, "Target {} not in G")
    found = G.searches(None, True).one([target], limit(cutoff, hops=True), paths=True)
    return found.paths(backwards=True)


@covered(_ALL_LENGTHS)
def all_pairs_shortest_path_length(G: Converted, cutoff: Any = None) -> Iterator[Any]:
    return _all_lengths(G, limit(cutoff, hops=True), None)


@covered(_ALL_PATHS)
def all_pairs_shortest_path(G: Converted, cutoff: Any = None) -> Iterator[Any]:
    return _all_paths(G, limit(cutoff, hops=True), None)


@covered(costs.never)
def bidirectional_shortest_path(G: Converted, source: Node, target: Node) -> list[Node]:
    return bidirectional_dijkstra(G, source, target, None)[1]


# Dijkstra


@covered(costs.one_search("sources", paths=True), check=_listed)
def multi_source_dijkstra(
    G: Converted, sources: Any, target: Node = None, cutoff: Any = None, weight: Any = "weight"
) -> tuple[Any, Any]:
    _require_all(G, sources)
    if target is not None:
        return _route(G, sources, target, weight, f"No path to {target}.", cutoff)
    found = G.searches(weight).one(sources, limit(cutoff), paths=True)
    return found.lengths(sources), found.paths()


@covered(costs.one_search("sources", paths=True), check=_listed)
def multi_source_dijkstra_path(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> Paths:
    _require_all(G, sources)
    return G.searches(weight).one(sources, limit(cutoff), paths=True).paths()


@covered(costs.one_search("sources"), check=_listed)
def multi_source_dijkstra_path_length(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> Lengths:
    _require_all(G, sources)
    return G.searches(weight).one(sources, limit(cutoff)).lengths(sources)


@covered(_PATHS)
def single_source_dijkstra(
    G: Converted, source: Node, target: Node = None, cutoff: Any = None, weight: Any = "weight"
) -> tuple[Any, Any]:
    return multi_source_dijkstra(G, {source}, target, cutoff, weight)


@covered(_PATHS)
def single_source_dijkstra_path(
    G: Converted, source: Node, cutoff: Any = None, weight: Any = "weight"
) -> Paths:
    return multi_source_dijkstra_path(G, {source}, cutoff, weight)


@covered(_LENGTHS)
def single_source_dijkstra_path_length(
    G: Converted, source: Node, cutoff: Any = None, weight: Any = "weight"
) -> Lengths:
    return multi_source_dijkstra_path_length(G, {source}, cutoff, weight)


@covered(costs.never)
def dijkstra_path(G: Converted, source: Node, target: Node, weight: Any = "weight") -> Any:
    return single_source_dijkstra(G, source, target, None, weight)[1]


@covered(costs.never)
def dijkstra_path_length(G: Converted, source: Node, target: Node, weight: Any = "weight") -> Any:
    require(G, source, _NOT_FOUND)
    return _length(G, source, target, weight, f"Node {target} not reachable from {source}")


@covered(costs.never)
def bidirectional_dijkstra(
    G: Converted, source: Node, target: Node, weight: Any = "weight"
) -> tuple[Any, list[Node]]:
    require(G, source, _SOURCE)
    require(G, target, _TARGET)
    return _route(G, [source], target, weight, f"No path between {source} and {target}.")


@covered(_ALL_PATHS)
def all_pairs_dijkstra(G: Converted, cutoff: Any = None, weight: Any = "weight") -> Iterator[Any]:
    each = G.searches(weight).each(limit(cutoff), paths=True) if len(G.graph) else ()
    return ((node, (found.lengths([node]), found.paths())) for node, found in each)


@covered(_ALL_PATHS)
def all_pairs_dijkstra_path(
    G: Converted, cutoff: Any = None, weight: Any = "weight"
) -> Iterator[Any]:
    return _all_paths(G, limit(cutoff), weight)


@covered(_ALL_LENGTHS)
def all_pairs_dijkstra_path_length(
    G: Converted, cutoff: Any = None, weight: Any = "weight"
) -> Iterator[Any]:
    return _all_lengths(G, limit(cutoff), weight)


# Bellman-Ford and Johnson, where no weight is negative


@covered(_PATHS)
def single_source_bellman_ford(
    G: Converted, source: Node, target: Node = None, weight: Any = "weight"
) -> tuple[Any, Any]:
    same = source == target
    require(G, source, "Node {} is not found in the graph" if same else "Source {} not in G")
    if target is None:
        return single_source_dijkstra(G, source, weight=weight)
    failure = f"Target {target} cannot be reached from given sources"
    return _route(G, [source], target, weight, failure)


@covered(_PATHS)
def single_source_bellman_ford_path(G: Converted, source: Node, weight: Any = "weight") -> Paths:
    require(G, source, "Source {} not in G")
    return single_source_dijkstra_path(G, source, weight=weight)


@covered(_LENGTHS)
def single_source_bellman_ford_path_length(
    G: Converted, source: Node, weight: Any = "weight"
) -> Lengths:
    require(G, source, "Source {} not in G")
    return single_source_dijkstra_path_length(G, source, weight=weight)


@covered(costs.never)
def bellman_ford_path(G: Converted, source: Node, target: Node, weight: Any = "weight") -> Any:
    return single_source_bellman_ford(G, source, target, weight)[1]


@covered(costs.never)
def bellman_ford_path_length(
    G: Converted, source: Node, target: Node, weight: Any = "weight"
) -> Any:
    require(G, source, _NOT_FOUND if source == target else "Source {} not in G")
    return _length(G, source, target, weight, f"node {target} not reachable from {source}")


@covered(_ALL_PATHS)
def all_pairs_bellman_ford_path(G: Converted, weight: Any = "weight") -> Iterator[Any]:
    return _all_paths(G, None, weight)


@covered(_ALL_LENGTHS)
def all_pairs_bellman_ford_path_length(G: Converted, weight: Any = "weight") -> Iterator[Any]:
    return _all_lengths(G, None, weight)


@covered(_ALL_PATHS)
def johnson(G: Converted, weight: Any = "weight") -> dict[Node, Paths]:
    return dict(_all_paths(G, None, weight))


# Floyd-Warshall


@covered(costs.whole_graph("apsp"))
def floyd_warshall_numpy(G: Converted, nodelist: Any = None, weight: Any = "weight") -> Any:
    import numpy as np

    from eegraph_tune.api.conversion import as_array

    if nodelist is not None:
        if not len(nodelist) == len(G.graph) == len(set(nodelist)):
            raise nx.NetworkXError(
                "nodelist must contain every node in G with no repeats."
                "If you wanted a subgraph of G use G.subgraph(nodelist)"
            )
        if strangers := set(nodelist) - set(G.graph):
            raise nx.NetworkXError(f"Nodes {strangers} in nodelist is not in G")
    if not len(G.graph):
        return np.empty((0, 0))
    reading = G.reading(weight, signed=True)
    order, distances = reading.numbering.vertices(nodelist), reading.values("apsp")
    return as_array(distances[np.ix_(order, order)], may_be_infinite=True).astype(np.float64)


@covered(costs.whole_graph("apsp"))
def floyd_warshall(G: Converted, weight: Any = "weight") -> dict[Node, Any]:
    """As in NetworkX, an edge with no weight has 1.0, so only integer weights give integers."""
    nodes, table = list(G.graph), {}
    whole = all(isinstance(one, int) for *_, one in G.graph.edges(data=weight or (), default=1.0))
    for node, row in zip(nodes, floyd_warshall_numpy(G, None, weight).tolist(), strict=True):
        lengths = [one if one == math.inf else int(one) for one in row] if whole else row
        table[node] = defaultdict(lambda: math.inf, zip(nodes, lengths, strict=True))
        table[node][node] = 0
    return table


# Those that choose among the others


def _require_method(method: str) -> None:
    if method not in ("dijkstra", "bellman-ford"):
        raise ValueError(f"method not supported: {method}")


def _by_ends(paths: bool) -> costs.Objection:
    every = _ALL_PATHS if paths else _ALL_LENGTHS
    forwards, backwards = costs.one_search("source", paths), costs.one_search("target", paths, True)

    def objection(call: Call) -> str | None:
        if call["source"] is not None:
            return forwards(call)
        return every(call) if call["target"] is None else backwards(call)

    return objection


def _not_found(weight: Any, method: str, hops: str) -> str:
    return hops if weight is None else _NOT_FOUND if method == "dijkstra" else "Source {} not in G"


@covered(_by_ends(paths=True))
def shortest_path(
    G: Converted,
    source: Node = None,
    target: Node = None,
    weight: Any = None,
    method: str = "dijkstra",
) -> Any:
    _require_method(method)
    if source is None and target is None:
        return _all_paths(G, None, weight)
    if source is None or target is None:
        end, backwards = target if source is None else source, source is None
        require(G, end, _not_found(weight, method, "Source {} not in G"))
        return G.searches(weight, backwards).one([end], paths=True).paths(backwards)
    if weight is None or method == "dijkstra":
        return bidirectional_dijkstra(G, source, target, weight)[1]
    return bellman_ford_path(G, source, target, weight)


@covered(_by_ends(paths=False))
def shortest_path_length(
    G: Converted,
    source: Node = None,
    target: Node = None,
    weight: Any = None,
    method: str = "dijkstra",
) -> Any:
    _require_method(method)
    if source is None and target is None:
        return _all_lengths(G, None, weight)
    if source is None or target is None:
        end = target if source is None else source
        require(G, end, _not_found(weight, method, _SOURCE))
        return G.searches(weight, source is None).one([end]).lengths([end])
    if weight is None:
        require(G, source, _SOURCE)
        require(G, target, _TARGET)
        return _length(G, source, target, None, f"No path between {source} and {target}.")
    find = dijkstra_path_length if method == "dijkstra" else bellman_ford_path_length
    return find(G, source, target, weight)
