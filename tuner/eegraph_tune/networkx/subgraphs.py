"""NetworkX's spanning trees and ego graphs."""

from collections.abc import Iterable, Iterator
from typing import Any

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import LIMITED, Call, Work
from eegraph_tune.networkx.coverage import covered
from eegraph_tune.networkx.paths import limit_of


def _by_kruskal(call: Call) -> str | None:
    """`ignore_nan` needs no check, since a weight that is not a number is declined."""
    if call["G"].is_directed():
        return "the graph is directed"
    if call["algorithm"] != "kruskal":
        return "only Kruskal's choice among equal weights, and its order of edges, are given"
    return None


_spanning = covered(Work("msf", 10), check=_by_kruskal)


def _copy_of(G: Converted, nodes: Iterable[Any], edges: Iterable[Any]) -> Any:
    """A new graph of the same class, with copies of these nodes' and edges' attributes."""
    part = type(G.graph)()
    part.graph.update(G.graph.graph)
    part.add_nodes_from((node, G.graph._node[node]) for node in nodes)
    part.add_edges_from(edges)
    return part


@_spanning
def minimum_spanning_edges(
    G: Converted, algorithm: str, weight: Any, keys: bool, data: bool, ignore_nan: bool
) -> Iterator[Any]:
    return iter(G.reading(weight).forest(maximum=False).edges(keys, data))


@_spanning
def maximum_spanning_edges(
    G: Converted, algorithm: str, weight: Any, keys: bool, data: bool, ignore_nan: bool
) -> Iterator[Any]:
    return iter(G.reading(weight).forest(maximum=True).edges(keys, data))


@_spanning
def minimum_spanning_tree(G: Converted, weight: Any, algorithm: str, ignore_nan: bool) -> Any:
    return _copy_of(G, G.graph, G.reading(weight).forest(maximum=False).edges())


@_spanning
def maximum_spanning_tree(G: Converted, weight: Any, algorithm: str, ignore_nan: bool) -> Any:
    return _copy_of(G, G.graph, G.reading(weight).forest(maximum=True).edges())


@covered(LIMITED)
def ego_graph(G: Converted, n: Any, radius: Any, center: bool, distance: Any) -> Any:
    reached = G.searches(distance).one([n], limit_of(radius, hops=distance is None))
    nodes = reached.lengths([n])
    if not center:
        del nodes[n]
    keys = {"keys": True} if G.graph.is_multigraph() else {}
    edges = G.graph.edges(list(nodes), data=True, **keys)
    return _copy_of(G, nodes, (edge for edge in edges if edge[1] in nodes))
