"""NetworkX's shortest paths and their lengths. Its Dijkstra and Bellman-Ford are both our SSSP."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import networkx as nx

from eegraph_tune.networkx.converted import Converted
from eegraph_tune.networkx.costs import LENGTHS, PATHS, Call, Work
from eegraph_tune.networkx.coverage import (
    NETWORKX_VERSION,
    covered,
    leave_to_networkx,
    require_nodes,
)

if TYPE_CHECKING:
    from eegraph_tune.networkx.searches import Found

Node = Hashable
Lengths = dict[Node, Any]
Paths = dict[Node, list[Node]]

_METHODS = ("dijkstra", "bellman-ford")
_FLOYD_DEFAULT_WEIGHT = 1 if NETWORKX_VERSION >= (3, 7) else 1.0


def limit_of(cutoff: Any, hops: bool = False) -> Any:
    """NetworkX's unweighted searches go on while they are under the cutoff, so they round it up."""
    from eegraph_tune.networkx.readings import is_plain

    if cutoff is None:
        return None
    if not ((is_plain(type(cutoff)) or type(cutoff) is Fraction) and cutoff >= 0):
        raise NotImplementedError("a cutoff must be an integer, fraction or 64-bit real from 0 up")
    exact = cutoff.item() if hasattr(cutoff, "item") else cutoff  # NumPy compares after rounding
    return math.ceil(exact) if hops and exact < math.inf else exact


def _route(
    G: Converted, sources: Any, target: Node, weight: Any, failure: str, cutoff: Any = None
) -> tuple[Any, list[Node]]:
    leave_to_networkx(target in sources)
    found = G.searches(weight).one(sources, limit_of(cutoff), target, paths=True)
    if (length := found.length_to(target)) is None:
        raise nx.NetworkXNoPath(failure)
    return length, found.path_to(target)


def _length(G: Converted, source: Node, target: Node, weight: Any, failure: str) -> Any:
    leave_to_networkx(source == target)
    if (length := G.searches(weight).one([source], target=target).length_to(target)) is None:
        raise nx.NetworkXNoPath(failure)
    return length


def _each(G: Converted, cutoff: Any, weight: Any, paths: bool) -> Iterator[tuple[Node, "Found"]]:
    """NetworkX searches from a node only when its turn comes, so it sees edits made until then."""

    def unless_edited(search: tuple[Node, "Found"]) -> tuple[Node, "Found"]:
        G.require_unchanged(search[1].vertices)
        return search

    return map(unless_edited, G.searches(weight).each(cutoff, paths))


def _lengths(G: Converted, source: Node, target: Node, weight: Any, limit: Any = None) -> Any:
    """From the source, or to the target, or with neither from every node in turn."""
    if source is None and target is None:
        return ((node, found.lengths([node])) for node, found in _each(G, limit, weight, False))
    end = [target if source is None else source]
    return G.searches(weight, source is None).one(end, limit).lengths(end)


def _paths(G: Converted, source: Node, target: Node, weight: Any, limit: Any = None) -> Any:
    """The paths of which `_lengths` gives the lengths."""
    if source is None and target is None:
        return ((node, found.paths()) for node, found in _each(G, limit, weight, True))
    end, backwards = [target if source is None else source], source is None
    return G.searches(weight, backwards).one(end, limit, paths=True).paths(backwards)


def _listed(call: Call) -> str | None:
    return None if isinstance(call["sources"], Collection) else "the sources must be a collection"


# Without weights


@covered(LENGTHS, "single_source_shortest_path_length", "single_target_shortest_path_length")
def all_pairs_shortest_path_length(
    G: Converted, cutoff: Any, source: Node = None, target: Node = None
) -> Any:
    return _lengths(G, source, target, None, limit_of(cutoff, hops=True))


@covered(PATHS, "single_source_shortest_path", "single_target_shortest_path")
def all_pairs_shortest_path(
    G: Converted, cutoff: Any, source: Node = None, target: Node = None
) -> Any:
    return _paths(G, source, target, None, limit_of(cutoff, hops=True))


@covered(PATHS)
def bidirectional_shortest_path(G: Converted, source: Node, target: Node) -> list[Node]:
    return bidirectional_dijkstra(G, source, target, None)[1]


# Dijkstra


@covered(PATHS, check=_listed)
def multi_source_dijkstra(
    G: Converted, sources: Any, target: Node, cutoff: Any, weight: Any
) -> tuple[Any, Any]:
    require_nodes(G, sources)
    if target is not None:
        return _route(G, sources, target, weight, f"No path to {target}.", cutoff)
    found = G.searches(weight).one(sources, limit_of(cutoff), paths=True)
    return found.lengths(sources), found.paths()


@covered(PATHS, check=_listed)
def multi_source_dijkstra_path(G: Converted, sources: Any, cutoff: Any, weight: Any) -> Paths:
    require_nodes(G, sources)
    return G.searches(weight).one(sources, limit_of(cutoff), paths=True).paths()


@covered(LENGTHS, check=_listed)
def multi_source_dijkstra_path_length(
    G: Converted, sources: Any, cutoff: Any, weight: Any
) -> Lengths:
    require_nodes(G, sources)
    return G.searches(weight).one(sources, limit_of(cutoff)).lengths(sources)


@covered(PATHS)
def single_source_dijkstra(
    G: Converted, source: Node, target: Node, cutoff: Any, weight: Any
) -> tuple[Any, Any]:
    return multi_source_dijkstra(G, {source}, target, cutoff, weight)


@covered(PATHS)
def dijkstra_path(G: Converted, source: Node, target: Node, weight: Any) -> Any:
    return single_source_dijkstra(G, source, target, None, weight)[1]


@covered(LENGTHS)
def dijkstra_path_length(G: Converted, source: Node, target: Node, weight: Any) -> Any:
    return _length(G, source, target, weight, f"Node {target} not reachable from {source}")


@covered(PATHS)
def bidirectional_dijkstra(
    G: Converted, source: Node, target: Node, weight: Any
) -> tuple[Any, list[Node]]:
    return _route(G, [source], target, weight, f"No path between {source} and {target}.")


@covered(PATHS)
def all_pairs_dijkstra(G: Converted, cutoff: Any, weight: Any) -> Iterator[Any]:
    each = _each(G, limit_of(cutoff), weight, True)
    return ((node, (found.lengths([node]), found.paths())) for node, found in each)


_ALIKE = ("single_source_dijkstra", "single_source_bellman_ford", "all_pairs_bellman_ford")


@covered(PATHS, *(f"{name}_path" for name in _ALIKE))
def all_pairs_dijkstra_path(
    G: Converted, weight: Any, source: Node = None, cutoff: Any = None
) -> Any:
    return _paths(G, source, None, weight, limit_of(cutoff))


@covered(LENGTHS, *(f"{name}_path_length" for name in _ALIKE))
def all_pairs_dijkstra_path_length(
    G: Converted, weight: Any, source: Node = None, cutoff: Any = None
) -> Any:
    return _lengths(G, source, None, weight, limit_of(cutoff))


# Bellman-Ford and Johnson, where no weight is negative


@covered(PATHS)
def single_source_bellman_ford(
    G: Converted, source: Node, target: Node, weight: Any
) -> tuple[Any, Any]:
    if target is None:
        return single_source_dijkstra(G, source, None, None, weight)
    failure = f"Target {target} cannot be reached from given sources"
    return _route(G, [source], target, weight, failure)


@covered(PATHS)
def bellman_ford_path(G: Converted, source: Node, target: Node, weight: Any) -> Any:
    return single_source_bellman_ford(G, source, target, weight)[1]


@covered(LENGTHS)
def bellman_ford_path_length(G: Converted, source: Node, target: Node, weight: Any) -> Any:
    return _length(G, source, target, weight, f"node {target} not reachable from {source}")


@covered(PATHS)
def johnson(G: Converted, weight: Any) -> dict[Node, Paths]:
    return {node: found.paths() for node, found in G.searches(weight).each(paths=True)}


# Floyd-Warshall


def _distance_matrix(G: Converted, nodes: Any, weight: Any) -> Any:
    """Reals, or Python's numbers where a float64 would round an integer."""
    import numpy as np

    from eegraph_tune.api.conversion import as_array

    order, distances = G.numbering.vertices(nodes), G.resident(weight).values("apsp")
    return as_array(distances[np.ix_(order, order)], may_be_infinite=True)


@covered(Work("apsp", 0.01))
def floyd_warshall_numpy(G: Converted, nodelist: Any, weight: Any) -> Any:
    if nodelist is not None:
        leave_to_networkx(len(nodelist) != len(G.graph) or set(nodelist) != set(G.graph))
    return _distance_matrix(G, nodelist, weight).astype(float, copy=False)


@covered(Work("apsp"))
def floyd_warshall(G: Converted, weight: Any) -> dict[Node, Any]:
    """As in NetworkX, the distances are integers if all the weights are, its default included."""
    nodes, table, matrix = list(G.graph), {}, _distance_matrix(G, None, weight)
    weights = G.numbering.edges.column(weight, _FLOYD_DEFAULT_WEIGHT)
    whole = not any(isinstance(one, float) for one in weights)
    for node, row in zip(nodes, matrix.tolist(), strict=True):
        lengths = [one if one == math.inf else int(one) for one in row] if whole else row
        table[node] = defaultdict(lambda: math.inf, zip(nodes, lengths, strict=True))
        table[node][node] = 0
    return table


# The functions that choose among the others


@covered(PATHS)
def shortest_path(G: Converted, source: Node, target: Node, weight: Any, method: str) -> Any:
    leave_to_networkx(method not in _METHODS)
    if source is None or target is None:
        return _paths(G, source, target, weight)
    if weight is None or method == "dijkstra":
        return bidirectional_dijkstra(G, source, target, weight)[1]
    return bellman_ford_path(G, source, target, weight)


@covered(LENGTHS)
def shortest_path_length(G: Converted, source: Node, target: Node, weight: Any, method: str) -> Any:
    leave_to_networkx(method not in _METHODS)
    if source is None or target is None:
        return _lengths(G, source, target, weight)
    if weight is None:
        return _length(G, source, target, None, f"No path between {source} and {target}.")
    find = dijkstra_path_length if method == "dijkstra" else bellman_ford_path_length
    return find(G, source, target, weight)
