"""NetworkX's spanning trees."""

from collections.abc import Iterator
from typing import Any

from eegraph_tune.networkx import costs
from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.coverage import Call, covered


def _by_kruskal(call: Call) -> str | None:
    """`ignore_nan` needs no check, since a weight that is not a number is declined."""
    if call["G"].is_directed():
        return "the graph is directed"
    if call["algorithm"] != "kruskal":
        return "only Kruskal's choice among equal weights, and its order of edges, are given"
    return None


_spanning = covered(costs.whole_graph("msf"), check=_by_kruskal)


def _edges(G: Converted, weight: Any, maximum: bool, keys: bool, data: bool) -> Iterator[Any]:
    return iter(G.reading(weight).forest(maximum).edges(keys, data))


def _tree(G: Converted, weight: Any, maximum: bool) -> Any:
    edges, tree = _edges(G, weight, maximum, keys=True, data=True), type(G.graph)()
    tree.graph.update(G.graph.graph)
    tree.add_nodes_from(G.graph.nodes.items())
    tree.add_edges_from(edges)
    return tree


@_spanning
def minimum_spanning_edges(
    G: Converted, algorithm: str, weight: Any, keys: bool, data: bool, ignore_nan: bool
) -> Iterator[Any]:
    return _edges(G, weight, False, keys, data)


@_spanning
def maximum_spanning_edges(
    G: Converted, algorithm: str, weight: Any, keys: bool, data: bool, ignore_nan: bool
) -> Iterator[Any]:
    return _edges(G, weight, True, keys, data)


@_spanning
def minimum_spanning_tree(G: Converted, weight: Any, algorithm: str, ignore_nan: bool) -> Any:
    return _tree(G, weight, maximum=False)


@_spanning
def maximum_spanning_tree(G: Converted, weight: Any, algorithm: str, ignore_nan: bool) -> Any:
    return _tree(G, weight, maximum=True)
