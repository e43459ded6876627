"""NetworkX's functions on components and on what a node reaches."""

from collections.abc import Hashable, Iterator
from typing import Any

import networkx as nx

from eegraph_tune.networkx import costs
from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.coverage import Call, covered, require
from eegraph_tune.networkx.paths import route_length

_NOT_IN = "The node {} is not in the graph."


def _labels(G: Converted) -> Any:
    """Each node's component, in the order of the nodes."""
    reading = G.reading()
    return reading.values("cc")[reading.numbering.numbers]


def _components(G: Converted) -> Iterator[set[Hashable]]:
    """In the order of their first nodes."""
    import numpy as np

    groups = []
    if len(G.graph):
        labels, numbering = _labels(G), G.reading().numbering
        order = labels.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        nodes, turns = numbering.nodes[numbering.numbers[order]].tolist(), order[starts].argsort()
        stops = np.append(starts[1:], len(order))
        groups = list(zip(starts[turns].tolist(), stops[turns].tolist(), strict=True))
    return (set(nodes[start:stop]) for start, stop in groups)


def _count(G: Converted) -> int:
    import numpy as np

    return int(np.count_nonzero(np.bincount(_labels(G)))) if len(G.graph) else 0


def _require_nodes(G: Converted) -> None:
    if not len(G.graph):
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")


@covered(costs.components)
def connected_components(G: Converted) -> Iterator[set[Hashable]]:
    return _components(G)


@covered(costs.components)
def weakly_connected_components(G: Converted) -> Iterator[set[Hashable]]:
    return _components(G)


@covered(costs.components)
def number_connected_components(G: Converted) -> int:
    return _count(G)


@covered(costs.components)
def number_weakly_connected_components(G: Converted) -> int:
    return _count(G)


@covered(costs.first_component)
def is_connected(G: Converted) -> bool:
    _require_nodes(G)
    return _count(G) == 1


@covered(costs.first_component)
def is_weakly_connected(G: Converted) -> bool:
    return is_connected(G)


@covered(costs.never)
def is_strongly_connected(G: Converted) -> bool:
    _require_nodes(G)
    first = [next(iter(G.graph))]
    return all(len(G.searches(None, way).one(first)) == len(G.graph) for way in (False, True))


@covered(costs.one_search("n"))
def node_connected_component(G: Converted, n: Hashable) -> set[Hashable]:
    if n not in G.graph:
        raise KeyError(n)
    return G.searches().one([n]).nodes()


@covered(costs.never)
def has_path(G: Converted, source: Hashable, target: Hashable) -> bool:
    require(G, source, "Source {} is not in G")
    require(G, target, "Target {} is not in G")
    return route_length(G, [source], target, None) is not None


def _reached(G: Converted, source: Hashable, reverse: bool) -> set[Hashable]:
    kind = "digraph" if G.graph.is_directed() else "graph"
    require(G, source, f"The node {{}} is not in the {kind}.", nx.NetworkXError)
    nodes = G.searches(None, reverse).one([source]).nodes()
    nodes.remove(source)
    return nodes


@covered(costs.one_search("source"))
def descendants(G: Converted, source: Hashable) -> set[Hashable]:
    return _reached(G, source, reverse=False)


@covered(costs.one_search("source", backwards=True))
def ancestors(G: Converted, source: Hashable) -> set[Hashable]:
    return _reached(G, source, reverse=True)


@covered(costs.one_search("sources"))
def bfs_layers(G: Converted, sources: Any) -> Iterator[list[Hashable]]:
    starts = {sources} if sources in G.graph else set(sources)
    for source in starts:
        require(G, source, _NOT_IN, nx.NetworkXError)
    if starts:
        yield from G.searches().one(starts).layers()


def _whole_distance(call: Call) -> str | None:
    distance = call["distance"]
    return None if isinstance(distance, int) else "the distance must be an integer"


@covered(costs.never, check=_whole_distance)
def descendants_at_distance(G: Converted, source: Hashable, distance: int) -> set[Hashable]:
    require(G, source, _NOT_IN, nx.NetworkXError)
    if not 0 <= distance < len(G.graph):
        return set()
    layers = list(G.searches().one([source], float(distance)).layers())
    return set(layers[distance]) if distance < len(layers) else set()
