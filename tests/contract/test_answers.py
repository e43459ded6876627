"""Every configuration of every engine agrees with SciPy or NetworkX."""

from dataclasses import replace

import numpy as np
import pytest

from contract.graphs import (
    MEDIUM,
    NEGATIVE_ARCS,
    NEGATIVE_CYCLES,
    SHAPES,
    WEIGHTINGS,
    countless_paths,
    graph_for,
    graph_named,
    quick_problem,
    skewed,
    sources_of,
)
from contract.oracles import assert_solves
from contract.sweep import NATIVE_ENGINES, PATIENCE_SECONDS, every_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.engines import space
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import WEIGHT_TYPES

WEIGHTED = {name: algorithm for name, algorithm in PLAIN.items() if algorithm.uses_weights}


def solve_twice(subject, graph, algorithm, only=lambda config: True, **options):
    """Both results are read at the end: a download must not change with the next query."""
    problem, sources = quick_problem(graph, algorithm, **options), sources_of(graph, algorithm)

    def check(runner, config):
        results = []
        for source in sources:
            stats = runner.query(source, PATIENCE_SECONDS)
            assert stats.rounds >= 0, f"{stats}"
            assert 0 <= stats.peak_active <= problem.graph.vertices, f"{stats}"
            results.append(runner.download())
        for source, values in zip(sources, results, strict=True):
            assert_solves(problem, source, values, graph)

    subject.sweep(problem, check, only)


def by_turns(subject, algorithm, turn):
    """The emulator is slow, so each graph takes every third one of a long list."""
    listed = space.cuda.standard(algorithm)
    is_long = subject.is_emulated and len(listed) > 40
    skipped = set(listed) - set(listed[turn % 3 :: 3]) if is_long else ()
    return lambda config: config not in skipped


@pytest.mark.parametrize("graph", SHAPES)
@every_algorithm
def test_shapes(subject, algorithm, graph):
    only = by_turns(subject, algorithm, list(SHAPES).index(graph))
    solve_twice(subject, graph_for(algorithm, graph), algorithm, only)


@pytest.mark.parametrize("graph", WEIGHTINGS)
@pytest.mark.parametrize("algorithm", WEIGHTED.values(), ids=WEIGHTED)
def test_weights(subject, algorithm, graph):
    only = by_turns(subject, algorithm, list(WEIGHTINGS).index(graph))
    solve_twice(subject, graph_for(algorithm, graph), algorithm, only)


@pytest.mark.parametrize("graph", MEDIUM)
@every_algorithm
@pytest.mark.parametrize("subject", NATIVE_ENGINES, indirect=True)
def test_races(subject, algorithm, graph):
    solve_twice(subject, graph_for(algorithm, graph), algorithm)


@pytest.mark.parametrize("graph", ["skewed-directed", "disconnected-undirected"])
def test_tight_tolerance(subject, graph):
    solve_twice(subject, graph_named(graph), PLAIN["pr"], tolerance=1e-8)


@pytest.mark.parametrize(
    ("name", "graph"),
    [
        *((name, graph) for name in ("msf", "spmv", "apsp") for graph in NEGATIVE_ARCS),
        *((name, graph) for name in ("msf", "spmv") for graph in NEGATIVE_CYCLES),
    ],
)
def test_negative_weights(subject, name, graph):
    assert graph_named(graph).weight_range.low < 0
    assert PLAIN[name].refusal(graph_named(graph)) is None
    solve_twice(subject, graph_named(graph), PLAIN[name])


@pytest.mark.parametrize(
    ("graph", "pivots"),
    [
        ("skewed-undirected", 1),
        ("skewed-directed", 11),
        ("disconnected-undirected", 70),
        ("loops-and-parallels", 1000),
    ],
)
def test_pivots(subject, graph, pivots):
    solve_twice(subject, graph_named(graph), PLAIN["bc"], parameters=(("pivots", pivots),))


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("subject", NATIVE_ENGINES, indirect=True)
def test_exact_betweenness(subject, directed):
    graph = skewed(1100 if directed else 300, 1500, directed)  # more sources than any batch
    solve_twice(subject, graph, PLAIN["bc"], parameters=())


def count_past_float64(subject):
    one = Problem(countless_paths(0), PLAIN["bc"], parameters=(("pivots", 1),))
    problem = replace(one, graph=countless_paths(int(pivots_of(one)[0])))

    def check(runner, config):
        runner.query(None, PATIENCE_SECONDS)
        assert_solves(problem, None, runner.download())

    subject.sweep(problem, check)


def test_path_counts_past_float64(subject):
    count_past_float64(subject)


@pytest.mark.parametrize("top", [1, 128])
@pytest.mark.parametrize("graph", ["skewed-directed", "star-undirected"])
def test_top(subject, graph, top):
    solve_twice(subject, graph_named(graph), PLAIN["friends"], parameters=(("top", top),))


def test_a_loaded_vector_replaces_the_problems(subject):
    graph = graph_named("skewed-directed")
    vectors = np.random.default_rng(0).normal(size=(3, graph.vertices))
    vectors.flags.writeable = False
    first, *later = (Problem(graph, PLAIN["spmv"], vector=vector) for vector in vectors)

    def check(runner, config):
        for problem in (first, *later):
            if problem is not first:
                lent = problem.vector.copy()
                runner.load(lent)
                lent.fill(np.nan)  # the caller's array is its own again
            runner.query(None, PATIENCE_SECONDS)
            assert_solves(problem, None, runner.download())

    subject.sweep(first, check)


def test_only_an_algorithm_with_a_vector_loads_one(subject):
    problem = Problem(graph_named("chain"), PLAIN["bfs"])
    config = subject.configs(problem)[0]
    with (
        subject.engine.place(problem, config) as placed,
        placed.bind(config) as runner,
        pytest.raises(InputError, match="takes no vector"),
    ):
        runner.load(np.ones(problem.graph.vertices))


def test_the_weightings_cover_every_type_and_sums_past_32_and_53_bits():
    graphs = [graph_named(name) for name in WEIGHTINGS]
    assert {g.weights.dtype.type for g in graphs if g.weights is not None} == set(WEIGHT_TYPES)
    assert 2 * graph_named("uint32-at-the-top").weight_range.low > 2**32
    assert graph_named("int64-past-float64").weight_range.low > 2**53
