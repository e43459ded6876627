"""Unusual weights, cutoffs and views get NetworkX's answer, from the backend or by its refusal."""

import sys
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import eegraph_tune
from networkx_backend.agreement import OURS, assert_agrees

PAST_FLOAT64 = 2**53 + 1


class Toll(IntEnum):
    LOW = 2


class Bottleneck(int):
    """A path is as long as its longest edge."""

    def __add__(self, other):
        return Bottleneck(max(int(self), int(other)))

    __radd__ = __add__


def path(*weights, kind=nx.DiGraph):
    return kind((place, place + 1, {"weight": weight}) for place, weight in enumerate(weights))


def lengths(graph, cutoff=None, **by):
    return nx.single_source_dijkstra_path_length(graph, 0, cutoff, **by)


@pytest.mark.parametrize(
    "weights",
    [
        *((odd, odd) for odd in (Fraction(1, 3), Decimal("0.1"), np.float32(0.1), Bottleneck(2))),
        *((odd, 1) for odd in (None, np.inf, 2**70, np.uint64(2**63), -1)),
        (PAST_FLOAT64, 0.5),
    ],
    ids=repr,
)
def test_weights_that_no_engine_takes_are_left_to_networkx(weights, always_preferred):
    graph = path(*weights)
    for function in (lengths, nx.all_pairs_dijkstra_path_length):
        with pytest.raises(NotImplementedError):
            function(graph, **OURS)
    with nx.config.backend_priority(algos=[]):
        expected = lengths(graph)
    assert lengths(graph) == expected
    assert nx.descendants(graph, 0, **OURS) == {1, 2}


@pytest.mark.parametrize(
    "weight", [np.nan, np.timedelta64(3, "s"), "2", object(), [2], np.ones(2)], ids=type
)
def test_a_weight_that_is_no_number_is_declined(weight):
    for function in (lengths, nx.pagerank, nx.minimum_spanning_edges, nx.floyd_warshall):
        with pytest.raises(NotImplementedError):
            function(path(weight, weight, kind=nx.Graph), **OURS)


@pytest.mark.parametrize("weight", [True, Toll.LOW, np.int32(2), np.uint64(2), np.float64(0.1)])
def test_other_types_with_pythons_arithmetic_are_taken(weight):
    graph = path(weight, weight)
    assert lengths(graph, **OURS) == lengths(graph)


@pytest.mark.parametrize(
    "weights",
    [(1, 2), (0.1, 0.2), (PAST_FLOAT64, 1, 1), (2.0**60, 1.0, 256.0), (2.0**53, 1.0, 1.0)],
    ids=repr,
)
def test_a_cutoff_is_compared_exactly(weights):
    graph = path(*weights)
    large = [PAST_FLOAT64 - 1, PAST_FLOAT64, PAST_FLOAT64 + 1, 2**60, 2.0**60, 2**60 + 255]
    small = [True, np.int8(2), np.float64(0.3), 0.1 + 0.2, Fraction(1, 10), Fraction(5, 2)]
    for cutoff in (None, *small, *large, sys.maxsize, 10**400, np.inf):
        assert lengths(graph, cutoff, **OURS) == lengths(graph, cutoff), cutoff
        for function in (nx.all_pairs_dijkstra_path, nx.all_pairs_shortest_path_length):
            assert dict(function(graph, cutoff, **OURS)) == dict(function(graph, cutoff)), cutoff


@pytest.mark.parametrize(
    "cutoff", [np.float32(0.1), np.timedelta64(1, "s"), Decimal(1), "1", -1, np.nan], ids=repr
)
def test_an_odd_cutoff_is_declined(cutoff):
    for function in (nx.single_source_dijkstra, nx.single_source_shortest_path_length):
        with pytest.raises(NotImplementedError):
            function(path(1, 2), 0, cutoff=cutoff, **OURS)


@pytest.mark.parametrize("weights", [(PAST_FLOAT64, 2), (-3, 5), (2.0**60, 1.0), (-0.5, 0.25)])
def test_floyd_warshall_rounds_no_more_than_networkx(weights):
    graph = path(*weights)
    assert nx.floyd_warshall(graph, **OURS) == nx.floyd_warshall(graph)
    assert_agrees("floyd_warshall", graph, {})


def test_a_total_is_never_rounded(always_preferred):
    graph = path(PAST_FLOAT64, 2)
    graph.add_edge(2, 0, weight=2)
    assert nx.wiener_index(graph, "weight") == 3 * (PAST_FLOAT64 + 4)


def two_way(kind):
    return kind([(0, 1, {"weight": 1}), (1, 0, {"weight": 9}), (1, 2, {"weight": 1})])


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.MultiDiGraph])
def test_a_view_with_another_weight_each_way_runs_only_without_weights(kind):
    view = two_way(kind).to_undirected(as_view=True)
    for asked in (view, view.to_directed(as_view=True), view.subgraph([0, 1])):
        with pytest.raises(NotImplementedError):
            lengths(asked, **OURS)
        assert_agrees("closeness_centrality", asked, {})
        assert_agrees("closeness_centrality", asked, {"distance": "length"})
    with pytest.raises(eegraph_tune.InputError, match="DifferentEachWay"):
        eegraph_tune.run(view, "sssp", source=1)


def one_way_views():
    upwards = nx.subgraph_view(nx.path_graph(3), filter_edge=lambda u, v: u < v)
    yield from (upwards, upwards.to_directed(as_view=True))
    yield nx.subgraph_view(nx.cycle_graph(3), filter_edge=lambda u, v: v == (u + 1) % 3)
    yield nx.subgraph_view(two_way(nx.MultiGraph), filter_edge=lambda u, v, key: u < v or not key)


@pytest.mark.parametrize("view", list(one_way_views()))
def test_a_view_that_shows_an_edge_from_one_end_is_declined(view, always_preferred):
    with pytest.raises(NotImplementedError):
        nx.bfs_layers(view, 1, **OURS)
    assert list(nx.bfs_layers(view, 1)) == list(nx.bfs_layers(view, 1, backend="networkx"))
    with pytest.raises(eegraph_tune.InputError, match="from one end"):
        eegraph_tune.load(view)


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.MultiDiGraph])
def test_symmetric_views_are_taken(kind):
    graph = two_way(kind)
    for *_, data in graph.edges(data=True):
        data["weight"] = 4
    for view in (graph.to_undirected(as_view=True), graph.reverse(copy=False)):
        assert_agrees("all_pairs_dijkstra", view, {})
