"""What runs when no profile is given."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import eegraph_tune
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose import storage
from eegraph_tune.engines import planning
from eegraph_tune.engines.base import DeviceInfo, MemoryPlan
from eegraph_tune.engines.cpu.engine import CpuEngine
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.profiles.store import open_store, store_path
from eegraph_tune.running import choice
from eegraph_tune.support import host

RELEASED = Path(__file__).parents[1] / "released" / "version-1"
CARD = DeviceInfo("cuda", "a card", "", ("device", "zero-copy"), {})
CPU = DeviceInfo("cpu", "a CPU", "", ("device",), {})
ONCE, OFTEN = "async-flags-thread-host", "sync-topology-thread-host"


def planned(kind, scale, mode="device"):
    problem = Problem(generate(kind, scale), ALGORITHMS["bfs"])
    fits = MemoryPlan(10**6, 0, 1.0, None)
    return planning.plan(problem, "cuda", (mode,), lambda _, configs: [fits] * len(configs))


def test_the_model_tells_a_deep_graph_from_a_shallow_one():
    deep, shallow = (choice.untuned(planned(kind, 15), CARD, 1000) for kind in ("grid", "kron"))
    assert (deep.basis, shallow.basis) == ("model", "model")
    assert deep.config.local and not shallow.config.local


def test_a_live_race_starts_from_the_forecast_that_chose_its_leader(monkeypatch, tmp_path):
    made, predicted = [], choice.predicted
    monkeypatch.setattr(choice, "predicted", lambda *of: made.append(predicted(*of)) or made[-1])
    formats.save(generate("kron", 12), tmp_path / "graph.bin")
    with eegraph_tune.prepare(tmp_path / "graph.bin", "bfs", backend="cpu", tune=True) as graph:
        (only,) = made
        assert graph._resident.busiest_race()[2] is only
        assert graph.config == only.outcome.ranking.winner.config.name


def test_a_favourite_that_does_not_fit_gives_way_to_the_next(monkeypatch, tmp_path):
    formats.save(generate("kron", 12), tmp_path / "graph.bin")
    predicted, needs, favourites = choice.predicted, CpuEngine.needs, []

    def liking_the_last(plan, *rest):
        favourites.append(plan.candidates[-1])
        return predicted(replace(plan, needs={favourites[-1]: plan.needs[favourites[-1]]}), *rest)

    def lacking(engine, problem, config):
        found = needs(engine, problem, config)
        return replace(found, shortfall="no room") if config in favourites[:1] else found

    monkeypatch.setattr(CpuEngine, "needs", lacking)
    monkeypatch.setattr(choice, "predicted", liking_the_last)
    with eegraph_tune.prepare(tmp_path / "graph.bin", "bfs", backend="cpu") as graph:
        assert [graph.config] == [one.name for one in favourites[1:]] != [favourites[0].name]


def test_the_model_is_not_even_loaded_where_it_would_not_pay(monkeypatch):
    monkeypatch.setattr(storage, "find", lambda _: pytest.fail("it was loaded"))
    for plan, queries in ((planned("grid", 15), 1), (planned("grid", 8), 1000)):
        assert choice.untuned(plan, CARD, queries) == choice.Choice(plan.candidates[0], "default")


def test_a_resident_graph_past_the_cap_takes_the_first_cache_of_arcs():
    chosen = choice.untuned(planned("kron", 15, "zero-copy"), CARD, 1000)
    assert (chosen.basis, chosen.config.cache) == ("default", 1)


def test_one_query_asks_the_model_once_it_is_long_enough(monkeypatch):
    plan = planned("grid", 15, "staged")
    monkeypatch.setitem(choice.BACKENDS["cuda"].arc_seconds, "host", 1e-5)
    assert choice.untuned(plan, CARD, 1).basis == "model"
    assert choice.untuned(planned("grid", 15), CARD, 1).basis == "default"


@pytest.mark.parametrize(
    ("count", "limit", "basis"),
    [(2, {}, "default"), (4096, {}, "model"), (4096, {"cutoff": 9}, "default")],
)
def test_many_sources_ask_the_model_if_they_are_enough_work(monkeypatch, count, limit, basis):
    monkeypatch.setattr(host, "cores", lambda: 2)
    graph, ends = with_random_weights(generate("kron", 12), 1), Ends.of(range(count))
    problem = Problem(graph, ALGORITHMS["sssp"], tuple(limit.items()), ends=ends)
    fits = MemoryPlan(0, 10**6, 1.0, None)
    plan = planning.plan(problem, "cpu", ("device",), lambda _, configs: [fits] * len(configs))
    assert choice.untuned(plan, CPU, 1).basis == basis


def test_sources_with_no_arcs_do_not_stand_for_the_others():
    graph = generate("kron", 15)
    idle, busy = (np.flatnonzero(graph.degrees().astype(bool) == has) for has in (False, True))
    fits = MemoryPlan(0, 10**6, 1.0, None)
    problem = Problem(graph, ALGORITHMS["bfs"], ends=Ends.of([*idle[:100], *busy[:400]]))
    plan = planning.plan(problem, "cpu", ("device",), lambda _, configs: [fits] * len(configs))
    walks = choice.predicted(plan, CPU, 1).situation.traits.walks
    assert all(sum(one.vertices for one in walk.stretches) > len(busy) / 2 for walk in walks)


@pytest.fixture
def stored(monkeypatch):
    """Logs a released run on `graph.bin`, with other winners and any other changes."""
    monkeypatch.chdir(RELEASED)
    with eegraph_tune.prepare("graph.bin", "bfs", backend="cpu") as prepared:
        name = prepared._resident.engine.info().name

    def log(entry=None, device=None, workload=None):
        run = json.loads(Path("profile.json").read_text())
        run["device"] |= {"name": name} | (device or {})
        run["workload"] |= workload or {}
        run["recommendations"][0] |= {"config": {"name": ONCE}, "resident": {"config": OFTEN}}
        run["recommendations"][0] |= entry or {}
        with open_store() as store:
            store.log(eegraph_tune.Profile(run))

    return log


def chosen(graph="graph.bin"):
    with eegraph_tune.prepare(graph, "bfs", backend="cpu") as prepared:
        return eegraph_tune.run(graph, "bfs", backend="cpu").config, prepared.config


def test_a_measured_choice_is_taken_for_its_graph_and_number_of_queries(stored, tmp_path):
    usual = chosen()
    assert not store_path().exists()
    stored()
    assert chosen() == (ONCE, OFTEN) != usual
    formats.save(generate("grid", 6), tmp_path / "other.bin")
    assert chosen(tmp_path / "other.bin") == usual
    store_path().write_bytes(b"damaged" * 999)
    assert chosen() == usual


def test_a_choice_from_other_conditions_is_not_taken(stored):
    usual = chosen()
    stored(entry={"basis": "model"})
    stored(entry={"ranked_by": "energy"})
    stored(device={"name": "another"})
    stored(device={"shared": True})
    stored(workload={"configs": [ONCE]})
    stored(workload={"together": {"by": ["bfs"], "sources": 64, "targets": None}})
    assert chosen() == usual
