"""Colouring and MIS with no rounds, on graphs that reach each size of row and of waiting list."""

from itertools import combinations

import numpy as np
import pytest

from contract import graphs, oracles
from contract.sweep import PATIENCE_SECONDS
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS


def cliques():
    """Their degrees lie on both sides of where colouring sorts, and of where it takes a warp."""
    sizes = [16, 17, 18, 33, 64, 65, 70]
    names = np.split(np.random.default_rng(0).permutation(sum(sizes)), np.cumsum(sizes)[:-1])
    pairs = [pair for group in names for pair in combinations(group, 2)]
    return graphs.graph_of(sum(sizes), *zip(*pairs, strict=True), directed=False)


def dense():
    """Degrees lie on both sides of 255, the most that MIS keeps in a byte."""
    tails, heads = np.nonzero(np.triu(np.random.default_rng(1).random((300, 300)) < 0.85, 1))
    return graphs.graph_of(300, tails, heads, directed=False)


def hub_that_joins():
    """Leaves put all its neighbours out, so it must search the whole of a long row."""
    spokes = np.arange(1, 401)
    return graphs.graph_of(801, [*0 * spokes, *spokes], [*spokes, *spokes + 400], directed=False)


GRAPHS = {
    "cliques": cliques,
    "dense": dense,
    "hub-that-joins": hub_that_joins,
    "skewed": lambda: graphs.skewed(1500, 14_000, directed=False),
}


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("name", ["coloring", "mis"])
@pytest.mark.parametrize(
    "subject", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True
)
def test_choices_with_no_rounds_follow_the_order(subject, name, graph):
    problem = Problem(GRAPHS[graph](), ALGORITHMS[name])

    def check(runner, _):
        for _ in range(2):
            runner.query(None, PATIENCE_SECONDS)
            oracles.assert_solves(problem, None, runner.download())

    subject.sweep(problem, check, lambda config: config.update == "async")
