"""Every covered function against NetworkX itself: values, types, order and exceptions."""

import inspect
import random
from collections.abc import Iterator
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest

from eegraph_tune.networkx.coverage import COVERED
from eegraph_tune.networkx.info import FUNCTIONS

NAMES = FUNCTIONS.split()
ABSENT = "absent"


def made(kind, nodes, edges, weight, ring=False):
    draw, graph = random.Random(len(nodes) + edges), kind()
    graph.add_nodes_from(draw.sample(nodes, len(nodes)))
    pairs = [draw.choices(nodes, k=2) for _ in range(edges)]
    for ends in pairs + (list(pairwise([*nodes, nodes[0]])) if ring else []):
        graph.add_edge(*ends, **({"weight": weight(draw)} if weight else {}))
    return graph


GRAPHS = {
    "null": nx.Graph(),
    "one node": nx.empty_graph(1, nx.DiGraph),
    "apart, with zeros": made(nx.Graph, list(range(5, 75)), 60, lambda draw: draw.randrange(3)),
    "names and reals": made(nx.DiGraph, list("qwertyuiop"), 12, random.Random.random, ring=True),
    "whole reals": made(
        nx.MultiGraph, [(0, 1), "a", 2, 3.5], 9, lambda d: d.randrange(3) + 1.0, True
    ),
    "parallel arcs": made(nx.MultiDiGraph, list(range(9)), 18, None),
}


def arguments(function, graph):
    """Each parameter's values in turn, with the others at their first."""
    nodes = list(graph) or [ABSENT]
    ends, some = [nodes[0], nodes[-1], ABSENT], [nodes[:2], nodes[-1:], []]
    choices = {
        "source": ends,
        "target": [nodes[len(nodes) // 2], *ends],
        "n": ends,
        "sources": [*some, [ABSENT]],
        "cutoff": [0, 1.5, 2],
        "weight": ["weight", None],
        "distance": [2, 0, 99] if function.__name__.endswith("at_distance") else ["weight"],
        "u": ends,
        "v": [nodes[0], *some],
        "nbunch": some,
        "nodelist": [nodes[::-1], nodes[1:]],
        "method": ["bellman-ford", "unweighted"],
        "personalization": [{nodes[0]: 2, nodes[-1]: 1, ABSENT: 9}],
        "max_iter": [0, 1, 5, 60],
        "alpha": [0.5],
        **dict.fromkeys(("normalized", "wf_improved", "keys", "data"), (False,)),
        "endpoints": [True],
    }
    parameters = inspect.signature(function).parameters
    names = [name for name in parameters if name in choices]
    first = {name: choices[name][0] for name in names if parameters[name].default is inspect._empty}
    if function.__name__ == "pagerank":
        first |= {"tol": 1e-8, "max_iter": 200}
    yield first
    yield from (first | {name: value} for name in names for value in choices[name])
    if {"source", "target", "weight"} <= parameters.keys():
        for target, source in product(choices["target"], (nodes[0], None)):
            if source is not None or "source" not in first:
                yield {"source": source, "target": target, "weight": "weight"}


def outcome(function, graph, keywords, backend):
    try:
        result = function(graph, **keywords, backend=backend)
        return iter(list(result)) if isinstance(result, Iterator) else result
    except (nx.NetworkXException, ValueError, KeyError) as error:
        return error


def cost(graph, path, weight):
    steps = [
        graph[a][b].values() if graph.is_multigraph() else [graph[a][b]] for a, b in pairwise(path)
    ]
    return sum(min(edge.get(weight, 1) for edge in step) for step in steps)


def assert_same(ours, theirs, same_list, slack):
    if isinstance(theirs, Iterator):
        assert isinstance(ours, Iterator)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, same_list, slack)
        return
    assert type(ours) is type(theirs)
    if isinstance(theirs, Exception):
        assert str(ours) == str(theirs)
    elif isinstance(theirs, nx.Graph):
        assert nx.utils.graphs_equal(ours, theirs)
    elif isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key, value in theirs.items():
            assert_same(ours[key], value, same_list, slack)
    elif isinstance(theirs, tuple):
        assert_same(iter(ours), iter(theirs), same_list, slack)
    elif isinstance(theirs, list):
        assert same_list(ours) == same_list(theirs)
    elif isinstance(theirs, float | np.ndarray):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=slack)
    else:
        assert ours == theirs


@pytest.mark.parametrize("name", NAMES)
def test_it_agrees_with_networkx(name):
    function, compared = getattr(nx, name), 0
    default = inspect.signature(function).parameters.get("weight")
    for title, graph in GRAPHS.items():
        for keywords in arguments(function, graph):
            weight = keywords.get("weight", default and default.default)

            def same_list(nodes, graph=graph, weight=weight):
                if name in ("center", "periphery", "barycenter", "bfs_layers"):
                    return set(nodes) if name == "bfs_layers" else nodes
                nearest = name.startswith("multi_source") and nodes[0] in list(graph)[:2]
                return nearest or nodes[0], nodes[-1], pytest.approx(cost(graph, nodes, weight))

            try:
                ours = outcome(function, graph, keywords, "eegraph")
            except NotImplementedError:
                continue
            theirs, compared = outcome(function, graph, keywords, "networkx"), compared + 1
            try:
                assert_same(ours, theirs, same_list, 1e-5 if name == "pagerank" else 0)
            except AssertionError as error:
                error.add_note(f"on {title}, with {keywords}")
                raise
    assert compared >= 3


def test_the_functions_are_those_declared_and_take_networkxs_parameters():
    assert sorted(COVERED) == sorted(NAMES)
    for name, covered in COVERED.items():
        ours, theirs = (
            [(one.name, one.kind, one.default) for one in inspect.signature(f).parameters.values()]
            for f in (covered.function, nx.utils.backends._registered_algorithms[name].orig_func)
        )
        assert ours == theirs, name


def test_the_nearest_come_first():
    graph = GRAPHS["apart, with zeros"]
    hub = max(graph, key=graph.degree)
    lengths, paths = nx.single_source_dijkstra(graph, hub, backend="eegraph")
    assert len(lengths) > 20
    for found in (lengths, paths):
        assert next(iter(found)) == hub
        assert [lengths[node] for node in found] == sorted(lengths.values())
