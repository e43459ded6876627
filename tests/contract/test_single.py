"""Sums in float32 keep float64's tolerance, on numbers that a float cannot hold."""

from dataclasses import replace

import numpy as np
import pytest

from contract.graphs import graph_named, problem_of, skewed
from contract.oracles import assert_solves
from contract.sweep import ENGINES, PATIENCE_SECONDS
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.errors import InputError

on_cuda = pytest.mark.parametrize("subject", [e for e in ENGINES if e != "cpu"], indirect=True)

VECTORS = {
    "signs": lambda rng, n: rng.normal(size=n),
    "around-powers-of-two": lambda rng, n: 1 + rng.normal(size=n) * 1e-10,
    "spread": lambda rng, n: 2 ** rng.uniform(-44, 44, n),
    "tiny": lambda rng, n: rng.normal(size=n) * 1e-60,
    "one-huge": lambda rng, n: np.where(np.arange(n) == 0, 1e200, rng.normal(size=n)),
    "zeros": lambda rng, n: rng.integers(0, 2, n) / 3,
}


@on_cuda
@pytest.mark.parametrize(
    "weigh",
    [
        lambda rng, n: rng.integers(0, 2**32, n).astype(np.uint32),
        lambda rng, n: rng.normal(size=n),
        lambda rng, n: rng.lognormal(0, 20, n).astype(np.float32),
    ],
    ids=["uint32", "float64", "float32"],
)
def test_products_of_any_size(subject, weigh):
    graph, rng = skewed(60, 400, True, weigh), np.random.default_rng(0)
    vectors = [make(rng, graph.vertices) for make in VECTORS.values()]
    problem = Problem(graph, ALGORITHMS["spmv"])

    def check(runner, config):
        for name, vector in zip(VECTORS, vectors, strict=True):
            runner.load(vector)
            runner.query(None, PATIENCE_SECONDS)
            loaded, values = replace(problem, vector=vector), runner.download()
            assert_solves(loaded, None, values)
            assert problem.algorithm.verifier(loaded, None)(values) is None, name

    subject.sweep(problem, check, only=lambda config: config.single)


@on_cuda
@pytest.mark.parametrize("name", ["spmv", "bc"])
def test_ordinary_numbers_are_summed_in_pairs_of_floats(subject, name):
    """The result is near that in float64, and not the same."""
    problem, results = problem_of(skewed(60, 400, True), ALGORITHMS[name]), {}

    def check(runner, config):
        runner.query(None, PATIENCE_SECONDS)
        results[config] = runner.download()

    if not subject.sweep(problem, check, only=lambda config: config.batch in (0, 64)):
        return
    singles = [config for config in results if config.single]
    assert singles
    for config in singles:
        wide = results[replace(config, single=0)]
        assert 1e-15 < (np.abs(results[config] - wide) / np.maximum(wide, 1)).max() < 1e-12


@on_cuda
def test_by_name_it_meets_a_tolerance_that_float32_cannot(subject):
    problem = problem_of(graph_named("skewed-directed"), ALGORITHMS["pr"], tolerance=1e-9)
    config = replace(subject.configs(problem)[0], single=1)
    with subject.engine.place(problem, config) as placed, placed.bind(config) as runner:
        runner.query(None, PATIENCE_SECONDS)
        assert_solves(problem, None, runner.download())


@pytest.mark.parametrize(
    ("backend", "algorithm", "name"),
    [
        ("cuda", "bfs", "sync-topology-thread-host-pull-single1"),
        ("cuda", "pr", "power-sync-topology-thread-host-single1"),
        ("cuda", "pr", "power-sync-topology-thread-host-pull-single2"),
        ("cuda", "spmv", "product-sync-topology-degree-persistent-single1"),
        ("cpu", "pr", "power-sync-topology-thread-host-pull-single1"),
    ],
)
def test_a_kernel_with_no_such_twin_refuses_it(backend, algorithm, name):
    space.resolve(backend, ALGORITHMS[algorithm], name.rpartition("-")[0])
    with pytest.raises(InputError, match="cannot run"):
        space.resolve(backend, ALGORITHMS[algorithm], name)
