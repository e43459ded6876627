import numpy as np
import pytest
from scipy import stats

from eegraph_tune.choose.recording import shapes
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.traits import examine
from graph.examples import graph_of, level_sizes, matrix_of, untidy_graph


def test_a_shallow_search_is_given_level_by_level():
    graph = untidy_graph(vertices=3000, edges=30000)
    source = graph.max_degree_vertex
    (walk,) = examine(graph, [source]).walks
    assert walk.complete
    assert [stretch.vertices for stretch in walk.stretches] == level_sizes(graph, source).tolist()
    assert walk.stretches[0] == (1, 1, graph.max_degree, graph.max_degree)


def test_a_deep_search_is_summed_into_a_few_stretches():
    graph = generate("mesh", 12)
    (walk,) = examine(graph, [0]).walks
    totals = np.sum(walk.stretches, axis=0)[:3].tolist()
    assert totals == [len(level_sizes(graph, 0)), graph.vertices, graph.edges]
    assert len(walk.stretches) == 16


def test_in_degrees_of_a_larger_graph_are_estimated_closely():
    graph = shapes.VARIATIONS["directed"](generate("kron", 13))
    in_degrees, traits = matrix_of(graph).sum(axis=0), examine(graph, [0])
    assert traits.max_in_degree == pytest.approx(in_degrees.max(), rel=0.1)
    assert traits.in_degree_skew == pytest.approx(stats.variation(in_degrees), rel=0.05)


@pytest.mark.parametrize(("edges", "vertices"), [([], 1), ([], 40), ([(0, 0)], 1), ([(0, 1)], 3)])
def test_the_traits_of_a_tiny_graph_are_finite(edges, vertices):
    figures = vars(examine(graph_of(edges, vertices), [0])).values()
    assert np.isfinite([figure for figure in figures if isinstance(figure, int | float)]).all()
