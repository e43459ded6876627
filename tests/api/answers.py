"""The right answers, from NetworkX."""

import math

import networkx as nx


def distances(graph, source, weight="weight"):
    found = nx.single_source_dijkstra_path_length(graph, source, weight=weight or (lambda *_: 1))
    return dict.fromkeys(graph, math.inf) | found


def hops(graph, source):
    return distances(graph, source, None)
