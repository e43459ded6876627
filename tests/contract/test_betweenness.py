"""Betweenness with weights, for edges and from given sources, by every configuration."""

from dataclasses import replace

import numpy as np
import pytest

from contract.graphs import countless_paths, graph_named, problem_of, skewed
from contract.networks import network_of
from contract.oracles import ROUNDING, assert_matches, assert_solves, dependencies
from contract.sweep import NATIVE_ENGINES, PATIENCE_SECONDS
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.errors import CutOff

BC = PLAIN["bc"]


def drawn_from(*weights):
    return lambda rng, count: rng.choice(np.array(weights), count)


GRAPHS = {
    "many ties": skewed(40, 150, False, drawn_from(np.uint8(1), np.uint8(2))),
    "tenths": skewed(40, 200, True, drawn_from(0.1, 0.2, 0.3, 0.7)),  # 0.1 + 0.2 is not 0.3
    "large integers": skewed(30, 90, True, drawn_from(2**40, 2**41, 2**41 + 1)),
    **{name: graph_named(name) for name in ("float32", "star-undirected", "loops-and-parallels")},
    **{name: graph_named(name) for name in ("disconnected-undirected", "edgeless", "wide-offsets")},
}


def solve(subject, graph, **parameters):
    """A query that was cut off comes first. The verifier must accept the answer too."""
    problem = problem_of(graph, BC, **parameters)
    verify = BC.verifier(problem, None)

    def check(runner, config):
        with pytest.raises(CutOff):
            runner.query(None, 0.0)
        assert runner.query(None, PATIENCE_SECONDS).peak_active <= graph.vertices
        assert_solves(problem, None, runner.download(), graph)
        assert verify(runner.download()) is None

    subject.sweep(problem, check)


@pytest.mark.parametrize("name", GRAPHS)
def test_weights_are_lengths(subject, name):
    solve(subject, GRAPHS[name], weighted=True, pivots=4)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["many ties", "loops-and-parallels", "edgeless"])
def test_edges(subject, name, weighted):
    solve(subject, GRAPHS[name], weighted=weighted, edges=True, pivots=3)


@pytest.mark.parametrize("subject", NATIVE_ENGINES, indirect=True)
@pytest.mark.parametrize("edges", [False, True])
def test_more_weighted_sources_than_a_batch(subject, edges):
    solve(subject, skewed(270, 600, directed=edges), weighted=True, edges=edges)


@pytest.mark.parametrize("subject", NATIVE_ENGINES, indirect=True)
@pytest.mark.parametrize("name", ["medium-skewed-undirected", "medium-grid"])
def test_weighted_races(subject, name):
    solve(subject, graph_named(name), weighted=True, pivots=3)


def test_weighted_path_counts_past_float64(subject):
    graph = countless_paths(int(pivots_of(problem_of(countless_paths(0), BC, pivots=1))[0]))
    problem = problem_of(replace(graph, weights=np.full(graph.edges, 0.1)), BC, pivots=1)
    problem = replace(problem, parameters=(*problem.parameters, ("weighted", True)))

    def check(runner, config):
        runner.query(None, PATIENCE_SECONDS)
        assert_solves(problem, None, runner.download())

    first = subject.configs(problem)[0]
    subject.sweep(problem, check, lambda config: config == first or not subject.is_emulated)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_loaded_pivots_replace_the_drawn_ones(subject, weight):
    graph, pivots = GRAPHS["tenths"], np.array([31, 2], np.uint32)
    totals = sum(dependencies(network_of(graph), int(pivot), weight) for pivot in pivots)
    assert totals.any()

    def check(runner, config):
        runner.load(pivots)
        runner.query(None, PATIENCE_SECONDS)
        assert_matches(runner.download(), totals * graph.vertices / 2, ROUNDING, ROUNDING)

    subject.sweep(problem_of(graph, BC, pivots=2, weighted=bool(weight)), check)
