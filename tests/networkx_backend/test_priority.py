"""Who answers under priority dispatch. The clock is scripted, so no test waits or wavers."""

from types import SimpleNamespace

import networkx as nx
import pytest

from eegraph_tune.networkx import interface, ledger
from eegraph_tune.networkx.converted import kept_for
from eegraph_tune.networkx.coverage import Covered
from eegraph_tune.support import host

LARGE = nx.gnm_random_graph(3000, 15_000, seed=1)


@pytest.fixture
def world(monkeypatch, tmp_path):
    """A new process in which nothing is compiled. `by` lists who ran each call, without running
    it; NetworkX takes `theirs` seconds, and the backend `ours`."""
    made = SimpleNamespace(now=0.0, theirs=0.5, ours=0.01, by=[], declines=False)

    def answering(who):
        def answer(covered, call):
            made.by.append(who)
            made.now += getattr(made, who)
            if who == "ours" and made.declines:
                raise NotImplementedError

        return answer

    monkeypatch.setattr(Covered, "run", answering("ours"))
    monkeypatch.setattr(Covered, "by_networkx", answering("theirs"))
    monkeypatch.setattr(interface, "perf_counter", lambda: made.now)
    monkeypatch.setattr(interface, "_skips", {})
    monkeypatch.setattr(ledger, "_paid_in_process", {})
    monkeypatch.setattr(host, "cache_folder", lambda: tmp_path)
    nx.config.backend_priority.algos = ["eegraph"]
    LARGE.__networkx_cache__.clear()
    return made


def routes(world, count, graph=LARGE):
    """Who ran each of so many calls from one line."""
    world.by.clear()
    for _ in range(count):
        nx.has_path(graph, 0, 1)
    return list(world.by)


def new_process():
    ledger._paid_in_process.clear()
    LARGE.__networkx_cache__.clear()


def test_repeated_calls_add_up_until_they_have_paid_for_everything(world):
    by = routes(world, 40)
    declined = by.index("ours")
    assert set(by[declined:]) == {"ours"}
    price = ledger._IMPORTS + ledger._COMPILING
    assert price <= (declined + 1) * world.theirs <= 1.5 * price


def test_processes_that_each_lose_too_little_add_up_to_compiling(world):
    taken = []
    for _ in range(8):
        new_process()
        taken.append(routes(world, 10).count("ours"))
    assert taken[0] == 0 and taken[-1] >= 4 and taken == sorted(taken)


def test_calls_of_different_kinds_pay_for_one_conversion(world, monkeypatch):
    monkeypatch.setattr(ledger, "_NUMBERING", 2e-4)  # about 7 s
    for price in ("_IMPORTS", "_COMPILING", "_LOADING"):
        monkeypatch.setattr(ledger, price, 0)
    assert "ours" not in routes(world, 12)
    for _ in range(12):
        nx.pagerank(LARGE, weight=None)
    assert world.by[-1] == "ours"


def test_an_edit_starts_the_conversions_account_afresh(world, monkeypatch):
    routes(world, 40)
    graph, world.theirs = LARGE.copy(), 0.01
    world.by.clear()
    for node in range(20):
        graph.add_edge(0, node)
        nx.has_path(graph, 0, 1)
    assert set(world.by) == {"theirs"}
    world.ours = 0.001
    assert routes(world, 20, graph)[-1] == "ours"


def test_a_long_call_is_taken_at_once_and_one_that_reaches_little_is_not(world):
    nx.betweenness_centrality(LARGE)
    nx.betweenness_centrality(nx.empty_graph(30_000))
    nx.closeness_centrality(nx.DiGraph((node, 0) for node in range(30_000)), 1)
    nx.betweenness_centrality(nx.path_graph(30))
    assert world.by == ["ours", "theirs", "theirs", "theirs"]


def test_brief_calls_are_mostly_not_even_timed(world):
    routes(world, 40)
    world.theirs, world.by = 1e-5, []
    for _ in range(64):  # another line, which the long routes say nothing of
        nx.bidirectional_shortest_path(LARGE, 0, 1)
    assert world.by == ["theirs"] * 2


def test_networkx_gets_back_calls_that_it_does_sooner(world):
    routes(world, 40)
    world.ours = 0.6
    assert routes(world, 10)[3:] == ["theirs"] * 7


def test_networkx_is_timed_again_in_case_the_calls_have_become_easier(world):
    routes(world, 40)
    world.theirs, world.ours = 0.002, 0.2
    assert routes(world, 500)[-10:] == ["theirs"] * 10


def test_a_call_that_proves_impossible_is_not_tried_again(world):
    world.declines = True
    assert routes(world, 60).count("ours") == 1


def test_naming_the_backend_pays_every_debt(world):
    nx.has_path(LARGE, 0, 1, backend="eegraph")
    assert routes(world, 2) == ["theirs", "ours"]


def test_networkx_gives_its_own_answers_and_errors_while_it_is_timed(monkeypatch):
    monkeypatch.setattr(ledger, "_paid_in_process", {})
    nx.config.backend_priority.algos = ["eegraph"]
    graph = nx.path_graph(4, nx.DiGraph)
    assert nx.shortest_path(graph, 0, 2) == [0, 1, 2]
    with pytest.raises(nx.NetworkXNoPath):
        nx.shortest_path(graph, 2, 0)
    assert list(nx.weakly_connected_components(graph)) == [{0, 1, 2, 3}]
    assert kept_for(graph) is None


def test_a_disconnected_graph_is_refused_before_it_is_converted(always_preferred):
    graph = nx.Graph([(0, 1), (2, 3)])
    with pytest.raises(nx.NetworkXError, match="not connected"):
        nx.diameter(graph)
    assert kept_for(graph) is None
