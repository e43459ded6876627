"""The verifiers beyond the thesis's five reject answers that are nearly right."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from contract.graphs import (
    NEGATIVE_ARCS,
    NEGATIVE_CYCLES,
    countless_paths,
    graph_named,
    graph_of,
    problem_of,
)
from contract.networks import network_of
from contract.oracles import dependencies, expected
from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.graph.ids import VertexIds


def solved(name, graph, **options):
    """A verifier, and a right answer that it has passed."""
    problem = problem_of(graph, ALGORITHMS[name], **options)
    verify, values = problem.algorithm.verifier(problem, None), expected(problem, None, graph)
    assert verify(values) is None
    return verify, values.copy()


def changed(values, place, value):
    values = values.copy()
    values[place] = value
    return values


@pytest.mark.parametrize(
    ("name", "graph"),
    [
        ("bc", "loops-and-parallels"),
        ("spmv", "skewed-directed"),
        *(("spmv", graph) for graph in NEGATIVE_CYCLES),
        ("apsp", "float64"),
    ],
)
def test_rounding_passes_and_a_real_that_is_a_little_off_fails(name, graph):
    verify, values = solved(name, graph_named(graph))
    assert verify(values * (1 + 1e-13)) is None
    for place in map(tuple, np.argwhere(np.isfinite(values) & (np.abs(values) > 1))[::7]):
        for wrong in (values[place] * 1.001, np.nan, np.inf):
            assert verify(changed(values, place, wrong)), f"{place}: {wrong}"


@pytest.mark.parametrize("graph", NEGATIVE_ARCS)
def test_distances_with_negative_weights_are_exact_unless_sums_round(graph):
    problem = Problem(graph_named(graph), ALGORITHMS["apsp"])
    verify, values = solved("apsp", problem.graph)
    for place in map(tuple, np.argwhere(np.isfinite(values))[::7]):
        near = values[place] + 0.01 if graph == "tilted-float64" else None
        for wrong in (near or np.nextafter(values[place], 1e9), values[place] - 1, np.nan, np.inf):
            assert verify(changed(values, place, wrong)), f"{place}: {wrong}"


@pytest.mark.parametrize("name", ["coloring", "mis", "apsp", "friends", "triangles"])
def test_any_one_integer_that_is_off_fails(name):
    verify, values = solved(name, graph_named("loops-and-parallels"))
    for place in np.ndindex(values.shape):
        assert verify(changed(values, place, values[place] ^ 1)), f"{place}"


@pytest.mark.parametrize("name", ["bc", "coloring", "mis", "msf", "spmv", "apsp", "friends"])
def test_a_result_of_another_type_fails(name):
    verify, values = solved(name, graph_named("chain"))
    assert f"of type {values.dtype}" in verify(values.astype(np.float32))


@pytest.mark.parametrize("name", ["bc", "coloring", "mis", "spmv", "apsp", "friends"])
def test_a_fault_is_named_by_the_users_id(name):
    verify, values = solved(name, replace(graph_named("chain"), ids=VertexIds(36, first=100)))
    assert "vertex 135 " in verify(changed(values, 35, 99))


def test_the_oracle_for_pivots_agrees_with_networkx():
    network = network_of(graph_named("skewed-directed"))
    theirs = nx.betweenness_centrality_subset(network, [3, 77], list(network))
    ours = dependencies(network, 3) + dependencies(network, 77)
    assert ours.any()
    np.testing.assert_allclose(ours, list(theirs.values()))


def test_betweenness_from_other_pivots_fails():
    graph = graph_named("skewed-undirected")
    verify, _ = solved("bc", graph, parameters=(("pivots", 10),))
    assert verify(solved("bc", graph, parameters=(("pivots", 11),))[1])


def test_betweenness_survives_more_paths_than_float64_can_count():
    one = (("pivots", 1),)
    (pivot,) = pivots_of(Problem(countless_paths(0), ALGORITHMS["bc"], parameters=one))
    verify, values = solved("bc", countless_paths(int(pivot)), parameters=one)
    assert np.count_nonzero(values) > 0.99 * len(values)
    assert verify(np.zeros_like(values))


@pytest.mark.parametrize("name", ["coloring", "mis"])
def test_a_valid_answer_from_another_order_fails(name):
    verify, values = solved(name, graph_of(3, [0, 1], [1, 2]))
    assert values.tolist() == [1, 0, 1]
    assert verify(1 - values)


@pytest.mark.parametrize("graph", ["disconnected-directed", *NEGATIVE_CYCLES])
def test_a_forest_passes_in_any_rows_and_fails_if_any_entry_changes(graph):
    verify, rows = solved("msf", graph_named(graph))
    assert verify(np.random.default_rng(0).permutation(rows)) is None
    for row in np.flatnonzero(rows[:, 1]):
        assert "edges, not" in verify(changed(rows, row, 0))
        assert verify(changed(rows, row, rows[row, [1, 0, 2]]))
        for column in range(3):
            assert verify(changed(rows, (row, column), rows[row, column] + 1))


def test_a_forest_of_the_same_weight_that_breaks_a_tie_wrongly_fails():
    verify, rows = solved("msf", graph_of(3, [0, 1, 2], [1, 2, 0]))
    assert rows.tolist() == [[0, 0, 0], [0, 1, 1], [0, 2, 1]]
    assert verify(changed(rows, 2, [1, 2, 1]))
    assert verify(changed(rows, 2, rows[1]))


def test_a_product_with_the_transpose_or_another_vector_fails():
    graph, vector = graph_of(2, [0], [1], np.uint8([3])), np.array([2.0, 5.0])
    verify, values = solved("spmv", graph, vector=vector)
    assert values.tolist() == [15, 0]
    assert verify(np.array([0.0, 6.0]))
    assert verify(solved("spmv", graph)[1])


def test_a_product_passes_with_the_infinities_and_nans_that_it_must_have():
    graph = graph_of(3, [0, 0, 1], [1, 2, 2], np.float64([1e300, -1e300, 1e300]))
    problem = Problem(graph, ALGORITHMS["spmv"], vector=np.full(3, 1e300))
    verify = problem.algorithm.verifier(problem, None)
    assert verify(np.array([np.nan, np.inf, 0])) is None
    assert verify(np.array([0, np.inf, 0]))


@pytest.mark.parametrize("graph", ["disconnected-directed", "int64-past-float64", "float32"])
def test_distances_that_are_transposed_or_leave_inf_halved_fail(graph):
    verify, values = solved("apsp", graph_named(graph))
    inf = infinity(values.dtype)
    assert verify(values.T.copy())
    assert verify(np.where(values == inf, 1e300 if inf == np.inf else inf // 2, values))


def test_friends_that_tie_must_come_in_order_and_not_be_neighbours():
    graph = graph_of(5, [0, 0, 0, 0, 1], [1, 2, 3, 4, 2])
    verify, rows = solved("friends", graph, parameters=(("top", 3),))
    assert rows[1].tolist() == [[3, 1], [4, 1], [0, 0]]
    assert verify(changed(rows, 1, [[4, 1], [3, 1], [0, 0]]))
    assert verify(changed(rows, 1, [[2, 1], [3, 1], [4, 1]]))
