from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.characterize import tally
from eegraph_tune.characterize.lanes import Dealer
from eegraph_tune.characterize.replays import replay
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import Config
from emulator import emulated_engine
from graph.examples import arcs_of, graph_of, matrix_of, untidy_graph

SOURCE = 2
QUEUED = Config("sync", "queue", "thread")


def sets_of(problem, source=None):
    rounds = [active.tolist() for active in replay(problem, source)[0]]
    assert all(active == sorted(set(active)) for active in rounds)
    return [set(active) for active in rounds]


def networkx_of(graph):
    made = nx.DiGraph() if graph.directed else nx.Graph()
    made.add_nodes_from(range(graph.vertices))
    made.add_weighted_edges_from(reversed(arcs_of(graph)))  # so the lightest of parallels stays
    return made


def tally_of(problem, source=None):
    totals, rounds, shares = tally.tally(problem, source, Dealer(problem, QUEUED, 4))
    return SimpleNamespace(totals=totals, rounds=rounds, lane_shares=shares)


def test_bfs_rounds_are_networkx_s_layers():
    graph = untidy_graph()
    layers = nx.bfs_layers(networkx_of(graph), SOURCE)
    assert sets_of(Problem(graph, ALGORITHMS["bfs"]), SOURCE) == [set(one) for one in layers]


def test_a_vertex_is_last_active_in_sssp_after_the_fewest_hops_of_a_shortest_path():
    graph = untidy_graph()
    rounds = sets_of(Problem(graph, ALGORITHMS["sssp"]), SOURCE)
    last = {vertex: hops for hops, active in enumerate(rounds) for vertex in active}
    lengths = nx.single_source_dijkstra_path_length(
        networkx_of(graph), SOURCE, weight=lambda _, __, arc: arc["weight"] + 1
    )
    assert last == {vertex: length % 1000 for vertex, length in lengths.items()}
    assert sum(map(len, rounds)) > len(last)


def test_a_vertex_is_last_active_in_cc_when_its_component_s_first_label_arrives():
    graph = untidy_graph(directed=False, edges=250)
    rounds, reference = sets_of(Problem(graph, ALGORITHMS["cc"])), networkx_of(graph)
    firsts = {min(component) for component in nx.connected_components(reference)}
    layers = nx.bfs_layers(reference, firsts)
    assert [one - set().union(*rounds[at + 1 :]) for at, one in enumerate(rounds)] == [
        set(layer) for layer in layers
    ]


def test_bc_goes_out_through_each_pivot_s_levels_and_back():
    problem = Problem(untidy_graph(False), ALGORITHMS["bc"], parameters=(("pivots", 2),))
    expected = []
    for pivot in pivots_of(problem).tolist():
        layers = [set(layer) for layer in nx.bfs_layers(networkx_of(problem.graph), pivot)]
        expected += layers + layers[1:-1][::-1]
    assert sets_of(problem) == expected


def test_weighted_bc_goes_out_by_the_weights():
    graph = graph_of([(0, 1, 1), (0, 2, 9), (1, 2, 1), (2, 3, 1)], 4)
    outwards = [{0}, {1, 2}, {2, 3}, {3}]  # the lighter way to 2 arrives a round later
    problem = Problem(graph, ALGORITHMS["bc"], (("weighted", True),))
    assert sets_of(problem)[:6] == [*outwards, {2}, {1}]


def test_colouring_rounds_are_the_generations_of_the_order():
    problem = Problem(untidy_graph(), ALGORITHMS["coloring"])
    place = np.argsort(problem.algorithm.order(problem.graph))
    waits = nx.DiGraph((u, v) for u, v, _ in arcs_of(problem.graph) if place[u] < place[v])
    waits.add_nodes_from(range(problem.graph.vertices))
    assert sets_of(problem) == [set(one) for one in nx.topological_generations(waits)]


def test_mis_rounds_choose_the_set_that_the_verifier_wants():
    problem = Problem(untidy_graph(), ALGORITHMS["mis"])
    graph, rounds = networkx_of(problem.graph), sets_of(problem)
    place, members = np.argsort(problem.algorithm.order(problem.graph)), np.zeros(200, np.uint32)
    for active, left in zip(rounds, [*rounds[1:], set()], strict=True):
        chosen = {v for v in active if all(place[v] < place[u] for u in active & set(graph[v]))}
        assert left == active - chosen - nx.node_boundary(graph, chosen)
        members[list(chosen)] = 1
    assert problem.algorithm.verifier(problem, None)(members) is None


def test_msf_rounds_follow_trees_that_grow_into_networkx_s_forest():
    problem = Problem(untidy_graph(False, edges=300), ALGORITHMS["msf"])
    graph = networkx_of(problem.graph)
    forest, expected = nx.empty_graph(graph), [set(graph)]
    while True:
        exits = [
            [
                (w, min(u, v), max(u, v), u)
                for u, v, w in nx.edge_boundary(graph, tree, data="weight")
            ]
            for tree in nx.connected_components(forest)
        ]
        if not any(exits):
            break
        expected.append({edge[3] for edges in exits for edge in edges})
        forest.add_weighted_edges_from((u, v, w) for w, u, v, _ in map(min, filter(None, exits)))
    assert forest.size("weight") == nx.minimum_spanning_tree(graph).size("weight")
    assert sets_of(problem) == expected
    assert len(expected) > 2


def test_apsp_starts_from_a_few_vertices_in_turn():
    problem = Problem(graph_of([(0, 1, 4), (1, 2, -1), (0, 2, 5)], 3), ALGORITHMS["apsp"])
    assert sets_of(problem) == [{0}, {1, 2}, {2}, {1}, {2}]


def test_an_algorithm_with_no_replay_is_one_sweep_and_says_so():
    class Novel(type(ALGORITHMS["cc"])):
        name = "novel"

    graph = untidy_graph()
    totals = tally_of(Problem(graph, Novel())).totals
    assert (totals.own, totals.rounds, totals.arcs) == (False, 1, graph.edges)
    assert "no replay" in totals.method


@pytest.mark.parametrize(
    ("backend", "name", "directed", "config"),
    [
        ("cpu", "bfs", True, QUEUED.name),
        ("cpu", "sssp", True, QUEUED.name),
        ("cpu", "sswp", True, "sync-dd"),
        ("cpu", "cc", False, QUEUED.name),
        ("cuda", "bfs", True, "sync-flags-thread-host"),
        ("cuda", "cc", True, "sync-queue-degree-persistent"),
        ("cuda", "pr", True, "power-sync-topology-thread-persistent-pull"),
        ("cuda", "mis", False, "luby-sync-queue-degree-persistent"),
        ("cuda", "coloring", False, "countdown-sync-queue-degree-persistent"),
    ],
)
def test_the_counts_are_those_that_an_engine_measures(backend, name, directed, config):
    pairs = [(v, v + 1, 9) for v in range(0, 200, 2)]  # some kernels count no lone vertex
    graph = graph_of(arcs_of(untidy_graph(edges=300)) + pairs, 200, directed)
    problem = Problem(graph, ALGORITHMS[name])
    problem = replace(problem, parameters=(("iterations", 5),)) if name == "pr" else problem
    config = space.resolve(backend, problem.algorithm, config)
    opener = open_engine if backend == "cpu" else emulated_engine
    with (
        opener(EngineOptions(backend)) as engine,
        engine.place(problem, config) as placed,
        placed.bind(config) as runner,
    ):
        assert runner.trace(SOURCE) == [len(active) for active in sets_of(problem, SOURCE)]


def test_pagerank_stops_once_it_is_within_its_tolerance_and_not_long_after():
    problem = Problem(untidy_graph(), ALGORITHMS["pr"])
    steps = len(sets_of(problem))
    graph = nx.empty_graph(200, nx.MultiDiGraph)
    graph.add_edges_from(arc[:2] for arc in arcs_of(problem.graph))
    google = nx.google_matrix(graph)
    ranks = [np.linalg.matrix_power(google, power).mean(axis=0) for power in (steps // 2, steps)]
    early, final = (problem.algorithm.verifier(problem, None)(one) for one in ranks)
    assert (early is None, final) == (False, None)


def test_each_round_s_degrees_are_scipy_s():
    graph = untidy_graph()
    found = tally_of(Problem(graph, ALGORITHMS["bfs"]), SOURCE)
    hops = csgraph.dijkstra(matrix_of(graph), indices=SOURCE, unweighted=True)
    degrees = matrix_of(graph).sum(axis=1)
    for level, active in enumerate(found.rounds):
        own = degrees[hops == level]
        figures = (len(own), own.sum(), own.min(), np.median(own), own.mean(), own.max(), own.std())
        assert tuple(vars(active).values())[:-1] == pytest.approx(figures)
    assert found.totals.rounds == hops[np.isfinite(hops)].max() + 1
    assert found.totals.degree_spread == pytest.approx(degrees[np.isfinite(hops)].std())


@pytest.mark.parametrize(("limit", "value"), [("MOST_ROUNDS", 10), ("MOST_WORK", 170)])
def test_a_replay_stops_at_its_limit_and_says_so(monkeypatch, limit, value):
    monkeypatch.setattr(tally, limit, value)
    path = graph_of([(v, v + 1) for v in range(99)], 100)
    totals = tally_of(Problem(path, ALGORITHMS["bfs"]), 0).totals
    assert (totals.complete, totals.rounds) == (False, 10)


def test_thinning_keeps_the_first_the_last_and_the_busiest():
    counts = [1] * 9000
    counts[4321] = 7
    kept = tally.side_by_side([], counts)
    assert len(kept) == tally.KEPT_ROUNDS
    assert {(1, 1), (4322, 7), (9000, 1)} <= {(one.number, one.measured_active) for one in kept}
