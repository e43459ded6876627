"""PageRank's parameters mean what NetworkX's do, in every configuration."""

import networkx as nx
import numpy as np
import pytest

from contract.graphs import graph_named, problem_of
from contract.sweep import PATIENCE_SECONDS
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
