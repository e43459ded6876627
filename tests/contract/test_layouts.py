"""Other vertex orders, leads, hot shares, packed arcs and the cache change no answer."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from contract import graphs, oracles
from contract.sweep import PATIENCE_SECONDS, every_core_algorithm
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines import space
from eegraph_tune.engines.config import Config
from eegraph_tune.graph import orders
from eegraph_tune.support.options import ORDERS

SMALL = ["skewed-directed", "skewed-undirected", "disconnected-undirected", "edgeless"]


@pytest.fixture(params=["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def subject(request, subject_named):
    return subject_named(request.param)


def sweep(subject, problem, only=lambda config: config.rearranges):
    found = space.candidates("cuda", problem, ("device", "zero-copy"))
    source = problem.graph.max_degree_vertex if problem.algorithm.takes_source else None

    def check(runner, _):
        for start in {source, source and 0}:
            runner.query(start, PATIENCE_SECONDS)
            oracles.assert_solves(problem, start, runner.download())

    subject.sweep(problem, check, only, found)


@every_core_algorithm
@pytest.mark.parametrize("name", SMALL + list(graphs.MEDIUM))
def test_every_layout(subject, algorithm, name):
    if subject.is_emulated and (name in graphs.MEDIUM or algorithm.name == "sswp"):
        pytest.skip("too slow to emulate")
    problem = Problem(graphs.graph_named(name), algorithm, resident_share=0.6)
    communities = not subject.is_emulated or algorithm.name == "cc"
    sweep(subject, problem, lambda c: c.rearranges and (communities or c.order != "by-community"))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("algorithm", ["cc", "pr", "sssp"])
def test_a_stored_order_is_used_first_and_in_host_memory_too(subject, algorithm, order):
    graph = graphs.skewed(70, 300, directed=order == "level")
    orders.store(graph, orders.renumbered(graph, order))
    problem, wanted = Problem(graph, CORE[algorithm], resident_share=0.3), f"by-{order}"
    for mode in ("device", "zero-copy"):
        assert space.candidates("cuda", problem, (mode,))[0].order == wanted
    sweep(subject, problem, lambda config: config.order == wanted)


@cache
def planted():
    """Four shuffled cliques of 24, in a ring."""
    names = np.random.default_rng(1).permutation(96).reshape(4, 24)
    pairs = [(u, v) for group in names for u in group for v in group if u < v]
    pairs += [(names[at][0], names[at - 1][1]) for at in range(4)]
    return graphs.graph_of(96, *zip(*pairs, strict=True), directed=False), names


def ranks_by(subject, graph, order):
    """From the device, and from the host."""
    config = replace(Config("async", "queue", "degree", "persistent"), order=f"by-{order}")
    problem = Problem(graph, CORE["bfs"])
    with subject.engine.place(problem, config) as placed, placed.bind(config) as runner:
        return runner._rank.astype(int), orders.renumbered(graph, order).rank.astype(int)


def test_communities_come_together(subject):
    graph, groups = planted()
    for rank in ranks_by(subject, graph, "community"):
        assert np.ptp(rank[groups], axis=1).tolist() == [23] * 4


def test_degrees_fall_and_levels_rise(subject):
    graph = graphs.skewed(300, 900, directed=False)
    hops = oracles.expected(Problem(graph, CORE["bfs"]), graph.max_degree_vertex)
    for rank in ranks_by(subject, graph, "degree"):
        degrees = graph.degrees()[rank.argsort()]
        assert (degrees[1:] <= 1.13 * np.minimum.accumulate(degrees)[:-1]).all()
    for rank in ranks_by(subject, graph, "level"):
        assert hops[rank.argsort()].tolist() == sorted(hops)


@pytest.mark.parametrize("name", ["some-zero", "all-zero", "float64", "chain", "star-inwards"])
def test_light_arcs_first_under_other_weights(subject, name):
    problem = Problem(graphs.graph_named(name), CORE["sssp"])
    sweep(subject, problem, lambda c: c.light and (c.order, c.memory) == ("given", "device"))


@pytest.mark.parametrize("directed", [False, True])
def test_only_some_shares_are_hot(subject, directed):
    graph = graphs.skewed(2500, 1500, directed, weigh=None)
    problem = Problem(graph, CORE["pr"], (("tolerance", 0.01),))
    hot = Config.parse("power-sync-topology-edge-persistent-pull-hot1")

    def check(runner, _):
        runner.query(None, PATIENCE_SECONDS)
        assert problem.algorithm.verifier(problem, None)(runner.download()) is None

    subject.sweep(problem, check, configs=[replace(hot, strips=count) for count in (0, 2, 8)])
