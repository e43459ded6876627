"""The right answers, from NetworkX."""

import math

import networkx as nx
import pytest

MORE = ("bc", "coloring", "mis", "msf", "spmv", "apsp", "friends")


def distances(graph, source, weight="weight"):
    found = nx.single_source_dijkstra_path_length(graph, source, weight=weight or (lambda *_: 1))
    return dict.fromkeys(graph, math.inf) | found


def hops(graph, source):
    return distances(graph, source, None)


def product(graph, vector):
    return {
        vertex: sum(w * vector.get(other, 0) for _, other, w in graph.edges(vertex, data="weight"))
        for vertex in graph
    }


def friends(graph, top):
    """Each vertex's suggestions, best first, with their counts of common neighbours."""
    graph = nx.Graph(graph)

    def best(vertex):
        common = {
            o: len(set(graph[vertex]) & set(graph[o])) for o in nx.non_neighbors(graph, vertex)
        }
        ranked = sorted((-count, other) for other, count in common.items() if count)
        return {other: -count for count, other in ranked[:top]}

    return {vertex: best(vertex) for vertex in graph}


def check(graph, result):
    """Of the algorithms beyond the default five, run on a directed graph with no options."""
    found, name = result.to_dict(), result.algorithm
    assert found.keys() == set(graph)
    if name == "bc":
        assert found == pytest.approx(nx.betweenness_centrality(graph, normalized=False))
    elif name == "coloring":
        assert all(found[a] != found[b] for a, b in graph.edges)
    elif name == "mis":
        members = {vertex for vertex in graph if found[vertex]}
        assert not graph.subgraph(members).edges
        assert nx.is_dominating_set(graph.to_undirected(), members)
    elif name == "msf":
        edges = nx.MultiGraph(list(graph.edges(data=True)))
        forest = nx.minimum_spanning_tree(edges)
        weights = [weight for row in found.values() for weight in row.values()]
        assert (len(weights), sum(weights)) == (forest.size(), forest.size("weight"))
    elif name == "spmv":
        assert found == product(graph, dict.fromkeys(graph, 1))
    elif name == "apsp":
        assert found == {vertex: distances(graph, vertex) for vertex in graph}
    else:
        assert (name, found) == ("friends", friends(graph, 10))
