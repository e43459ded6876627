"""NetworkX's triangles, and the clustering coefficients that follow from them."""

from typing import Any

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import Call, Work
from eegraph_tune.networkx.coverage import covered


def _plain(call: Call) -> str | None:
    graph = call["G"]
    if graph.is_directed() or graph.is_multigraph():
        return "the graph is directed or a multigraph"
    return None


_from_triangles = covered(Work("triangles", 30), check=_plain)


def _triangles_and_wedges(G: Converted) -> tuple[Any, Any]:
    """For each vertex, the pairs of its neighbours that are joined, and all such pairs."""
    from eegraph_tune.graph.simple import simple

    degrees = simple(G.resident().graph).degrees().astype(int)
    return G.resident().values("triangles"), degrees * (degrees - 1) // 2


def _coefficients(G: Converted) -> Any:
    """Python's numbers, since NetworkX gives an integer where there is no triangle."""
    closed, wedges = _triangles_and_wedges(G)
    shares = (closed / wedges.clip(1)).astype(object)
    shares[closed == 0] = 0
    return shares


def _of_nodes(G: Converted, values: Any, nodes: Any) -> Any:
    if nodes is None:
        return G.numbering.by_node(values)
    if nodes in G.graph:
        return values.item(G.numbering.vertex(nodes))
    return {node: values.item(G.numbering.vertex(node)) for node in G.graph.nbunch_iter(nodes)}


@covered(Work("triangles", 10), check=_plain)
def triangles(G: Converted, nodes: Any) -> Any:
    return _of_nodes(G, G.resident().values("triangles"), nodes)


@_from_triangles
def clustering(G: Converted, nodes: Any) -> Any:
    return _of_nodes(G, _coefficients(G), nodes)


@_from_triangles
def average_clustering(G: Converted, nodes: Any, count_zeros: bool) -> float:
    shares = [share for share in clustering(G, nodes).values() if share or count_zeros]
    return sum(shares) / len(shares)


@_from_triangles
def transitivity(G: Converted) -> float:
    closed, wedges = (counts.sum().item() for counts in _triangles_and_wedges(G))
    return closed / wedges if closed else 0
