"""A card with a watchdog and a T4's limits. `--display` puts every contract test on it."""

from itertools import groupby

import pytest

from contract import oracles, test_many
from contract.graphs import graph_named, problem_of
from contract.sweep import PATIENCE_SECONDS, every_algorithm
from eegraph_tune.algorithms.registry import CORE


@every_algorithm
def test_each_method_outlasts_a_launch(display, algorithm):
    problem = problem_of(graph_named("skewed-undirected"), algorithm)
    source = problem.graph.max_degree_vertex if algorithm.takes_source else None

    def check(runner, _):
        for _ in range(2):
            runner.query(source, PATIENCE_SECONDS)
            oracles.assert_solves(problem, source, runner.download())

    configs = sorted(display.configs(problem), key=lambda config: config.method)
    firsts = [next(kin) for _, kin in groupby(configs, lambda config: config.method)]
    display.sweep(problem, check, configs=firsts)


def test_a_staged_piece_is_not_repeated_within_one_launch(display):
    problem = problem_of(graph_named("chain"), CORE["sssp"])

    def check(runner, _):
        runner.query(0, PATIENCE_SECONDS)
        oracles.assert_solves(problem, 0, runner.download())

    display.sweep(problem, check, lambda config: config.memory == "staged")


@pytest.mark.parametrize("algorithm", ["bfs", "sssp"])
@pytest.mark.parametrize("kind", ["all", "summary", "paths-to-targets", "nearest-summary"])
def test_a_long_batch_gives_the_same_answers(display, algorithm, kind):
    def twice(problem, runner):
        for _ in range(2):
            test_many.check(problem, runner)

    problem = test_many.posed(test_many.graph_named("chain"), algorithm, 3, **test_many.KINDS[kind])
    test_many.sweep(display, problem, twice)
