"""NetworkX's functions on components and on what a node reaches."""

from collections.abc import Hashable, Iterator
from typing import Any

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import LENGTHS, LIMITED, Call, Work
from eegraph_tune.networkx.coverage import covered, require_nodes


@covered(Work("cc", 0.5), "weakly_connected_components")
def connected_components(G: Converted) -> Iterator[set[Hashable]]:
    """The components come in the order of their first nodes."""
    import numpy as np

    labels = G.resident().values("cc")[G.numbering.numbers]
    order = labels.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    nodes, turns = G.numbering.nodes(G.numbering.numbers[order]), order[starts].argsort()
    stops = np.append(starts[1:], len(order))
    groups = zip(starts[turns].tolist(), stops[turns].tolist(), strict=True)
    return (set(nodes[start:stop]) for start, stop in groups)


@covered(Work("cc", 0.5), "number_weakly_connected_components")
def number_connected_components(G: Converted) -> int:
    import numpy as np

    return int(np.count_nonzero(np.bincount(G.resident().values("cc"))))


@covered(Work("cc", 0), "is_weakly_connected")  # NetworkX searches from the first node alone
def is_connected(G: Converted) -> bool:
    return number_connected_components(G) == 1


@covered(LIMITED)
def is_strongly_connected(G: Converted) -> bool:
    first = [next(iter(G.graph))]
    return all(len(G.searches(None, way).one(first)) == len(G.graph) for way in (False, True))


@covered(LENGTHS)
def node_connected_component(G: Converted, n: Hashable) -> set[Hashable]:
    return G.searches().one([n]).nodes()


@covered(LIMITED)
def has_path(G: Converted, source: Hashable, target: Hashable) -> bool:
    return G.searches().one([source], target=target).length_to(target) is not None


def _reached(G: Converted, source: Hashable, reverse: bool) -> set[Hashable]:
    nodes = G.searches(None, reverse).one([source]).nodes()
    nodes.remove(source)
    return nodes


@covered(LENGTHS)
def descendants(G: Converted, source: Hashable) -> set[Hashable]:
    return _reached(G, source, reverse=False)


@covered(LENGTHS._replace(backwards=True))
def ancestors(G: Converted, source: Hashable) -> set[Hashable]:
    return _reached(G, source, reverse=True)


@covered(LENGTHS)
def bfs_layers(G: Converted, sources: Any) -> Iterator[list[Hashable]]:
    starts = {sources} if sources in G.graph else set(sources)
    require_nodes(G, starts)
    return G.searches().one(starts).layers()


def _whole_distance(call: Call) -> str | None:
    distance = call["distance"]
    return None if isinstance(distance, int) else "the distance must be an integer"


@covered(LIMITED, check=_whole_distance)
def descendants_at_distance(G: Converted, source: Hashable, distance: int) -> set[Hashable]:
    if not 0 <= distance < len(G.graph):
        return set()
    layers = list(G.searches().one([source], distance).layers())
    return set(layers[distance]) if distance < len(layers) else set()
