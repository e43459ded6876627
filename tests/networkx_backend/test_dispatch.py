"""Which calls the backend can run, and where its configuration comes from."""

import logging
import os
import subprocess
import sys

import networkx as nx
import pytest

import eegraph_tune
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.networkx.converted import kept_for
from eegraph_tune.networkx.coverage import Covered
from eegraph_tune.networkx.interface import COVERED, interface
from networkx_backend.agreement import OURS


def weighted(weight=2):
    graph = nx.cycle_graph(6)
    nx.set_edge_attributes(graph, weight, "weight")
    return graph


@pytest.mark.parametrize(
    ("name", "keywords", "reason"),
    [
        ("shortest_path", {"weight": lambda *_: 1}, "name of an attribute"),
        ("pagerank", {"weight": True}, "name of an attribute"),
        ("pagerank", {"nstart": {0: 1}}, "nstart"),
        ("pagerank", {"dangling": {0: 1}}, "dangling"),
        ("pagerank", {"alpha": 1}, "alpha"),
        ("pagerank", {"tol": 0}, "tol"),
        ("pagerank", {"novel": 1}, "not those of the function"),
        ("clustering", {"weight": "weight"}, "weight"),
        ("katz_centrality", {"nstart": {0: 1}}, "nstart"),
        ("diameter", {"usebounds": True}, "usebounds"),
        ("minimum_spanning_tree", {"algorithm": "prim"}, "Kruskal"),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_declined(name, keywords, reason):
    assert reason in interface.can_run(name, (weighted(),), keywords)


def test_a_keyword_that_networkx_adds_is_declined_only_when_it_is_given():
    def newer(G, u=None, mode="in", distance=None, wf_improved=False, *, sp=None):
        raise AssertionError("the backend should have answered")

    older, graph = COVERED["closeness_centrality"], nx.Graph([(0, 1), (2, 3)])
    covered = Covered(older.function, newer, older.work, None)
    for args, keywords in (((graph,), {}), ((graph, None, "".join("in")), {"sp": None})):
        assert covered.refusal(args, keywords) is None
        found = covered.run(covered.bound(args, keywords))
        assert found == dict.fromkeys(graph, 1.0)  # by its new default
    assert "`sp`" in covered.refusal((graph,), {"sp": {}})
    assert "`mode`" in covered.refusal((graph, None, "out"), {})


def test_a_function_that_has_lost_a_parameter_is_declined():
    older = COVERED["closeness_centrality"]
    covered = Covered(older.function, lambda G, u=None, weight=None: None, older.work, None)
    assert "not those of the function" in covered.refusal((weighted(),), {})


def test_sources_that_can_be_read_once_still_reach_networkx():
    with pytest.raises(nx.NetworkXError, match="node 99 is not"):
        list(nx.bfs_layers(weighted(), iter([0, 99]), **OURS))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_small_components_are_searched_without_work_on_every_vertex(kind, caplog):
    """The bitwise method spends time on every vertex for every batch of sources."""

    def methods(graph, name):
        caplog.clear()
        graph.__networkx_cache__.clear()
        with caplog.at_level(logging.INFO, "eegraph_tune"):
            found = dict(getattr(nx, name)(graph, **OURS))
        assert found == dict(getattr(nx, name)(graph))
        return "bitwise" in caplog.text, "threadwise" in caplog.text

    pairs = kind((2 * place, 2 * place + 1) for place in range(1536))
    for name in ("harmonic_centrality", "all_pairs_shortest_path_length", "closeness_centrality"):
        assert methods(pairs, name) == (False, True)
    whole = nx.complete_graph(128, kind)
    whole.add_node("alone")
    assert methods(whole, "all_pairs_shortest_path_length")[0]


def test_a_lazy_result_survives_other_calls():
    graph = nx.path_graph(1100)
    rows = nx.all_pairs_shortest_path_length(graph, 1, **OURS)
    assert next(rows) == (0, {0: 0, 1: 1})
    assert nx.has_path(graph, 0, 9, **OURS)
    assert list(rows)[-1] == (1099, {1099: 0, 1098: 1})


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_the_store_knows_the_graph_as_recommend_does(kind):
    graph = kind([("b", "a", {"weight": 3}), ("b", "c"), ("b", "c"), ("c", "c")])
    for weight in ("weight", None):
        nx.pagerank(graph, weight=weight, **OURS)
        loaded = eegraph_tune.load(graph, weight=weight)._given.graph
        assert fingerprint(kept_for(graph).readings[weight].resident().graph) == fingerprint(loaded)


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
