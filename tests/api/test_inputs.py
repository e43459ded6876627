import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from api.answers import distances
from eegraph_tune import InputError, load, prepare, run
from emulator.arrays import OnCard

INF = math.inf
ROWS = [(10, 20, 5), (20, 40, 2), (10, 40, 9), (50, 10, 1)]
FROM_TEN = {10: 0, 20: 5, 40: 7, 50: INF}


def sssp(graph, source, **options):
    return run(graph, "sssp", source=source, backend="cpu", **options)


class CupyMatrix:
    """The little of one that is used."""

    nnz = tocoo = get = None

    def __init__(self, host):
        self.get = host.copy


@pytest.mark.parametrize(
    "edges",
    [
        ROWS,
        [list(row) for row in ROWS],
        np.array(ROWS),
        np.array(ROWS, np.float32),
        np.array(ROWS, ">u2"),
        np.array(ROWS, object),
        np.ma.array(ROWS),
        sparse.csr_matrix(ROWS).todense(),
        OnCard(np.array(ROWS)),
        tuple(np.array(ROWS).T),
        tuple(np.array(ROWS).T.tolist()),
        tuple(map(OnCard, np.array(ROWS).T)),
        tuple(map(pd.Series, np.array(ROWS).T)),
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS, columns=["src", "dst", "weight"]).iloc[:, ::-1],
        pd.DataFrame(ROWS, columns=["from", "to", "km"], dtype="Int64"),
        pd.DataFrame(ROWS, columns=["from", "to", "weight"], dtype="int64[pyarrow]"),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_every_form_of_edges_is_the_same_graph(edges):
    result = sssp(edges, 10)
    assert result.to_dict() == FROM_TEN
    assert result.ids.dtype == np.int64


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("flavour", ["array", "matrix"])
def test_sparse_matrices_agree_with_scipy(kind, flavour):
    arcs = nx.to_scipy_sparse_array(nx.gnm_random_graph(40, 90, seed=1, directed=True))
    matrix = arcs.astype(float)
    matrix.data = np.random.default_rng(0).random(matrix.nnz)
    given = getattr(sparse, f"{kind}_{flavour}")(matrix)
    given = given.tobsr((2, 2)) if kind == "bsr" else given
    expected = sparse.csgraph.dijkstra(matrix, indices=3)
    assert 1 < np.isfinite(expected).sum() < 40
    np.testing.assert_allclose(sssp(given, 3).values, expected)
    np.testing.assert_allclose(sssp(CupyMatrix(given), 3).values, expected)


def test_repeated_entries_add_up_and_stored_zeros_are_arcs_as_in_scipy():
    matrix = sparse.coo_array(([2, 3, 0], ([0, 0, 1], [1, 1, 2])), shape=(4, 4))
    assert sssp(matrix, 0).values.tolist() == [0, 5, 5, INF]
    assert sparse.csgraph.dijkstra(matrix.tocsr(), indices=0).tolist() == [0, 5, 5, INF]
    assert matrix.data.tolist() == [2, 3, 0]


def test_a_matrix_of_truth_values_has_no_weights():
    matrix = sparse.csr_array(([True, False], [1, 2], [0, 1, 2, 2]), shape=(3, 3))
    result = sssp(matrix, 0)
    assert result.values.tolist() == [0, 1, INF]
    assert "no weights" in result.notes[0]


def test_the_callers_matrix_is_neither_changed_nor_used_later():
    matrix = sparse.csr_array(([4, 1, 1], [2, 1, 2], [0, 2, 3, 3]), shape=(3, 3))
    with prepare(matrix, "sssp", backend="cpu") as graph:
        assert matrix.indices.tolist() == [2, 1, 2]
        matrix.indices[:], matrix.indptr[:], matrix.data[:] = 2**30, 2**30, -1
        assert graph.query(0).values.tolist() == [0, 1, 2]


def test_the_callers_edges_are_neither_changed_nor_used_later():
    edges = np.array(ROWS)
    with prepare(edges, "sssp", backend="cpu") as graph:
        assert edges.tolist() == [list(row) for row in ROWS]
        edges[:] = -1
        assert graph.query(10).to_dict() == FROM_TEN


@pytest.mark.parametrize(
    ("kind", "array"), [("csr", "indices"), ("csc", "indptr"), ("bsr", "indices"), ("coo", "col")]
)
@pytest.mark.parametrize("value", [-5, 2**30])
def test_a_damaged_matrix_is_refused(kind, array, value):
    matrix = sparse.csr_array(np.eye(4, k=1)).asformat(kind)
    getattr(matrix, array)[1] = value
    with pytest.raises(InputError, match="damaged"):
        sssp(matrix, 0)


def test_networkx_keeps_isolated_nodes(network, hub):
    assert sssp(network, hub).to_dict() == distances(network, hub)
    assert sssp(nx.empty_graph(3), 1).values.tolist() == [INF, 0, INF]


@pytest.mark.parametrize(
    "nodes",
    [
        [(0, 1), (0, 0), (2, 2), (1, 1)],
        [1, "1", 2.5, frozenset({1})],
        ["=1+1", "<script>", "$(x); y", ""],
        ["é", "z", "\U0001f600", "\uffff"],
        ["a\0b", "a\0c", "a", "\ud800"],
        [2**64 - 1, 0, 2**63, 5],
        [2**70, -1, 3, 2**63],
        [-(2**63), 2**63 - 1, 0, 5],
        [True, False, 7, 8],
    ],
    ids=ascii,
)
def test_any_hashable_id_comes_back_as_itself(nodes):
    graph = nx.path_graph(nodes[:3])
    graph.add_node(nodes[3])
    for source in nodes:
        result = sssp(graph, source)
        assert result.to_dict() == distances(graph, source)
        assert (result.source, result.value_of(source)) == (source, 0)
    assert sorted(map(repr, result.ids.tolist())) == sorted(map(repr, nodes))
    labels = run(graph, "cc", backend="cpu").to_dict()
    assert labels[nodes[3]] == nodes[3] != labels[nodes[0]] == labels[nodes[2]]
    assert sssp(list(graph.edges), nodes[0]).value_of(nodes[2]) == 2


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_a_multigraph_with_a_named_weight_that_some_edges_lack(kind):
    graph = kind([("a", "b", {"km": 5}), ("a", "b", {"km": 2.5}), ("b", "c", {}), ("d", "a", {})])
    assert sssp(graph, "a", weight="km").to_dict() == distances(graph, "a", "km")


@pytest.mark.parametrize("columns", ["b,a,y", ["b", "a", "y"], "2,1,4"])
@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_columns_are_chosen_alike_in_frames_and_files(tmp_path, columns, dtype):
    frame = pd.DataFrame({"a": ["q", "r"], "b": ["p", "q"], "x": [1, 1], "y": [3, 4]})
    frame = frame.astype({"a": dtype, "b": dtype})
    frame.to_csv(path := tmp_path / "edges.csv", index=False)
    for graph in (frame, path, str(path)):
        assert sssp(graph, "p", columns=columns).to_dict() == {"p": 0, "q": 3, "r": 7}


def test_ends_of_different_integer_types_stay_exact():
    ends = (np.array([-1]), np.array([2**63 + 1], np.uint64))
    assert sssp(ends, -1).to_dict() == {-1: 0, 2**63 + 1: 1}
    ends = (np.array([3], np.int8), np.array([2**63 + 1], np.uint64))
    assert sssp(ends, 3).to_dict() == {3: 0, 2**63 + 1: 1}


def test_the_options_for_reading_apply_to_graphs_in_memory(tmp_path):
    assert sssp(ROWS, 40, directed=False).to_dict() == {10: 7, 20: 2, 40: 0, 50: 8}
    np.savetxt(path := tmp_path / "edges.txt", ROWS, "%d")
    drawn = sssp(ROWS, 10, random_weights=4).to_dict()
    assert FROM_TEN != drawn == sssp(path, 10, random_weights=4).to_dict()
    ranks = run([(0, 1), (1, 0), (0, 0)], "pr", drop_loops=True, backend="cpu").values
    np.testing.assert_allclose(ranks, [0.5, 0.5], atol=1e-4)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (None, {}, "not NoneType"),
        ({0: [1]}, {}, "not dict"),
        (pd.Series([1, 2]), {}, "not Series"),
        ("missing.txt", {}, "missing.txt"),
        ("a\0b", {}, "no file can have"),
        ([], {}, "no edges"),
        (np.empty((0, 2), int), {}, "no edges"),
        (nx.Graph(), {}, "no vertices"),
        (np.eye(5), {}, "two or three columns"),
        (np.arange(2), {}, "two or three columns"),
        (((0, 1), (1, 2)), {}, "as a list"),
        ((0, 1), {}, "a column must be"),
        (([0, 1], [1]), {}, "differ in length"),
        ([(0, 1), (1, 2, 3)], {}, "every row"),
        ([([0], 1)], {}, "hashable"),
        ([(None, 1)], {}, "missing"),
        (np.ma.array([[0, 1]], mask=[[0, 1]]), {}, "missing"),
        (np.array([[0.5, 1]]), {}, "no integer"),
        (np.array([[np.nan, 1]]), {}, "no integer"),
        (np.array([[2**24 + 1, 1]], np.float32), {}, "no integer"),
        (np.array([[1j, 1]]), {}, "complex"),
        ([(0, 1, "x")], {}, "not a number"),
        ([(0, 1, INF)], {}, "finite"),
        ([(0, 1, 2**70)], {}, "64 bits"),
        ([(0, 1, -1)], {}, "0 or more"),
        (sparse.csr_array((2, 3)), {}, "not square"),
        (sparse.coo_array(np.ones(3)), {}, "no graph"),
        (sparse.csr_array([[0, 1j], [0, 0]]), {}, "real number"),
        (pd.DataFrame({"a": [1]}), {}, "two or more columns"),
        (pd.DataFrame({"a": ["x", None], "b": ["y", "z"]}), {}, "position 1, an id is missing"),
        (pd.DataFrame(ROWS), {"columns": ["u", "v"]}, "two or three of"),
        (nx.path_graph(2), {"weight": "km"}, "no edge has"),
        (ROWS, {"weight": "km"}, "applies to a NetworkX graph"),
        (ROWS, {"format": "metis"}, "applies to a file"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
def test_a_bad_graph_is_refused(graph, options, message):
    with pytest.raises(InputError, match=message):
        sssp(graph, None, **options)


HIDDEN = [(0, 1, None), (1, 2, 5), (0, 3, 2)]


@pytest.mark.parametrize(
    "edges",
    [
        HIDDEN,
        tuple(map(list, zip(*HIDDEN, strict=True))),
        pd.DataFrame(HIDDEN, columns=["source", "target", "weight"], dtype=object),
        nx.DiGraph([(u, v, {"weight": weight}) for u, v, weight in HIDDEN]),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_a_weight_of_none_hides_the_edge_from_what_reads_weights_as_in_networkx(edges):
    theirs = nx.DiGraph([(u, v, {"weight": weight}) for u, v, weight in HIDDEN])
    lost = dict.fromkeys(theirs, INF)
    for graph in (edges, load(edges)):
        assert sssp(graph, 0).to_dict() == lost | nx.single_source_dijkstra_path_length(theirs, 0)
        hops = run(graph, "bfs", source=0, backend="cpu").to_dict()
        assert hops == nx.single_source_shortest_path_length(theirs, 0)
        assert sssp(graph, 0, random_weights=1).value_of(2) < INF
