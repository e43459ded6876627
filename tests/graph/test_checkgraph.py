import numpy as np
import pytest
from scipy.sparse import csgraph

from eegraph_tune.graph import checkgraph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.sampling import induced
from graph.examples import arcs_of, graph_of, level_sizes, matrix_of, untidy_graph


@pytest.mark.parametrize("directed", [True, False])
def test_the_graph_has_what_trips_kernels(directed):
    graph = checkgraph.like(untidy_graph(directed))
    arcs = arcs_of(graph)
    levels = level_sizes(graph, checkgraph.SOURCE)
    assert graph.directed == directed and graph.vertices == checkgraph.VERTICES
    assert graph.max_degree > 1024 and np.bincount(graph.targets).max() > 1024
    assert len(levels) > 200 and 0.8 * graph.vertices < levels.sum() < graph.vertices
    assert (np.bincount(csgraph.connected_components(matrix_of(graph))[1]) > 100).sum() >= 2
    assert (graph.degrees() == 0).any()
    assert any(u == v for u, v, _ in arcs)
    assert len({arc[:2] for arc in arcs}) < len(arcs)


@pytest.mark.parametrize("values", [[1, 255], [0, 2**32 - 1], [-3, 2**60], [0.5, 8], [0.1, 1e300]])
def test_weights_have_the_type_and_range_of_the_given_graph(values):
    given = graph_of([(0, 1, value) for value in values], 2)
    weights = checkgraph.like(given).weights
    assert weights.dtype == given.weights.dtype
    assert [weights.min(), weights.max()] == values


def test_a_wide_type_is_kept_even_if_no_weight_needs_it():
    edgeless = induced(graph_of([(0, 1, 0.1)], 2), np.array([0]))
    assert checkgraph.like(edgeless).weights.dtype == np.float64


def test_the_seed_decides_and_no_weights_are_made_up():
    one, again, other = (checkgraph.like(graph_of([(0, 1)], 2), seed) for seed in (0, 0, 1))
    assert one.weights is None
    assert fingerprint(one) == fingerprint(again) != fingerprint(other)
