"""The verifiers accept SciPy's and NetworkX's answers, and reject the ways a kernel goes wrong."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from contract.graphs import (
    SHAPES,
    WEIGHTINGS,
    chain,
    graph_named,
    graph_of,
    quick_problem,
    sources_of,
)
from contract.oracles import expected
from contract.sweep import every_algorithm
from contract.test_graphalytics import every_input, load
from eegraph_tune.algorithms import cc, paths, pr, row_passes
from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.graph.ids import VertexIds

BFS, CC, PAGERANK, SSSP, SSWP = (ALGORITHMS[name] for name in ("bfs", "cc", "pr", "sssp", "sswp"))
INF = 2**32 - 1

every_path_algorithm = pytest.mark.parametrize("algorithm", [BFS, SSSP, SSWP], ids=lambda a: a.name)


def solved(algorithm, graph, **parameters):
    """A verifier, and a right answer that the test may spoil."""
    source = sources_of(graph, algorithm)[0]
    problem = quick_problem(graph, algorithm, **parameters)
    return algorithm.verifier(problem, source), expected(problem, source, graph).copy()


def changed(values, vertex, value):
    values = values.copy()
    values[vertex] = value
    return values


@pytest.mark.parametrize("graph", SHAPES | WEIGHTINGS)
@every_algorithm
def test_right_answers_pass(algorithm, graph):
    verify, values = solved(algorithm, graph_named(graph))
    assert verify(values) is None


@every_algorithm
def test_a_result_of_the_wrong_length_fails(algorithm):
    verify, values = solved(algorithm, graph_named("chain"))
    assert "is not 36 " in verify(values[:-1])


@every_algorithm
def test_an_array_that_passed_fails_once_it_is_spoilt(algorithm):
    verify, values = solved(algorithm, graph_named("chain"))
    assert verify(values) is None
    values[-1] += 1
    assert verify(values)


@pytest.mark.parametrize("graph", ["disconnected-directed", "some-zero", "int64-past-float64"])
@every_path_algorithm
def test_any_one_value_that_is_too_good_or_too_bad_fails(algorithm, graph):
    verify, values = solved(algorithm, graph_named(graph))
    top = int(infinity(values.dtype))
    for vertex, right in enumerate(values.tolist()):
        for wrong in {max(right - 1, 0), min(right + 1, top), 0, top} - {right}:
            assert verify(changed(values, vertex, wrong)), f"{vertex}: {wrong} for {right}"


@pytest.mark.parametrize("factor", [0.999, 1.001, np.nan])
@pytest.mark.parametrize("algorithm", [SSSP, SSWP], ids=lambda a: a.name)
def test_any_one_real_value_that_is_off_fails(algorithm, factor):
    verify, values = solved(algorithm, graph_named("float64"))
    for vertex in np.flatnonzero((values > 0) & np.isfinite(values)):
        assert verify(changed(values, vertex, values[vertex] * factor))


@pytest.mark.parametrize(
    ("algorithm", "weights", "right", "too_good"),
    [(SSSP, [5, 0, 0], [0, 5, 5], [0, 2, 2]), (SSWP, [5, 9, 9], [INF, 5, 5], [INF, 9, 9])],
    ids=["sssp", "sswp"],
)
def test_a_cycle_cannot_vouch_for_itself(algorithm, weights, right, too_good):
    graph = graph_of(3, [0, 1, 2], [1, 2, 1], np.uint8(weights))
    verify = algorithm.verifier(Problem(graph, algorithm), 0)
    assert verify(np.uint32(right)) is None
    assert verify(np.uint32(too_good))


def test_an_unreachable_zero_weight_cycle_stays_unreached():
    graph = graph_of(3, [1, 2], [2, 1], np.uint8([0, 0]))
    verify = SSSP.verifier(Problem(graph, SSSP), 0)
    assert verify(np.uint32([0, INF, INF])) is None
    assert verify(np.uint32([0, 4, 4]))


@every_path_algorithm
def test_a_result_of_another_type_fails(algorithm):
    verify, values = solved(algorithm, graph_named("chain"))
    assert "of type uint32" in verify(values.astype(np.float64))


@pytest.mark.parametrize("algorithm", [BFS, CC], ids=lambda a: a.name)
def test_a_fault_is_named_by_the_users_id(algorithm):
    graph = replace(graph_named("chain"), ids=VertexIds(36, first=100))
    verify, values = solved(algorithm, graph)
    assert "vertex 135 " in verify(changed(values, 35, 99))


@pytest.mark.parametrize(
    "labels",
    [[1, 1, 2, 2, 4], [0, 0, 0, 0, 4], [0, 0, 2, 3, 4], [0, 0, 1, 1, 2]],
    ids=["not-the-first", "merged", "split", "renumbered"],
)
def test_wrong_component_labels_fail(labels):
    verify = CC.verifier(Problem(graph_of(5, [1, 3], [0, 2]), CC), None)
    assert verify(np.uint32([0, 0, 2, 2, 4])) is None
    assert verify(np.uint32(labels))


@pytest.mark.parametrize("tolerance", [1e-2, 1e-4, 1e-10])
def test_ranks_pass_inside_the_tolerance_and_fail_outside(tolerance):
    verify, ranks = solved(PAGERANK, graph_named("skewed-directed"), tolerance=tolerance)
    assert verify(ranks * (1 + 0.95 * tolerance)) is None
    assert verify(ranks * (1 + 1.05 * tolerance))
    assert verify(changed(ranks, 0, np.nan))


@pytest.mark.parametrize("first", [0.5, 1.05, 3000, np.nan, 1e300])
def test_no_earlier_result_changes_a_verdict_on_ranks(first):
    verify, ranks = solved(PAGERANK, graph_named("disconnected-undirected"), tolerance=1e-4)
    away = np.random.default_rng(0).normal(size=len(ranks))
    away *= 1e-4 / np.abs(away).sum()
    for tolerances in (first, 0.95, 1.05, 0):
        assert (verify(ranks + tolerances * away) is None) == (tolerances < 1)


def test_right_ranks_are_verified_in_one_step(monkeypatch):
    pushes, push = [], pr._push_rows
    monkeypatch.setattr(pr, "_push_rows", lambda *rows: pushes.append(1) or push(*rows))
    verify, ranks = solved(PAGERANK, graph_named("skewed-directed"))
    assert (verify(ranks), verify(ranks), len(pushes)) == (None, None, 1)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("weight", [None, "weight"])
def test_networkx_agrees_on_sinks_loops_and_parallel_arcs(weight, threads, monkeypatch):
    monkeypatch.setattr(pr, "_ARCS_A_THREAD", 1)
    monkeypatch.setattr(pr.host, "cores", lambda: threads)
    graph = graph_named("loops-and-parallels")
    assert graph.edges >= 2 * threads * graph.vertices, "it would get fewer threads"
    network = nx.empty_graph(graph.vertices, nx.MultiDiGraph)
    tails = np.repeat(np.arange(graph.vertices), graph.degrees())
    network.add_weighted_edges_from(np.column_stack([tails, graph.targets, graph.weights]).tolist())
    ranks = nx.pagerank(network, weight=weight, tol=1e-13, max_iter=500)
    verify, _ = solved(PAGERANK, graph, tolerance=1e-9, weighted=bool(weight))
    assert verify(np.array(list(ranks.values()))) is None


@every_input
def test_fixed_steps_match_graphalytics(shared, example, directed):
    problem, _, published = load(shared, "pr", example, directed)
    assert PAGERANK.verifier(problem, None)(published) is None
    assert PAGERANK.verifier(replace(problem, parameters=(("iterations", 1),)), None)(published)


@pytest.mark.parametrize("graph", ["skewed-directed", "some-zero", "disconnected-undirected"])
@pytest.mark.parametrize("name", ["bfs", "cc", "sssp", "sswp", "coloring", "mis"])
def test_rows_that_threads_share_are_all_verified(name, graph, monkeypatch):
    monkeypatch.setattr(row_passes, "_TASK_ARCS", 97)
    verify, right = solved(ALGORITHMS[name], graph_named(graph))
    assert verify(right) is None
    for vertex, value in enumerate(right.tolist()):
        for wrong in {(value + 1) % 2**32, (value - 1) % 2**32, INF} - {value}:
            assert verify(changed(right, vertex, wrong)), f"{vertex}: {wrong} for {value}"


def test_a_long_run_of_equal_widths_takes_few_passes(monkeypatch):
    passes, over_rows = [], paths.over_rows
    monkeypatch.setattr(paths, "over_rows", lambda *given: passes.append(1) or over_rows(*given))
    graph = chain(5000, descending=True, weigh=lambda _, count: np.full(count, 7, np.uint8))
    widths = changed(np.full(5000, 7, np.uint32), 4999, INF)
    assert SSWP.verifier(Problem(graph, SSWP), 4999)(widths) is None
    assert len(passes) <= 6


def test_a_link_that_a_race_loses_is_made_again(monkeypatch):
    link, losses = cc._link, [3, 20, 35]

    def losing(rows, parent, *rest):
        changed = link(rows, parent, *rest)
        if changed and losses:
            lost = losses.pop()
            parent[lost:] = lost
        return changed

    monkeypatch.setattr(cc, "_link", losing)
    verify, labels = solved(CC, graph_named("chain"))
    assert not losses
    assert verify(labels) is None
