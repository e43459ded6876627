import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csgraph

from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.graph import generators, scratch
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.generators import GENERATORS, generate
from eegraph_tune.support import host
from graph.examples import arcs_of, level_sizes, matrix_of

KEYS = np.array([1, 2, 3], np.uint32)


@pytest.mark.parametrize("scale", [1, 2, 9])
@pytest.mark.parametrize("kind", GENERATORS)
def test_graphs_are_simple_and_undirected(kind, scale):
    graph = generate(kind, scale, degree=5)
    arcs = arcs_of(graph)
    assert graph.vertices == 2**scale and not graph.directed
    assert arcs == sorted({(v, u, None) for u, v, _ in arcs if u != v})


@pytest.mark.parametrize("kind", GENERATORS)
def test_only_the_seed_decides(kind, monkeypatch, request):
    monkeypatch.setattr(generators, "_BATCH", 7)
    monkeypatch.setattr(host, "cores", lambda: 1)
    alone, other = (fingerprint(generate(kind, 8, 4, seed)) for seed in (3, -4))
    assert (alone == other) == (kind == "mesh")
    request.getfixturevalue("as_if_huge")
    monkeypatch.setattr(host, "available_memory", lambda: None)
    assert fingerprint(generate(kind, 8, 4, 3)) == alone


def test_generated_graphs_never_change_between_versions():
    assert {kind: fingerprint(generate(kind, 10))[:8] for kind in GENERATORS} == {
        "kron": "dde96f38",
        "urand": "dcdbcee5",
        "grid": "a9e15017",
        "mesh": "47cec6e1",
        "smallworld": "8810f5e9",
    }


def test_kronecker_cells_have_the_graph500_chances(monkeypatch):
    monkeypatch.setattr(generators, "_shuffle", lambda *_: None)
    sources, targets = generators.edges(np.random.PCG64(0), 400_001, 12, KEYS)
    quadrants = [(sources >> bit & 1) * 2 + (targets >> bit & 1) for bit in range(12)]
    chances = np.outer([0.57, 0.19, 0.19, 0.05], [0.57, 0.19, 0.19, 0.05]).ravel()
    for level in range(11):
        pairs = np.bincount(quadrants[level] * 4 + quadrants[level + 1])
        assert stats.chisquare(pairs, chances * len(sources)).pvalue > 0.001


@pytest.mark.parametrize("scale", [1, 2, 7, 16])
def test_kronecker_ids_are_shuffled_one_to_one(scale):
    vertices = np.arange(2**scale, dtype=np.uint32)
    generators._shuffle(vertices, scale, KEYS)
    assert np.array_equal(np.sort(vertices), np.arange(2**scale))


def test_kronecker_is_skewed_but_not_by_id():
    degrees = generate("kron", 15).degrees().astype(float)
    assert degrees.max() > 100 * degrees.mean()
    ones = np.bitwise_count(np.arange(2**15))
    assert abs(stats.spearmanr(degrees, ones).statistic) < 0.03


def test_uniform_degrees_are_poisson():
    degrees = generate("urand", 14, degree=8).degrees()
    assert degrees.mean() == pytest.approx(16, rel=0.01)
    assert degrees.var() == pytest.approx(16, rel=0.05)


def test_the_grid_is_like_a_road_network():
    graph = generate("grid", 13)
    _, labels = csgraph.connected_components(matrix_of(graph))
    assert 2.5 < graph.edges / graph.vertices < 3
    assert np.bincount(labels).max() > 0.95 * graph.vertices
    assert len(level_sizes(graph, graph.max_degree_vertex)) > 90
    assert nx.is_planar(nx.Graph(matrix_of(generate("grid", 9))))


def test_the_mesh_is_a_lattice():
    lattice = nx.grid_graph([8, 4, 4])
    expected = nx.to_numpy_array(lattice, nodelist=sorted(lattice))
    assert np.array_equal(matrix_of(generate("mesh", 7)).toarray(), expected)


def test_the_small_world_is_clustered_and_shallow():
    graph = generate("smallworld", 10, degree=4)
    expected = nx.average_clustering(nx.watts_strogatz_graph(1024, 8, 0.1, seed=0))
    assert nx.average_clustering(nx.Graph(matrix_of(graph))) == pytest.approx(expected, rel=0.08)
    assert len(level_sizes(graph, 0)) < 12


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("tree", 5), "kron"),
        (("kron", 0), "1 to 30"),
        (("kron", 31), "1 to 30"),
        (("urand", 5, 0), "degree"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        generate(*arguments)


def test_a_graph_too_large_for_the_machine_is_refused(monkeypatch):
    monkeypatch.setattr(scratch, "free_space", lambda: 10**9)
    with pytest.raises(DoesNotFit, match=r"kron at scale 30 needs .* and 1 GB is free"):
        generate("kron", 30)
