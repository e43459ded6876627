"""A graph's arcs in the forms that SciPy and NetworkX take, made without the product's code."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array


def arcs_of(graph):
    tails = np.repeat(np.arange(graph.vertices), graph.degrees().astype(np.int64))
    weights = np.ones(graph.edges, np.uint8) if graph.weights is None else graph.weights
    return tails, graph.targets.astype(np.int64), weights


def lightest_arcs(graph, undirected=False):
    """One arc for each pair of different ends. If undirected, it leaves the smaller end."""
    tails, heads, weights = arcs_of(graph)
    if undirected:
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    order = np.argsort(weights, kind="stable")
    order = order[tails[order] != heads[order]]
    kept = order[np.unique((tails * graph.vertices + heads)[order], return_index=True)[1]]
    return tails[kept], heads[kept], weights[kept]


def matrix_of(graph, tails, heads, entries=None):
    entries = np.ones(len(tails)) if entries is None else entries.astype(np.float64)
    ends = tails.astype(np.int32), heads.astype(np.int32)
    return csr_array((entries, ends), shape=(graph.vertices,) * 2)


def network_of(graph, undirected=False):
    """Its weights are Python's numbers, so integers stay exact past 2^53."""
    network = nx.empty_graph(graph.vertices, nx.Graph if undirected else nx.DiGraph)
    columns = (column.tolist() for column in lightest_arcs(graph, undirected))
    network.add_weighted_edges_from(zip(*columns, strict=True))
    return network
