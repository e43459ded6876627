import numpy as np
import pytest

from contract.graphs import graph_named, graph_of
from eegraph_tune.algorithms.apsp import MOST_VERTICES
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.registry import ALGORITHMS, algorithm_named
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError
from eegraph_tune.graph import checkgraph
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph

APSP, BC = ALGORITHMS["apsp"], ALGORITHMS["bc"]


def triangle(weight):
    return graph_of(3, [0, 1, 2], [1, 2, 0], np.array([weight, 1, 1], weight.dtype))


def test_names_are_found_in_any_case_and_others_list_the_choices():
    assert algorithm_named("SSSP") is ALGORITHMS["sssp"]
    with pytest.raises(InputError, match="unknown algorithm 'dfs'; choose from bfs, cc, pr"):
        algorithm_named("dfs")


@pytest.mark.parametrize(
    ("name", "weight", "value_type"),
    [
        ("sssp", np.uint32((2**32 - 1) // 3 - 1), np.uint32),
        ("sssp", np.uint32((2**32 - 1) // 3), np.uint64),
        ("sssp", np.float32(0.5), np.float64),
        ("sswp", np.uint32(2**32 - 2), np.uint32),
        ("sswp", np.uint32(2**32 - 1), np.uint64),
        ("sswp", np.float32(0.5), np.float64),
        ("bfs", np.float64(0.5), np.uint32),
        ("apsp", np.uint32((2**31 - 2) // 3), np.uint32),
        ("apsp", np.uint32((2**31 - 2) // 3 + 1), np.uint64),
        ("apsp", np.int64(-1), np.float64),
        ("msf", np.uint32(2**32 - 2), np.uint32),
        ("msf", np.uint32(2**32 - 1), np.int64),
        ("msf", np.int64(-1), np.int64),
    ],
)
def test_values_widen_before_one_could_be_taken_for_inf(name, weight, value_type):
    assert ALGORITHMS[name].value_type(triangle(weight)) == value_type


@pytest.mark.parametrize("weight", [np.int64(-1), np.float64(-0.5)])
def test_negative_weights_rule_out_only_the_algorithms_that_read_them(weight):
    refusals = {name: ALGORITHMS[name].refusal(triangle(weight)) for name in ALGORITHMS}
    assert all("needs weights of 0 or more" in refusals[name] for name in ("sssp", "sswp"))
    assert all(refusals[name] is None for name in refusals.keys() - {"sssp", "sswp"})


@pytest.mark.parametrize("weight", [np.int64(2**63 - 1), np.float64(1e308)])
def test_distances_that_could_overflow_are_refused(weight):
    assert "could overflow" in ALGORITHMS["sssp"].refusal(triangle(weight))
    assert ALGORITHMS["sswp"].refusal(triangle(weight)) is None


def test_apsp_states_its_size_limit():
    assert APSP.refusal(graph_of(MOST_VERTICES, [], [])) is None
    assert "up to 16,384 vertices" in APSP.refusal(graph_of(MOST_VERTICES + 1, [], []))


@pytest.mark.parametrize("weight", [np.int64(2**62), np.int64(-(2**52)), np.float64(1e300)])
def test_apsp_refuses_sums_that_it_cannot_hold(weight):
    assert "too long to add up" in APSP.refusal(triangle(weight))


@pytest.mark.parametrize(
    "graph",
    [
        triangle(np.int64(-3)),
        graph_of(2, [0], [1], np.int64([-1]), directed=False),
        graph_of(2, [0, 1], [1, 1], np.int64([5, -1])),
        graph_of(3, [1, 2], [2, 1], np.float64([-0.5, 0])),
        graph_of(2, [0, 0, 1], [1, 1, 0], np.int64([9, -2, 1])),
    ],
    ids=["triangle", "undirected", "loop", "out-of-reach", "parallel"],
)
def test_apsp_refuses_a_negative_cycle(graph):
    assert "no cycle of negative weight" in APSP.refusal(graph)


@pytest.mark.parametrize("seed", range(4))
def test_apsp_is_exact_where_every_cycle_of_decimals_weighs_zero(seed):
    rng, count = np.random.default_rng(seed), [3, 3, 40, 150][seed]
    heights, tails = rng.integers(0, 100, count), np.arange(count).repeat(1 + count // 10)
    heads = (tails + rng.integers(1, count, len(tails))) % count
    heads[:: 1 + count // 10] = np.arange(1, count + 1) % count
    graph = graph_of(count, tails, heads, (heights[heads] - heights[tails]) / 10)
    assert APSP.refusal(graph) is None
    problem = Problem(graph, APSP)
    assert APSP.view(problem.graph) is problem.graph
    asked = RunOptions(problem.algorithm, None, EngineOptions("cpu"), (), None, (), {})
    with ResidentGraph(asked, problem.graph) as resident:
        runner = resident.ready(problem).runner
        runner.query(None)
        distances = runner.download()
    assert not distances.diagonal().any()
    assert np.allclose(distances, (heights - heights[:, None]) / 10, 0, 1e-10)
    assert APSP.verifier(problem, None)(distances) is None


def test_apsp_refuses_a_cycle_that_is_only_just_negative():
    cycle = graph_of(3, [0, 1, 2], [1, 2, 0], np.array([0.1, 0.7, -0.8000000000001]))
    assert "no cycle of negative weight" in APSP.refusal(cycle)


def test_floyd_warshall_alone_is_too_slow_to_profile_on_many_vertices():
    assert APSP.sample_misleads(graph_of(9000, [0], [1], np.array([1])))
    assert not APSP.sample_misleads(graph_of(9000, [0], [1], np.array([-1])))


def test_apsp_takes_a_cycle_of_weight_zero():
    assert APSP.refusal(triangle(np.int64(-2))) is None


@pytest.mark.parametrize("graph", ["tilted-int64", "tilted-float32", "int64-past-float64"])
def test_apsp_rehearses_with_its_own_types_and_no_negative_cycle(graph):
    problem = Problem(graph_named(graph), APSP)
    rehearsed = APSP.rehearsal(problem, checkgraph.like(problem.graph)).graph
    assert APSP.refusal(rehearsed) is None
    assert (rehearsed.weight_range.low < 0) == (problem.graph.weight_range.low < 0)
    assert APSP.value_type(rehearsed) == APSP.value_type(problem.graph)


@pytest.mark.parametrize("count", [1, 75, 76, 150, 151])
def test_pivots_are_distinct_and_in_order(count):
    graph = graph_named("skewed-directed")
    pivots = pivots_of(Problem(graph, BC, parameters=(("pivots", count),))).tolist()
    assert pivots == sorted(set(pivots) & set(range(graph.vertices)))
    assert len(pivots) == min(count, graph.vertices)


def test_pivots_never_change():
    problem = Problem(graph_of(1000, [], []), BC, parameters=(("pivots", 3),))
    assert pivots_of(problem).tolist() == [559, 629, 684]


def test_bc_is_tuned_with_pivots_only_where_the_exact_one_is_long():
    assert BC.assumed(graph_named("skewed-directed")) == ()
    assert BC.assumed(graph_named("medium-skewed-directed")) == (("pivots", 64),)
