"""PageRank's parameters mean what NetworkX's do, in every configuration."""

import networkx as nx
import numpy as np
import pytest

from contract.graphs import graph_named, problem_of, skewed
from contract.sweep import NATIVE_ENGINES, PATIENCE_SECONDS
from eegraph_tune.algorithms.pr import jumps_of, out_weights
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.graph.arcs import arcs_in

PR = ALGORITHMS["pr"]


def assert_agrees(subject, problem, **keywords):
    graph, network = problem.graph, nx.MultiDiGraph()
    tails, heads, weights = arcs_in(graph, slice(0, graph.edges))
    weights = np.ones(graph.edges) if weights is None else weights
    network.add_nodes_from(range(graph.vertices))
    network.add_weighted_edges_from(
        zip(tails.tolist(), heads.tolist(), weights.tolist(), strict=True)
    )
    ranks = nx.pagerank(network, **{"weight": None, "tol": 1e-14, "max_iter": 10**4} | keywords)
    wanted = np.array([ranks[vertex] for vertex in range(graph.vertices)])
    assert PR.verifier(problem, None)(wanted) is None

    def check(runner, config):
        runner.query(None, PATIENCE_SECONDS)
        error = np.abs(runner.download() - wanted).sum()
        assert error <= problem.parameter("tolerance"), f"L1 error {error:.3g}"

    subject.sweep(problem, check)


@pytest.mark.parametrize(
    ("graph", "damping"),
    [
        ("disconnected-undirected", 0),
        ("disconnected-undirected", 0.5),
        ("loops-and-parallels", 0.97),
    ],
)
def test_damping(subject, graph, damping):
    assert_agrees(subject, problem_of(graph_named(graph), PR, damping=damping), alpha=damping)


def with_zero_weights(directed):
    """Many weights are 0, and so are all of some vertices'."""
    return skewed(
        60, 200, directed, weigh=lambda rng, count: rng.integers(0, 3, count).astype(np.uint8)
    )


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("personal", [True, False])
def test_weighted_and_personalised(subject, directed, personal):
    graph = (
        with_zero_weights(directed)
        if personal
        else skewed(60, 200, directed, lambda rng, n: rng.lognormal(0, 3, n))
    )
    problem, keywords = problem_of(graph, PR, weighted=True), {"weight": "weight"}
    if personal:
        assert (graph.degrees()[out_weights(graph) == 0] > 0).any()
        problem = problem_of(graph, PR, weighted=True, personalize=5)
        keywords["personalization"] = dict(enumerate(jumps_of(problem)))
    assert_agrees(subject, problem, **keywords)


def test_personalised_alone(subject):
    graph = graph_named("disconnected-directed")
    jumps = np.zeros(graph.vertices)
    jumps[[0, graph.max_degree_vertex]] = 0.25, 0.75
    problem = problem_of(graph, PR, personalize=2, vector=jumps)
    assert_agrees(subject, problem, personalization=dict(enumerate(jumps)))


@pytest.mark.parametrize("subject", NATIVE_ENGINES, indirect=True)
@pytest.mark.parametrize("directed", [True, False])
def test_all_at_once_on_a_graph_that_threads_race_on(subject, directed):
    problem = problem_of(
        skewed(5000, 40_000, directed),
        PR,
        weighted=True,
        personalize=50,
        damping=0.9,
        tolerance=1e-7,
    )
    assert_agrees(
        subject,
        problem,
        alpha=0.9,
        weight="weight",
        personalization=dict(enumerate(jumps_of(problem))),
    )
