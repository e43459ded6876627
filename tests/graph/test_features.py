import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

from eegraph_tune.graph import features
from eegraph_tune.graph.features import measure
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.sources import choose_sources
from graph.examples import graph_of, level_sizes, mapped, matrix_of, untidy_graph


def gaps_of(graph):
    arcs = matrix_of(graph).tocoo()
    return abs(arcs.row - arcs.col)


def test_features_match_scipy(either_size, tmp_path):
    graph = mapped(untidy_graph(vertices=3000, edges=9000), tmp_path)
    degrees = matrix_of(graph).sum(axis=1)
    sizes = level_sizes(graph, choose_sources(graph, 1)[0])
    assert asdict(measure(graph)) == pytest.approx(
        {
            "vertices": 3000,
            "edges": degrees.sum(),
            "mean_degree": degrees.mean(),
            "max_degree": degrees.max(),
            "degree_skew": stats.variation(degrees),
            "empty_share": np.mean(degrees == 0),
            "locality": np.mean(gaps_of(graph) < 1024),
            "mean_log_gap": np.log2(1 + gaps_of(graph)).mean(),
            "depth": len(sizes) - 1,
            "widest_level": sizes.max(),
            "reached": sizes.sum(),
            "traversal_complete": True,
        }
    )


def test_locality_of_a_larger_graph_is_estimated_closely():
    graph = generate("smallworld", 13)
    assert measure(graph).locality == pytest.approx(np.mean(gaps_of(graph) < 1024), abs=0.01)


def test_a_traversal_that_is_cut_short_says_so(monkeypatch):
    graph = generate("grid", 12)
    whole = measure(graph)
    monkeypatch.setattr(features, "_TRAVERSAL_BUDGET", 2000)
    part = measure(graph)
    assert whole.traversal_complete and not part.traversal_complete
    assert 0 < part.depth < whole.depth


@pytest.mark.parametrize(("edges", "vertices"), [([], 0), ([], 3), ([(0, 0)], 1), ([(0, 1)], 3)])
def test_features_are_plain_json(edges, vertices):
    fields = asdict(measure(graph_of(edges, vertices)))
    assert {type(value) for value in fields.values()} == {int, float, bool}
    assert json.loads(json.dumps(fields, allow_nan=False)) == fields
