from collections import Counter

import numpy as np
import pytest
from scipy import stats

from eegraph_tune.graph import transform
from eegraph_tune.graph.generators import generate
from graph.examples import arcs_of, graph_of, mapped, untidy_graph


@pytest.fixture(params=["weighted", "unweighted"])
def graph(request, either_size, tmp_path):
    return mapped(untidy_graph(weighted=request.param == "weighted"), tmp_path)


def test_symmetrising_adds_the_reverse_arcs_and_counts_mutual_ones(graph):
    arcs = Counter(arcs_of(graph))
    back = Counter((v, u, w) for u, v, w in arcs_of(graph))
    built = transform.symmetrised(graph)
    assert arcs_of(built.graph) == sorted((arcs | back).elements())
    assert built.repeats == sum(u < v for u, v, _ in (arcs & back).elements()) > 0
    assert not built.graph.directed and built.graph.ids is graph.ids
    assert transform.symmetrised(built.graph).repeats == 0


def test_transposing_reverses_every_arc(graph):
    assert arcs_of(transform.transposed(graph)) == sorted((v, u, w) for u, v, w in arcs_of(graph))


def test_loops_are_counted_and_dropped(graph):
    proper = [arc for arc in arcs_of(graph) if arc[0] != arc[1]]
    assert transform.count_loops(graph) == graph.edges - len(proper) > 0
    assert arcs_of(transform.without_loops(graph)) == proper


def test_weights_narrow_when_only_a_loop_needed_their_type():
    graph = transform.without_loops(graph_of([(0, 0, 0.1), (0, 1, 5)], 2))
    assert graph.weights.dtype == np.uint8 and arcs_of(graph) == [(0, 1, 5)]


def test_random_weights_merge_parallel_arcs_and_agree_in_both_directions(graph):
    arcs = arcs_of(transform.with_random_weights(graph, 1))
    assert [arc[:2] for arc in arcs] == sorted({arc[:2] for arc in arcs_of(graph)})
    weight = {(u, v): w for u, v, w in arcs}
    assert all(weight.get((v, u), w) == w for u, v, w in arcs)


def test_random_weights_commute_with_the_other_transforms(graph):
    def others(graph):
        return transform.without_loops(transform.symmetrised(graph).graph)

    first = others(transform.with_random_weights(graph, 9))
    assert arcs_of(first) == arcs_of(transform.with_random_weights(others(graph), 9))


def test_random_weights_are_even_over_1_to_255_and_follow_the_seed():
    graph = generate("mesh", 15)
    one, two = (transform.with_random_weights(graph, seed).weights for seed in (0, 1))
    counts = np.bincount(one) // 2
    assert one.dtype == np.uint8 and counts[0] == 0 and len(counts) == 256
    assert stats.chisquare(counts[1:]).pvalue > 0.001
    assert np.mean(one == two) < 0.01


def test_random_weights_never_change_between_versions():
    graph = graph_of([(0, 1), (1, 2), (3, 3)], 4)
    assert transform.with_random_weights(graph, 1).weights.tolist() == [92, 129, 147]


@pytest.mark.parametrize("edges", [[], [(1, 1, 0.5)]])
def test_edgeless_graphs_pass_through(edges):
    graph = transform.transposed(transform.without_loops(graph_of(edges, 3)))
    graph = transform.with_random_weights(transform.symmetrised(graph).graph, -1)
    assert graph.offsets.tolist() == [0, 0, 0, 0] and len(graph.weights) == 0
