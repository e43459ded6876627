"""Which method and which engine answer a query that is not a plain one."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import eegraph_tune
from eegraph_tune import InputError
from eegraph_tune.engines import together
from emulator import EmulatedDevice, as_cuda_backend

SOCIAL = nx.barabasi_albert_graph(120, 2, seed=1)
ROUTE = {"targets": [90], "predecessors": True}


@pytest.fixture
def card(monkeypatch):
    return as_cuda_backend(monkeypatch, EmulatedDevice())


def method_of(result):
    return result.config.partition("-async")[0].partition("-sync")[0]


def test_a_pair_is_searched_from_both_ends_each_time():
    with eegraph_tune.prepare(SOCIAL, "bfs", backend="cpu") as graph:
        for source, target in np.random.default_rng(0).integers(0, 120, (20, 2)).tolist():
            found = graph.query(source, targets=[target], predecessors=True)
            assert method_of(found) == "bidirectional"
            assert found.path_to(target) == graph.query(source, predecessors=True).path_to(target)
        assert len(graph.query(3, targets=[5, 5], predecessors=True).to_pandas()) == 1
        assert len(graph.query(3, targets=[5, 6], predecessors=True).to_pandas()) == 2
        with pytest.raises(InputError, match=r"targets\[0\]"):
            graph.query(3, targets=[500, 6], predecessors=True)
        with pytest.raises(InputError, match="True or False"):
            graph.query(3, targets=[5, 6], predecessors=1)


def test_one_search_of_a_directed_graph_builds_no_transpose():
    directed = nx.gnm_random_graph(120, 400, seed=1, directed=True)
    for asked in ({}, ROUTE):
        once = eegraph_tune.run(directed, "bfs", source=0, backend="cpu", **asked).config
        with eegraph_tune.prepare(directed, "bfs", backend="cpu") as graph:
            often = graph.query(0, **asked).config
        turns = ["switch" in name or "bidirectional" in name for name in (once, often)]
        assert (turns, "queue" in once) == ([False, True], True)


def test_small_components_are_searched_apart():
    pairs = np.arange(4000).reshape(-1, 2)
    scattered = sparse.coo_array((np.ones(2000), pairs.T), (4000, 4000))
    for given, method in ((scattered, "threadwise"), (SOCIAL, "bitwise")):
        found = eegraph_tune.run(given, "bfs", sources=range(100), backend="cpu")
        assert method_of(found) == method


def test_paths_and_the_nearest_source_take_a_plain_profiles_choice(monkeypatch):
    monkeypatch.setattr(together, "_SMALL_ARCS", 0)
    name = "sync-flags-thread-host"
    profile = eegraph_tune.recommend(SOCIAL, algorithms="bfs", configs=[name], backend="cpu")
    with eegraph_tune.prepare(SOCIAL, "bfs", profile=profile, strict=True) as graph:
        found = graph.query(0, predecessors=True), graph.query_many([0, 50], nearest=True)
    assert [one.config for one in found] == [name, name]


def test_the_cpu_takes_small_queries_only_if_the_backend_is_left_open(card, monkeypatch):
    monkeypatch.setattr(together, "_SMALL_ARCS", 60)
    with eegraph_tune.prepare(SOCIAL, "bfs") as graph:
        found = [graph.query(119, **asked) for asked in (ROUTE, {"max_depth": 1}, {"max_depth": 4})]
    assert list(map(method_of, found)) == ["cpu-bidirectional", "cpu-threadwise", "gridwise"]
    with eegraph_tune.prepare(SOCIAL, "bfs", backend="cuda") as graph:
        on_gpu = graph.query(119, **ROUTE)
    assert (method_of(on_gpu), on_gpu.path_to(90)) == ("bidirectional", found[0].path_to(90))


@pytest.mark.parametrize(("arcs", "method"), [(500, "cpu-bidirectional"), (400, "bidirectional")])
def test_the_cpu_takes_a_weighted_route_only_in_a_small_graph(card, monkeypatch, arcs, method):
    monkeypatch.setattr(together, "_SMALL_ROUTE_ARCS", arcs)
    with eegraph_tune.prepare(SOCIAL, "sssp") as graph:
        found = graph.query(119, **ROUTE)
    assert method_of(found) == method
    assert found.value_of(90) == nx.shortest_path_length(SOCIAL, 119, 90)


def test_a_race_between_the_engines_is_recorded_and_followed(card):
    with eegraph_tune.prepare(SOCIAL, "sssp", tune=True, predecessors=True) as graph:
        for _ in range(3):
            first = graph.query(119, targets=[90])
    profile = graph.profile()
    raced = {trial["config"].partition("-")[0] for trial in profile["trials"]}
    assert {"cpu", "bidirectional"} <= raced
    (chosen,) = profile["recommendations"]
    assert chosen["config"]["memory"] == "cpu"  # the emulated card is hundreds of times slower
    with eegraph_tune.prepare(SOCIAL, "sssp", profile=profile, strict=True) as graph:
        again = graph.query(119, targets=[90])
    assert (again.config, again.path_to(90)) == (chosen["config"]["name"], first.path_to(90))


def test_ppr_pushes_locally_only_when_asked():
    with eegraph_tune.prepare(SOCIAL, "ppr", backend="cpu", top=3) as graph:
        exact, pushed = graph.query(100), graph.query(100, epsilon=1e-6)
    assert (method_of(exact), method_of(pushed)) == ("power", "threadwise")
    assert pushed.to_dict() == pytest.approx(exact.to_dict(), abs=2e-4)
    with pytest.raises(InputError, match="does not take"):
        eegraph_tune.run(SOCIAL, "ppr", source=0, epsilon=1e-3, config=exact.config, backend="cpu")
