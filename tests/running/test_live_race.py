"""Racing on live queries: on an engine with exact times, and then for real."""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csgraph, csr_array

import eegraph_tune
from choose import invented
from cli.invoking import invoke, result_rows
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose import storage
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.choose.train import fit
from eegraph_tune.engines.base import Engine, Placed, QueryStats, Runner
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import CutOff
from eegraph_tune.graph.generators import generate
from eegraph_tune.measure import timing
from eegraph_tune.measure.bench import Loan
from eegraph_tune.profiles import schema
from eegraph_tune.running import live_race
from eegraph_tune.running.live_race import LiveRace

GRAPH = generate("kron", 8)


class Clocked(Engine):
    """`rates` give each configuration's seconds for each unit of its source's number."""

    def __init__(self, rates, wrong=(), layouts=1, setup=0.0):
        self.rates, self.wrong, self.layouts, self.setup = rates, wrong, layouts, setup
        self.now, self.open, self.placed, self.most_placed = 0.0, [], 0, 0

    def needs(self, problem, config):
        raise NotImplementedError

    def placement(self, problem, config):
        return config.local % self.layouts

    def start(self, problem, configs):
        pass

    def place(self, problem, config):
        self.placed, self.now = self.placed + 1, self.now + self.setup
        self.most_placed = max(self.most_placed, self.placed)
        return ClockedPlaced(self)


class ClockedPlaced(Placed):
    def __init__(self, engine):
        self.engine = engine

    def bind(self, config, problem=None):
        self.engine.open.append(config.local)
        return ClockedRunner(self.engine, config.local)

    def close(self):
        self.engine.placed -= 1


class ClockedRunner(Runner):
    def __init__(self, engine, number):
        self.engine, self.number, self.source, self.added = engine, number, None, 0

    def load(self, vector):
        self.added = vector[0]

    def query(self, source, seconds):
        needed, self.source = self.engine.rates[self.number] * source / 1000, None
        self.engine.now += min(needed, seconds)
        if needed > seconds:
            raise CutOff("out of time")
        self.source = source
        return QueryStats(1, 1)

    def download(self):
        error = self.number in self.engine.wrong
        return np.full(GRAPH.vertices, self.source + self.added + error)

    def close(self):
        self.engine.open.remove(self.number)


def started(monkeypatch, engine, paced=False):
    configs = [Config(local=at) for at in range(len(engine.rates))]
    monkeypatch.setattr(timing, "perf_counter", lambda: engine.now)
    problem, placed = Problem(GRAPH, ALGORITHMS["bfs"]), engine.place(None, configs[0])
    runner, loan = placed.bind(configs[0]), Loan(0, placed, engine.setup)
    return LiveRace(engine, problem, configs[0], runner, loan, configs, paced)


def ask(race, sources, added=0):
    for source in sources:
        race.query(source)
        assert race.download()[0] == source + added


def test_the_quickest_that_is_right_comes_to_answer(monkeypatch):
    engine = Clocked([1.2, 1.1, 1.0, 1.3, 9, 0.1], wrong=[5])
    race = started(monkeypatch, engine)
    ask(race, np.random.default_rng(0).integers(1, 101, 30).tolist())
    faults = {one.config.local: one.status for one in race.tried if one.status != "ok"}
    assert (race.leader.local, faults) == (2, {4: "cut-off", 5: "wrong"})
    assert (race.over, engine.open) == (True, [2])
    race.close()
    assert engine.open == []


def test_every_layout_gets_a_turn_with_three_on_the_device_at_most(monkeypatch):
    engine = Clocked([1.3, 1.2, 1.1, 1.25, 1.15, 1.0], layouts=6)
    ask(race := started(monkeypatch, engine), [50])
    assert (race.leader.local, len(race.tried), engine.most_placed, engine.placed) == (5, 6, 3, 2)


def test_a_paced_race_keeps_to_its_share_and_repeats_the_users_sources(monkeypatch):
    engine = Clocked([1, 1.1, 1.2, 1.05, 1.3, 1.15, 1.25], layouts=7, setup=0.15)
    race, began = started(monkeypatch, engine, paced=True), engine.now
    for count in range(1, 2001):
        ask(race, [9, 10, 11])
        assert count < 100 or engine.now - began < 1.12 * count * 0.03
    assert (race.over, len(race.tried), race.leader) == (True, 7, race.trusted)
    assert race.sources == [9, 10, 11]
    assert race.spent_seconds == pytest.approx(engine.now - began - 60)


def test_a_race_is_not_worth_keeping_until_the_favourite_has_run(monkeypatch):
    race = started(monkeypatch, Clocked([1, 0.5, 3], layouts=2, setup=0.8), paced=True)
    ask(race, [10] * 2)
    assert (race.leader.local, race.settled) == (0, False)
    ask(race, [10] * 1000)
    assert (race.leader.local, race.settled) == (1, True)


def test_a_late_rival_is_checked_and_multiplies_the_users_vector(monkeypatch):
    engine = Clocked([1, 3, 0.9, 0.7, 0.2], wrong=[4], layouts=5, setup=0.03)
    race = started(monkeypatch, engine, paced=True)
    race.load(np.array([1000]))
    ask(race, [10] * 2000, added=1000)
    assert (race.leader.local, race.tried[-1].status) == (3, "wrong")


@pytest.fixture
def hops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.save(GRAPH, "g.bin")
    arcs = np.ones(GRAPH.edges), GRAPH.targets.astype(np.int32), GRAPH.offsets.astype(np.int32)
    return csgraph.dijkstra(csr_array(arcs, (GRAPH.vertices,) * 2), unweighted=True)


def test_what_was_learnt_is_a_profile_and_serves_the_next_prepare_and_train(hops):
    with eegraph_tune.prepare("g.bin", "bfs", backend="cpu", tune=True) as graph:
        results = [graph.query(source) for source in range(200)]
    for source, result in enumerate(results):
        assert np.where(result.raw == 2**32 - 1, np.inf, result.raw).tolist() == [*hops[source]]
    profile = graph.profile()
    assert (schema.fault_in(profile.to_dict()), profile.choices) == (None, {"bfs": graph.config})
    assert profile["live"] == {"queries": 200, "settled": True}
    with eegraph_tune.prepare("g.bin", "bfs", backend="cpu") as again:
        (ready,) = again._resident._ready.values()
        assert (ready.basis, again.config) == ("stored", graph.config)
        with pytest.raises(eegraph_tune.InputError, match="tune=True"):
            again.profile()
    (case,) = storage.validated_runs("cpu").cases.values()
    cases = [invented.case(10**6, 10), invented.case(10**7, 900), case]
    model = fit(invented.ORIGIN, [(one, 1.0) for one in cases])
    assert model.knows(QueryKind("bfs"), Config.parse(graph.config))


def test_a_larger_graph_tries_its_rivals_as_queries_pay_for_them(monkeypatch, tmp_path):
    monkeypatch.setattr(live_race, "_EXPLORED_SHARE", 0)
    formats.save(larger := generate("kron", 12), tmp_path / "g.bin")
    arcs = np.ones(larger.edges), larger.targets.astype(np.int32), larger.offsets.astype(np.int32)
    hops = csgraph.dijkstra(csr_array(arcs), unweighted=True, indices=larger.max_degree_vertex)
    with eegraph_tune.prepare(tmp_path / "g.bin", "bfs", backend="cpu", tune=True) as graph:
        early = graph.profile()
        assert (len(early["trials"]), any("not over" in one for one in early.notes)) == (1, True)
        monkeypatch.setattr(live_race, "_EXPLORED_SHARE", 1e6)
        for _ in range(30):
            assert np.array_equal(graph.query().values, hops)
    assert len(graph.profile()["trials"]) > 1


def test_many_sources_have_a_race_of_their_own(hops):
    with eegraph_tune.prepare("g.bin", "bfs", backend="cpu", tune=True, summary=True) as graph:
        for first in range(3):
            found = graph.query_many(range(first, first + 70)).to_pandas()
            assert [*found["reached"]] == [*np.isfinite(hops[first : first + 70]).sum(axis=1)]
        profile = graph.profile()
    assert (profile["workload"]["together"]["sources"], len(profile["trials"]) > 1) == (70, True)
    assert schema.fault_in(profile.to_dict()) is None


@pytest.mark.parametrize("more", [(), ("--source", 2, "--summary")], ids=["plain", "many"])
def test_the_command_races_its_own_query_and_the_next_run_takes_the_winner(hops, capsys, more):
    command = "run", "g.bin", "--algorithm", "bfs", "--backend", "cpu", "--output", "r.csv"
    status, _, err = invoke(capsys, *command, "--source", 1, *more, "--tune", "--verify")
    assert (status, "Raced" in err, "by time alone" in err) == (0, True, True)
    assert more or [*map(float, result_rows(Path("r.csv")).values())] == [*hops[1]]
    (ran,) = (line.split()[1] for line in err.splitlines() if line.startswith("Ran "))
    err = invoke(capsys, *command, "--source", 1, *more).err
    assert (f"Ran {ran} " in err, "an earlier race" in err) == (True, True)
