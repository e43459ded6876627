"""When the backend runs, what it keeps, and where its configuration comes from."""

import copy
import logging
import os
import pickle
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import pytest

import eegraph_tune
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.networkx import warmth
from eegraph_tune.networkx.converted import cached_for
from eegraph_tune.networkx.interface import interface

OURS = {"backend": "eegraph"}


def weighted(weight=2):
    graph = nx.cycle_graph(6)
    nx.set_edge_attributes(graph, weight, "weight")
    return graph


@pytest.fixture(scope="module")
def large():
    graph = nx.gnm_random_graph(8000, 40_000, seed=1)
    graph.add_nodes_from(["alone"])
    return graph


@pytest.fixture
def warm(monkeypatch):
    monkeypatch.setattr(warmth, "has_started", lambda: True)
    monkeypatch.setattr(warmth, "first_call_seconds", lambda _: 0)


@pytest.mark.parametrize(
    ("name", "keywords", "reason"),
    [
        ("shortest_path", {"weight": lambda *_: 1}, "name of an attribute"),
        ("single_source_dijkstra", {"source": 0, "cutoff": float("nan")}, "cutoff"),
        ("pagerank", {"nstart": {0: 1}}, "nstart"),
        ("pagerank", {"dangling": {0: 1}}, "dangling"),
        ("pagerank", {"alpha": 1}, "alpha"),
        ("pagerank", {"tol": 0}, "tol"),
        ("pagerank", {"novel": 1}, "not those of the function"),
        ("betweenness_centrality", {"k": 2}, "`k`"),
        ("betweenness_centrality", {"weight": "weight"}, "weight"),
        ("diameter", {"usebounds": True}, "usebounds"),
        ("minimum_spanning_tree", {"algorithm": "prim"}, "Kruskal"),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_declined(name, keywords, reason):
    assert reason in interface.can_run(name, (weighted(),), keywords)


@pytest.mark.parametrize("weight", [Fraction(1, 3), None, float("inf"), 2**70, -1])
def test_weights_that_no_engine_takes_are_left_to_networkx(weight):
    graph = weighted(weight)
    with pytest.raises(NotImplementedError):
        nx.all_pairs_dijkstra_path_length(graph, **OURS)
    assert nx.diameter(graph, **OURS) == 3


def test_a_graph_is_converted_once_and_again_when_it_changes():
    graph = weighted()
    assert nx.shortest_path_length(graph, 0, **OURS)[3] == 3
    converted = cached_for(graph)
    numbering, placed = converted.numbering, converted.reading()._placed["bfs"]
    assert nx.shortest_path_length(graph, 0, weight="weight", **OURS)[3] == 6
    assert nx.diameter(graph, **OURS) == 3
    assert cached_for(graph).numbering is numbering
    assert converted.reading()._placed["bfs"] is placed
    graph.add_edge(0, 3)
    assert nx.shortest_path_length(graph, 0, **OURS)[3] == 1


def test_a_view_follows_its_graph():
    graph = nx.path_graph(4)
    view = graph.subgraph([0, 1, 3])
    assert not nx.is_connected(view, **OURS)
    graph.add_edge(1, 3)
    assert nx.is_connected(view, **OURS)


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_a_resident_graph_can_be_copied(twin):
    graph = weighted()
    assert nx.radius(graph, **OURS) == nx.radius(twin(graph), **OURS) == 3


def test_a_lazy_result_survives_other_calls():
    graph = nx.path_graph(1100)
    rows = nx.all_pairs_shortest_path_length(graph, 1, **OURS)
    assert next(rows) == (0, {0: 0, 1: 1})
    assert nx.has_path(graph, 0, 9, **OURS)
    assert list(rows)[-1] == (1099, {1099: 0, 1098: 1})


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_the_store_knows_the_graph_as_recommend_does(kind):
    graph = kind([("b", "a", {"weight": 3}), ("b", "c"), ("b", "c"), ("c", "c")])
    nx.pagerank(graph, **OURS)
    for weight in ("weight", None):
        loaded = eegraph_tune.load(graph, weight=weight)._given.graph
        assert fingerprint(cached_for(graph).reading(weight).graph) == fingerprint(loaded)


def test_a_profile_gives_the_configuration_and_never_the_question(settings, tmp_path, caplog):
    graph = nx.gnm_random_graph(60, 200, seed=1)
    data = eegraph_tune.recommend(graph, algorithms="pr", damping=0.5, backend="cpu", budget=0.3)
    data = data.to_dict()
    name = data["recommendations"][0]["config"]["name"] = "residual-async-topology-thread-host"
    eegraph_tune.Profile(data).save(tmp_path / "profile.json")
    settings.profile = tmp_path / "profile.json"
    with caplog.at_level(logging.INFO, "eegraph_tune"):
        ranks = nx.pagerank(graph, **OURS)
    assert f"pr runs by {name}" in caplog.text
    assert ranks == pytest.approx(nx.pagerank(graph, tol=1e-9), abs=1e-4)
    assert nx.is_connected(graph, **OURS)  # which the profile does not cover
    settings.profile = "absent.json"
    with pytest.raises(eegraph_tune.InputError, match=r"absent\.json"):
        nx.pagerank(graph, **OURS)


def should_run(name, *args, **keywords):
    return interface.should_run(name, args, keywords) is True


def test_only_a_call_that_repays_its_costs_should_run(large, warm):
    large.__networkx_cache__.clear()
    assert should_run("closeness_centrality", large)
    assert not should_run("closeness_centrality", nx.empty_graph(8000))
    assert not should_run("closeness_centrality", weighted())
    assert not should_run("descendants", large, 0)
    nx.descendants(large, 0, **OURS)
    assert should_run("descendants", large, 0)
    assert not should_run("descendants", large, "alone")
    assert not should_run("single_source_shortest_path_length", large, 0, cutoff=1)
    assert not should_run("has_path", large, 0, 1)


def test_compiling_counts_until_it_has_been_done(monkeypatch, tmp_path):
    monkeypatch.setenv("EEGRAPH_TUNE_CACHE", str(tmp_path))
    monkeypatch.setattr(warmth, "_loaded", set())
    graph = nx.gnm_random_graph(4000, 20_000, seed=1)
    assert not should_run("closeness_centrality", graph)
    warmth.record(("bfs", "many"))
    warmth._loaded.clear()  # as in a later process
    assert should_run("closeness_centrality", graph)


def test_a_disconnected_graph_is_refused_before_it_is_converted(large, warm):
    large.__networkx_cache__.clear()
    nx.config.backend_priority.algos = ["eegraph"]
    with pytest.raises(nx.NetworkXError, match="not connected"):
        nx.diameter(large)
    assert cached_for(large).numbering is None


def test_a_declined_call_imports_nothing_heavy():
    code = (
        "import sys, networkx as nx\n"
        "assert 'eegraph_tune.networkx.interface' not in sys.modules\n"
        "assert nx.diameter(nx.path_graph(300)) == 299\n"
        "assert 'eegraph_tune.networkx.interface' in sys.modules\n"
        "assert not {'numpy', 'numba', 'platformdirs'} & sys.modules.keys()\n"
    )
    found = {"PYTHONPATH": os.pathsep.join(sys.path), "NETWORKX_BACKEND_PRIORITY": "eegraph"}
    subprocess.run([sys.executable, "-c", code], env=os.environ | found, check=True)
