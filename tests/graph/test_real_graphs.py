import numpy as np
import pytest
from scipy.sparse import csgraph

from eegraph_tune import formats
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.sampling import sample
from eegraph_tune.graph.sources import choose_sources, reach
from graph.examples import level_sizes, matrix_of


@pytest.fixture(params=["wiki-Vote.txt.gz", "cit-HepPh.txt.gz", "out.loc-brightkite_edges.gz"])
def graph(request, shared):
    return formats.load(shared / "graphs" / request.param).graph


def test_sources_reach_at_least_the_largest_strong_component(graph):
    _, labels = csgraph.connected_components(matrix_of(graph), connection="strong")
    sources = choose_sources(graph)
    assert len(set(sources)) == 3
    for source in sources:
        assert reach(graph, source) == level_sizes(graph, source).sum() >= np.bincount(labels).max()


def test_a_sample_is_scipys_submatrix_and_keeps_its_fingerprint_in_a_file(graph, tmp_path):
    drawn = sample(graph, 0.05, seed=0)
    expected = matrix_of(graph)[drawn.vertices][:, drawn.vertices]
    assert expected.nnz and (matrix_of(drawn.graph) != expected).nnz == 0
    formats.save(drawn.graph, tmp_path / "sample.bin")
    assert fingerprint(formats.load(tmp_path / "sample.bin").graph) == fingerprint(drawn.graph)
