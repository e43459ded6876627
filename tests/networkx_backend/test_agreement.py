"""Every covered function against NetworkX itself: values, types, order and exceptions."""

import inspect
import random
from itertools import pairwise, product

import networkx as nx
import pytest

from eegraph_tune.networkx.info import FUNCTIONS
from eegraph_tune.networkx.interface import COVERED
from networkx_backend.agreement import assert_agrees

NAMES = [name for name in FUNCTIONS.split() if hasattr(nx, name)]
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


@pytest.mark.parametrize("name", NAMES)
def test_it_agrees_with_networkx(name):
    compared = 0
    for title, graph in GRAPHS.items():
        for keywords in arguments(getattr(nx, name), graph):
            try:
                assert_agrees(name, graph, keywords)
                compared += bool(graph)
            except NotImplementedError:
                continue
            except AssertionError as error:
                error.add_note(f"on {title}, with {keywords}")
                raise
    assert compared >= 3


def test_the_functions_are_those_declared_and_take_networkxs_parameters():
    assert set(FUNCTIONS.split()) - COVERED.keys() in ({"barycenter"}, {"centroid"})
    assert COVERED.keys() <= set(FUNCTIONS.split())
    for name, covered in COVERED.items():
        assert set(covered.honoured) <= inspect.signature(getattr(nx, name)).parameters.keys()


def test_the_nearest_come_first():
    graph = GRAPHS["apart, with zeros"]
    hub = max(graph, key=graph.degree)
    lengths, paths = nx.single_source_dijkstra(graph, hub, backend="eegraph")
    assert len(lengths) > 20
    for found in (lengths, paths):
        assert next(iter(found)) == hub
        assert [lengths[node] for node in found] == sorted(lengths.values())
