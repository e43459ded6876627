"""Paths from the plain kernels, one pair from both ends, and ranks by local pushing."""

import math
from dataclasses import replace
from functools import cache, partial

import networkx as nx
import numpy as np
import pytest

from contract import graphs
from contract.sweep import PATIENCE_SECONDS
from contract.test_many import GRAPHS, check, network, posed, sweep
from eegraph_tune.algorithms import answers
from eegraph_tune.algorithms.answer_checks import AnswerCheck
from eegraph_tune.algorithms.base import Ends
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.engines import space
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.many import trees
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.engines.cuda.many import paths
from eegraph_tune.errors import CutOff


def ladder(weigh, directed=False, length=40):
    """Deep, with shuffled ids and with arcs that skip a rung, so tied paths differ in hops."""
    rng, places = np.random.default_rng(1), np.arange(2 * length)
    ends = np.hstack([(places[:-step], places[step:]) for step in (1, 2, 3)])
    ends = rng.permutation(places)[ends]
    return graphs.graph_of(len(places), *ends, weigh(rng, ends.shape[1]), directed)


def among(*weights):
    return lambda rng, count: rng.choice(np.array(weights), count)


TIED = {
    "ladder": partial(ladder, graphs._integers(1, 3, np.uint8)),
    "ladder-directed": partial(ladder, graphs._integers(1, 2, np.uint8), True, 70),
    "ladder-with-zeros": partial(ladder, graphs._integers(0, 2, np.uint8)),
    "ladder-of-tenths": partial(ladder, among(0.1, 0.2, 0.3, 0.7)),
    "ladder-of-lost-weights": partial(ladder, among(1e-20, 1.0, 2.0)),
    "hubs": partial(graphs.skewed, 300, 1500, False, graphs._integers(1, 3, np.uint8)),
    "hubs-directed": partial(graphs.skewed, 100, 500, True, graphs._integers(1, 3, np.uint8)),
}
PAIRED = [*TIED, "star-inwards", "disconnected-directed", "loops-and-parallels", "unweighted"]
WIDE_TYPES = ["int64-past-float64", "uint32-at-the-top"]


@cache
def graph_named(name):
    return (GRAPHS | TIED)[name]()


@pytest.fixture
def subject(subject):
    if subject.modes == ("unified",):
        pytest.skip("unified memory runs the same kernels")
    return subject


def plain_configs(subject, problem):
    return [one for one in subject.configs(problem) if not one.together and one.memory == "device"]


def checked(subject, problem, configs):
    subject.sweep(problem, lambda runner, _: check(problem, runner), configs=configs)


@pytest.mark.parametrize("name", TIED)
@pytest.mark.parametrize("nearest", [False, True])
def test_the_tree_after_a_plain_search_is_the_documented_one(subject, name, nearest, monkeypatch):
    if subject.engine.info().on_gpu:
        monkeypatch.setattr(trees, "tree_of", lambda *_: pytest.fail("the host grew the tree"))
    for algorithm in ("sssp", "bfs", "sswp") if name in ("ladder", "hubs") else ("sssp",):
        problem = posed(graph_named(name), algorithm, 3, predecessors=True, nearest=nearest)
        checked(subject, problem, plain_configs(subject, problem)[:1])


@pytest.mark.parametrize("algorithm", ["bfs", "sssp"])
def test_every_sort_of_plain_kernel_serves_paths(subject, algorithm):
    """With several sources, with a goal, and on a graph whose vertices are renumbered."""
    nearest = posed(graph_named("hubs"), algorithm, 4, predecessors=True, nearest=True)
    pair = replace(nearest, ends=Ends.of([5], [200]))
    sorts = {}
    for one in space.standard(subject.engine.info().backend, nearest.algorithm):
        sort = one.memory, one.activation, one.direction, one.order, one.lead, bool(one.light)
        costly = subject.is_emulated and (one.rearranges and (one.lead or one.order != "by-degree"))
        if one.memory in ("device", "staged") and one.order != "by-level" and not costly:
            sorts.setdefault(sort, one)
    for problem in (nearest, pair):
        checked(subject, problem, list(sorts.values()))


def test_sweeps_that_do_not_settle_give_way_to_levels(subject_named, monkeypatch):
    monkeypatch.setattr(paths, "_MOST_SWEEPS", 2)
    problem = posed(graph_named("ladder"), "sssp", 1, predecessors=True)
    subject = subject_named("emulated")
    checked(subject, problem, plain_configs(subject, problem)[:1])


@pytest.mark.parametrize("algorithm", ["bfs", "sssp"])
def test_threads_that_share_a_level_grow_the_same_tree(subject_named, algorithm):
    problem = posed(graph_named("medium-skewed-undirected"), algorithm, 1, predecessors=True)
    engine, starts = subject_named("cpu").engine, problem.ends.sources
    config = Config.parse("threadwise-async-queue-thread-host")
    with engine.place(problem, config) as placed, placed.bind(config) as runner:
        (found,) = runner.query_many(problem)
    values = answers.spread(Query.of(problem), found, problem.graph.vertices)
    parents = trees.Tree.of(problem).grow(starts, values, math.inf, ThreadPool(4, grain=50))
    assert np.array_equal(parents[found.vertices], found.parents)


@pytest.mark.parametrize("limit", [256, 400])
def test_parents_in_hops_past_a_byte(monkeypatch, limit):
    """At a limit of 256, the unreached have the low byte of the level above."""
    monkeypatch.setattr(trees.parallel, "BLOCK", 500)
    problem = posed(ladder(graphs._integers(1, 3, np.uint8), length=900), "bfs", 1)
    peer, starts = network(problem.graph, "bfs"), problem.ends.sources
    earlier, hops = nx.predecessor(peer, int(starts[0]), cutoff=limit, return_seen=True)
    values = np.array([hops.get(vertex, NO_VERTEX) for vertex in range(1800)], np.uint32)
    expected = [min(earlier.get(vertex) or [NO_VERTEX]) for vertex in range(1800)]
    assert max(hops.values()) >= 256
    assert trees.tree_of(problem, starts, values, math.inf, True).tolist() == expected


@pytest.mark.parametrize("name", [*PAIRED, *WIDE_TYPES])
def test_one_pair(subject, name):
    if name in WIDE_TYPES and subject.engine.info().pci_bus_id is None and subject.is_emulated:
        pytest.skip("each type of weight costs a compilation")
    graph, rng = graph_named(name), np.random.default_rng(0)
    pairs = [(3, 3), *rng.integers(0, graph.vertices, (4 if subject.is_emulated else 25, 2))]
    kinds = {"predecessors": True}, {"predecessors": True, "limit": True}, {}

    def each_pair(first, runner):
        for source, target in pairs:
            check(replace(first, ends=Ends.of([source], [target])), runner)

    for algorithm in ("sssp", "bfs")[: 1 + (graph.weights is None or graph.weights.itemsize == 1)]:
        for kind in kinds if name == "hubs" or not subject.is_emulated else kinds[:1]:
            problem = replace(posed(graph, algorithm, 1, **kind), ends=Ends.of([0], [0]))
            sweep(subject, problem, each_pair)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["medium-skewed-directed", "medium-grid", "big-star-undirected"])
def test_paths_on_medium_graphs(subject_named, name):
    subject, graph = subject_named("gpu"), graph_named(name)
    for algorithm in ("bfs", "sssp"):
        nearest = posed(graph, algorithm, 3, predecessors=True, nearest=True)
        checked(subject, nearest, plain_configs(subject, nearest))
        one = posed(graph, algorithm, 1, predecessors=True)
        for target in (11, graph.vertices - 1):
            sweep(subject, replace(one, ends=Ends.of(one.ends.sources, [target])))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("skewed-undirected", {"epsilon": 1e-3}),
        ("skewed-undirected", {"epsilon": 1e-5, "top": 4, "damping": 0.5}),
        ("star-undirected", {"epsilon": 1e-4, "top": 300, "damping": 0.3}),
        ("disconnected-directed", {"epsilon": 1e-6, "targets": True}),
        ("some-zero", {"epsilon": 1e-6, "weighted": True, "damping": 0.5}),
    ],
)
def test_local_pushing_keeps_its_bound(subject, name, parameters):
    problem = posed(graph_named(name), "ppr", 3, **parameters)
    query, graph = Query.of(problem), problem.graph
    made = network(graph, "sssp" if problem.uses_weights else "bfs")
    allowed = query.epsilon * np.maximum(graph.degrees(), 1)
    if graph.directed or problem.uses_weights:  # only the sum of what is left is then bounded
        allowed = np.full(graph.vertices, allowed.sum())

    @cache
    def true_ranks(source):
        found = nx.pagerank(made, problem.parameter("damping"), {source: 1}, 1000, 1e-14)
        return np.array([found[vertex] for vertex in made])

    def within_bound(_, runner):
        with pytest.raises(CutOff):
            list(runner.query_many(problem, 0))
        for _ in range(2):  # the first must leave nothing behind
            found = list(runner.query_many(problem, PATIENCE_SECONDS))
            assert AnswerCheck(problem)(found) is None
        for answer in found:
            for search in answers.searches_in(answer):
                (rows,), true = (
                    answers.rows_of(query, answer, search),
                    true_ranks(query.sources[search]),
                )
                short = true[rows.vertices] - rows.values
                assert (short > -1e-10).all()
                assert (short <= allowed[rows.vertices] + 1e-10).all()
                wanted = range(graph.vertices) if query.targets is None else query.targets
                assert set(rows.vertices) <= set(wanted)
                left_out = np.setdiff1d(wanted, rows.vertices)
                least = rows.values[-1] if len(rows.values) == query.top else 0
                assert (true[left_out] <= least + allowed[left_out] + 1e-10).all()

    sweep(subject, problem, within_bound)


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_the_verifier_refuses_pushed_ranks_outside_their_bound(subject_named, factor):
    problem = posed(graph_named("skewed-directed"), "ppr", 1, epsilon=1e-5)
    engine = subject_named("cpu").engine
    (config,) = space.candidates("cpu", problem, ("device",))
    with engine.place(problem, config) as placed, placed.bind(config) as runner:
        (found,) = runner.query_many(problem)
    assert AnswerCheck(problem)([found]) is None
    assert AnswerCheck(problem)([found._replace(values=factor * found.values)])


def test_each_sort_of_pagerank_kernel_ranks_from_a_source(subject):
    problem = posed(graph_named("ladder"), "ppr", 1)
    sorts = {}
    for one in space.standard(subject.engine.info().backend, problem.algorithm):
        if one.memory == "device" and not (one.rearranges and subject.is_emulated):
            sort = one.method, one.update, one.direction, one.momentum, one.warm, bool(one.hot)
            sorts.setdefault(sort, one)

    def right(runner, _):
        (found,) = runner.query_many(problem, PATIENCE_SECONDS)
        assert AnswerCheck(problem)([found]) is None
        assert found.values.min() >= 0

    subject.sweep(problem, right, configs=list(sorts.values()))
