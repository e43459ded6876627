"""NetworkX's functions on components and on what a node reaches."""

from collections.abc import Hashable, Iterator
from typing import Any

from eegraph_tune.networkx import costs
from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.coverage import Call, covered, require_nodes


def _labels(G: Converted) -> Any:
    """Each node's component, in the order of the nodes."""
    return G.resident().values("cc")[G.numbering.numbers]


def _components(G: Converted) -> Iterator[set[Hashable]]:
    """The components, in the order of their first nodes."""
    import numpy as np

    labels = _labels(G)
    order = labels.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    nodes, turns = G.numbering.nodes(G.numbering.numbers[order]), order[starts].argsort()
    stops = np.append(starts[1:], len(order))
    groups = zip(starts[turns].tolist(), stops[turns].tolist(), strict=True)
    return (set(nodes[start:stop]) for start, stop in groups)


def _count(G: Converted) -> int:
    import numpy as np

    return int(np.count_nonzero(np.bincount(_labels(G))))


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
    return _count(G) == 1


@covered(costs.first_component)
def is_weakly_connected(G: Converted) -> bool:
    return is_connected(G)


@covered(costs.never)
def is_strongly_connected(G: Converted) -> bool:
    first = [next(iter(G.graph))]
    return all(len(G.searches(None, way).one(first)) == len(G.graph) for way in (False, True))


@covered(costs.one_search("n"))
def node_connected_component(G: Converted, n: Hashable) -> set[Hashable]:
    return G.searches().one([n]).nodes()


@covered(costs.never)
def has_path(G: Converted, source: Hashable, target: Hashable) -> bool:
    return G.searches().one([source], target=target).length_to(target) is not None


def _reached(G: Converted, source: Hashable, reverse: bool) -> set[Hashable]:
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
    require_nodes(G, starts)
    return G.searches().one(starts).layers()


def _whole_distance(call: Call) -> str | None:
    distance = call["distance"]
    return None if isinstance(distance, int) else "the distance must be an integer"


@covered(costs.never, check=_whole_distance)
def descendants_at_distance(G: Converted, source: Hashable, distance: int) -> set[Hashable]:
    if not 0 <= distance < len(G.graph):
        return set()
    layers = list(G.searches().one([source], distance).layers())
    return set(layers[distance]) if distance < len(layers) else set()
