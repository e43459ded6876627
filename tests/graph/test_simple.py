import gc
import weakref

import numpy as np
import pytest

from eegraph_tune.graph.simple import regardless_of_weights, simple, simple_undirected
from graph.examples import arcs_of, graph_of, untidy_graph


def lightest(arcs):
    kept = {}
    for source, target, weight in sorted(arcs, key=lambda arc: arc[2] or 0):
        if source != target:
            kept.setdefault((source, target), weight)
    return sorted((*ends, weight) for ends, weight in kept.items())


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("directed", [True, False])
def test_loops_go_and_the_lightest_parallel_arc_stays(either_size, directed, weighted):
    graph = untidy_graph(directed, weighted)
    arcs = arcs_of(graph)
    both_ways = arcs + [(target, source, weight) for source, target, weight in arcs]
    assert arcs_of(simple(graph)) == lightest(arcs) != arcs
    assert arcs_of(simple_undirected(graph)) == lightest(both_ways)
    assert (simple(graph).directed, simple_undirected(graph).directed) == (directed, False)
    assert simple(graph).ids == simple_undirected(graph).ids == graph.ids


def test_parallel_arcs_are_found_across_blocks(as_if_huge):
    graph = graph_of([(0, 1, weight) for weight in range(-60, 120)] + [(1, 0, 5)], 2)
    assert arcs_of(simple(graph)) == [(0, 1, -60), (1, 0, 5)]
    assert arcs_of(simple_undirected(graph)) == [(0, 1, -60), (1, 0, -60)]


@pytest.mark.parametrize("row", [0, 48, 49, 50, 119])
def test_weights_aside_a_repeated_target_is_parallel_only_within_a_row(either_size, row):
    star = [(leaf, 130, 1) for leaf in range(120)]
    graph = graph_of(star, 131)
    assert regardless_of_weights(graph) is graph
    assert arcs_of(regardless_of_weights(graph_of([*star, (row, 130, 2)], 131))) == star


@pytest.mark.parametrize("view", [simple, simple_undirected])
@pytest.mark.parametrize("edges", [[], [(0, 0, 3), (2, 2, 4)]], ids=["edgeless", "only-loops"])
def test_a_graph_may_be_left_with_no_arcs(view, edges):
    assert np.array_equal(view(graph_of(edges, 3)).offsets, [0, 0, 0, 0])


@pytest.mark.parametrize("view", [simple, simple_undirected])
def test_a_view_is_made_once_and_is_its_own_view(view):
    graph = untidy_graph()
    assert view(graph) is view(graph) is view(view(graph))
    tidy = graph_of([(0, 1), (1, 2)], 3, directed=False)
    assert view(tidy) is tidy


@pytest.mark.parametrize("view", [simple, simple_undirected])
@pytest.mark.parametrize("make", [untidy_graph, lambda: graph_of([(0, 1)], 2)])
def test_a_view_keeps_no_graph_alive(view, make):
    graph = make()
    references = weakref.ref(graph), weakref.ref(view(graph))
    del graph
    gc.collect()
    assert [reference() for reference in references] == [None, None]
