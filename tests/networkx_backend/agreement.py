"""Compares an answer of the backend with NetworkX's own: values, types, order and exceptions."""

import inspect
from collections.abc import Iterator
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

OURS = {"backend": "eegraph"}
SLACK = {"pagerank": 1e-5, "hits": 1e-7, "betweenness_centrality": 1e-12}


def assert_agrees(name, graph, keywords, same_types=True):
    """Raises NotImplementedError if the call is declined. Equally short paths count as the same."""
    function = getattr(nx, name)
    default = inspect.signature(function).parameters.get("weight")
    weight = keywords.get("weight", default and default.default)

    def same_list(nodes):
        if name in ("center", "periphery", "barycenter", "centroid", "bfs_layers"):
            return set(nodes) if name == "bfs_layers" else nodes
        nearest = name.startswith("multi_source") and nodes[0] in keywords["sources"]
        return nearest or nodes[0], nodes[-1], pytest.approx(cost(graph, nodes, weight))

    ours, theirs = (outcome(function, graph, keywords, by) for by in ("eegraph", "networkx"))
    assert_same(ours, theirs, same_list, SLACK.get(name, 0), same_types)


def outcome(function, graph, keywords, backend):
    try:
        result = function(graph, **keywords, backend=backend)
        return iter(list(result)) if isinstance(result, Iterator) else result
    except (nx.NetworkXException, ValueError, KeyError, ZeroDivisionError, AttributeError) as error:
        return error


def cost(graph, path, weight):
    steps = [
        graph[a][b].values() if graph.is_multigraph() else [graph[a][b]] for a, b in pairwise(path)
    ]
    return sum(min(edge.get(weight, 1) for edge in step) for step in steps)


def assert_same(ours, theirs, same_list, slack, same_types):
    if isinstance(theirs, Iterator):
        assert isinstance(ours, Iterator)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, same_list, slack, same_types)
        return
    assert type(ours) is type(theirs) or (not same_types and isinstance(theirs, int | float))
    if isinstance(theirs, Exception):
        assert str(ours) == str(theirs)
    elif isinstance(theirs, nx.Graph):
        assert nx.utils.graphs_equal(ours, theirs)
    elif isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key, value in theirs.items():
            assert_same(ours[key], value, same_list, slack, same_types)
    elif isinstance(theirs, tuple):
        assert_same(iter(ours), iter(theirs), same_list, slack, same_types)
    elif isinstance(theirs, list):
        assert same_list(ours) == same_list(theirs)
    elif isinstance(ours, float | np.ndarray):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=slack)
    else:
        assert ours == theirs
