"""Every covered function against NetworkX itself: values, types, order and exceptions."""

import inspect
import random
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest

from eegraph_tune.networkx.coverage import NETWORKX_VERSION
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
    "dense, with ties": made(nx.Graph, list(range(12)), 40, lambda d: d.choice([0.1, 0.2, 0.3])),
    "a wheel": nx.wheel_graph(6),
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
        "alpha": [0.5, 0.01],
        "beta": [2, dict(zip(nodes, range(len(nodes)), strict=True)), {ABSENT: 1}],
        "k": [1, 2, len(nodes), len(nodes) + 1],
        "nodes": [nodes[0], *some, ABSENT],
        "radius": [0, 2.5, None],
        **dict.fromkeys(("normalized", "wf_improved", "keys", "data"), (False,)),
        **dict.fromkeys(("center", "count_zeros"), (False,)),
        "endpoints": [True],
    }
    parameters = inspect.signature(function).parameters
    names = [name for name in parameters if name in choices]
    first = {name: choices[name][0] for name in names if parameters[name].default is inspect._empty}
    if function.__name__ == "pagerank":
        first |= {"tol": 1e-8, "max_iter": 200}
    if "seed" in parameters:
        first["seed"] = 1
        options = ("k", "weight", "normalized", "endpoints")[: 3 + ("endpoints" in parameters)]
        for values in product((None, 3), (None, "weight"), *[(False, True)] * len(options[2:])):
            yield first | dict(zip(options, values, strict=True))
    yield first
    yield from (first | {name: value} for name in names for value in choices[name])
    if {"source", "target", "weight"} <= parameters.keys():
        for target, source in product(choices["target"], (nodes[0], None)):
            if source is not None or "source" not in first:
                yield {"source": source, "target": target, "weight": "weight"}


def has_one_main_direction(graph):
    """Otherwise ARPACK gives a random mixture of several."""
    strengths = np.linalg.svd(nx.to_numpy_array(graph), compute_uv=False)
    return len(strengths) < 2 or strengths[1] < strengths[0] * (1 - 1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_it_agrees_with_networkx(name):
    compared = 0
    for title, graph in GRAPHS.items():
        if name == "hits" and NETWORKX_VERSION < (3, 7) and not has_one_main_direction(graph):
            continue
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
        _, *ours = inspect.signature(covered.function).parameters.values()
        needed = {one.name for one in ours if one.default is one.empty}
        assert needed <= inspect.signature(getattr(nx, name)).parameters.keys()


def test_a_declined_sample_leaves_the_seed_for_networkx(always_preferred):
    graph = GRAPHS["apart, with zeros"]
    with pytest.raises(NotImplementedError) as refusal:
        nx.betweenness_centrality(graph, 5, weight="weight", backend="eegraph")
    assert "weight of 0" in str(refusal.value.__cause__)
    for function in (nx.betweenness_centrality, nx.edge_betweenness_centrality):
        theirs = function(graph, 5, weight="weight", seed=1, backend="networkx")
        assert function(graph, 5, weight="weight", seed=1) == theirs


@pytest.mark.parametrize("generator", [random.Random, np.random.RandomState, np.random.default_rng])
def test_each_call_draws_the_next_sample_of_networkx(generator):
    graph, ours, theirs = GRAPHS["dense, with ties"], generator(5), generator(5)
    for _ in range(3):
        found = nx.betweenness_centrality(graph, 3, seed=ours, backend="eegraph")
        assert found == pytest.approx(nx.betweenness_centrality(graph, 3, seed=theirs))


def test_the_nearest_come_first():
    graph = GRAPHS["apart, with zeros"]
    hub = max(graph, key=graph.degree)
    lengths, paths = nx.single_source_dijkstra(graph, hub, backend="eegraph")
    assert len(lengths) > 20
    for found in (lengths, paths):
        assert next(iter(found)) == hub
        assert [lengths[node] for node in found] == sorted(lengths.values())
