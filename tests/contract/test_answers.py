"""Every configuration of every engine agrees with SciPy or NetworkX."""

import pytest

from contract.graphs import MEDIUM, SHAPES, WEIGHTINGS, graph_named, sources_of
from contract.oracles import assert_solves
from contract.sweep import NATIVE_ENGINES, PATIENCE_SECONDS, every_algorithm
from eegraph_tune.algorithms import ALGORITHMS
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.graph.csr import WEIGHT_TYPES

WEIGHTED = {name: algorithm for name, algorithm in ALGORITHMS.items() if algorithm.uses_weights}


def solve_twice(subject, problem):
    """Both results are read at the end: a download must not change with the next query."""
    sources = sources_of(problem.graph, problem.algorithm)

    def check(runner, config):
        results = []
        for source in sources:
            stats = runner.query(source, PATIENCE_SECONDS)
            assert stats.rounds >= 0, f"{stats}"
            assert 0 <= stats.peak_active <= problem.graph.vertices, f"{stats}"
            results.append(runner.download())
        for source, values in zip(sources, results, strict=True):
            assert_solves(problem, source, values)

    subject.sweep(problem, check)


@pytest.mark.parametrize("graph", SHAPES)
@every_algorithm
def test_shapes(subject, algorithm, graph):
    solve_twice(subject, Problem(graph_named(graph), algorithm))


@pytest.mark.parametrize("graph", WEIGHTINGS)
@pytest.mark.parametrize("algorithm", WEIGHTED.values(), ids=WEIGHTED)
def test_weights(subject, algorithm, graph):
    solve_twice(subject, Problem(graph_named(graph), algorithm))


@pytest.mark.parametrize("graph", MEDIUM)
@every_algorithm
@pytest.mark.parametrize("subject", NATIVE_ENGINES, indirect=True)
def test_races(subject, algorithm, graph):
    solve_twice(subject, Problem(graph_named(graph), algorithm))


@pytest.mark.parametrize("graph", ["skewed-directed", "disconnected-undirected"])
def test_tight_tolerance(subject, graph):
    solve_twice(subject, Problem(graph_named(graph), ALGORITHMS["pr"], tolerance=1e-8))


def test_the_weightings_cover_every_type_and_sums_past_32_and_53_bits():
    graphs = [graph_named(name) for name in WEIGHTINGS]
    assert {g.weights.dtype.type for g in graphs if g.weights is not None} == set(WEIGHT_TYPES)
    assert 2 * graph_named("uint32-at-the-top").weight_range.low > 2**32
    assert graph_named("int64-past-float64").weight_range.low > 2**53
