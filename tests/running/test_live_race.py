"""Racing on live queries: on an engine with exact times, and then for real."""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csgraph, csr_array

import eegraph_tune
from cli.invoking import invoke, result_rows
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.base import DeviceInfo, QueryStats
from eegraph_tune.errors import CutOff
from eegraph_tune.graph.generators import generate
from eegraph_tune.model import validated_runs
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.profiles import schema
from eegraph_tune.running import entrants, live_race, rehearsal
from eegraph_tune.running.entrants import Entrant
from eegraph_tune.running.live_race import LiveRace
from eegraph_tune.space.config import Config
from eegraph_tune.training.fitting import TrainingCase, fit
from model import invented

GRAPH = generate("kron", 8)


class Clocked:
    """An engine, a placement and its runners. `laws` give each configuration's time by source."""

    def __init__(self, laws, wrong=(), layouts=1, setup=0.0, loading=0.0):
        self.setup, self.loading = setup, loading
        self.laws, self.wrong, self.layouts, self.now = laws, wrong, layouts, 0.0
        self.open, self.placed, self.most_placed = set(), 1, 1

    def info(self):
        return DeviceInfo("cpu", "a clock", "", ("device",), {})

    def placement(self, problem, config):
        return config.local % self.layouts

    def start(self, problem, configs):
        self.now += self.loading

    def place(self, problem, config):
        self.placed, self.now = self.placed + 1, self.now + self.setup
        self.most_placed = max(self.most_placed, self.placed)
        return self

    def bind(self, config, problem=None):
        self.open.add(config.local)
        return ClockedRunner(self, config.local)

    def close(self):
        self.placed -= 1


class ClockedRunner:
    def __init__(self, engine, number):
        self.engine, self.number, self.source = engine, number, None
        self.added = 0

    def load(self, vector):
        self.added = vector[0]

    def query(self, source, seconds):
        needed, self.source = self.engine.laws[self.number](source), None
        self.engine.now += min(needed, seconds)
        if needed > seconds:
            raise CutOff("out of time")
        self.source = source
        return QueryStats(1, 1)

    def download(self):
        assert self.number in self.engine.open
        error = self.number in self.engine.wrong
        return np.full(GRAPH.vertices, self.source + self.added + error)

    download_narrow = download

    def close(self):
        self.engine.open.remove(self.number)


def started(monkeypatch, engine, paced=False, predicted=None):
    configs = [Config(local=at) for at in range(len(engine.laws))]
    for module in (entrants, live_race, rehearsal):
        monkeypatch.setattr(module, "perf_counter", lambda: engine.now)
    trusted = Entrant(configs[0], 0, engine.setup, engine.bind(configs[0]))
    rivals = dict(zip(configs, predicted or [1.0] * len(configs), strict=True))
    race = LiveRace(engine, Problem(GRAPH, ALGORITHMS["bfs"]), trusted, engine, rivals, paced)
    race.rehearse(50)
    return race


def steady(*times):
    return [lambda _, seconds=seconds: seconds for seconds in times]


def raced(monkeypatch, laws, wrong=(), layouts=1):
    """After 300 queries whose costs differ a hundredfold, with their total time."""
    engine = Clocked(laws, wrong, layouts)
    race = started(monkeypatch, engine)
    began, sources, answered = engine.now, np.random.default_rng(0).integers(1, 101, 300), set()
    for source in sources.tolist():
        race.query(source)
        assert race.download()[0] == source
        answered.add(race.answered.config.local)
    assert (race.settled, engine.open) == (True, {race.leader.config.local})
    return race, answered, (engine.now - began) / sources.sum()


def test_the_quickest_is_found_though_sources_differ_more_than_configurations(monkeypatch):
    laws = [lambda source, rate=rate: rate * source for rate in (1.2, 1.1, 1.0, 1.3, 9, 0.1)]
    race, answered, cost = raced(monkeypatch, laws, wrong=[5])
    assert (race.leader.config.local, answered) == (2, {0, 1, 2, 3})
    faults = {one.config.local: one.status for one in race.entrants if one.status != "ok"}
    assert faults == {4: "cut-off", 5: "wrong"}
    assert (race.leader.relative, cost < 1.1) == (pytest.approx(1 / 1.2), True)


def test_one_that_only_rehearses_well_is_cut_off_and_its_query_redone(monkeypatch):
    laws = [lambda source: source, lambda source: 40 if source == 50 else 1000 * source]
    race, answered, cost = raced(monkeypatch, laws)
    assert (race.leader.config.local, answered, cost < 1.1) == (0, {0}, True)


def test_every_layout_gets_a_turn_with_three_on_the_device_at_most(monkeypatch):
    laws = [lambda source, rate=rate: rate * source for rate in (1.3, 1.2, 1.1, 1.25, 1.15, 1.0)]
    race, _, _ = raced(monkeypatch, laws, layouts=6)
    engine = race.leader.runner.engine
    assert (race.leader.config.local, len(race.entrants)) == (5, 6)
    assert (engine.most_placed, engine.placed) == (3, 2)


def test_a_paced_race_keeps_to_its_share_and_still_tries_every_layout(monkeypatch):
    engine = Clocked(steady(1, 1.1, 1.2, 1.05, 1.3, 1.15, 1.25), layouts=7, setup=15.0)
    race = started(monkeypatch, engine, paced=True)
    assert len(race.entrants) == 2
    for count in range(1, 3001):
        race.query(1)
        assert count < 300 or engine.now < 1.12 * count
    assert (race.over, len(race.entrants), race.leader) == (True, 7, race.trusted)
    assert race.spent_seconds == pytest.approx(engine.now - 3000)


def test_a_setup_is_saved_up_for(monkeypatch):
    engine = Clocked(steady(1, 0.5, 2), layouts=2, setup=80.0)
    race = started(monkeypatch, engine, paced=True, predicted=[2, 1, 4])
    for count, leader in ((900, 0), (200, 1)):
        for _ in range(count):
            race.query(1)
        assert (race.leader.config.local, race.settled) == (leader, leader == 1)
        assert [one.config.local for one in race.entrants[:2]] == [0, 1][: 1 + leader]


def test_a_race_is_not_worth_keeping_until_the_favourite_has_run(monkeypatch):
    engine = Clocked(steady(1, 0.5, 3), layouts=2, setup=80.0)
    race = started(monkeypatch, engine, paced=True, predicted=[2, 1, 1.01])
    assert ([one.config.local for one in race.entrants], race.settled) == ([0, 2], False)


def test_compiling_is_reported_but_does_not_end_the_exploring(monkeypatch):
    race = started(monkeypatch, Clocked(steady(1, 2, 2, 0.8), loading=1000.0), paced=True)
    assert (len(race.entrants), race.spent_seconds > 3000) == (4, True)


def test_a_late_rival_is_checked_and_multiplies_the_users_vector(monkeypatch):
    engine = Clocked(steady(1, 3, 0.9, 0.7, 0.2), wrong=[4], layouts=5, setup=30.0)
    race = started(monkeypatch, engine, paced=True, predicted=[1, 1, 50, 2500, 125_000])
    race.load(np.array([1000]))
    for source in range(3000):
        race.query(source)
        assert race.download()[0] == source + 1000
    assert (race.leader.config.local, race.entrants[-1].status) == (3, "wrong")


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
    (case,) = validated_runs.latest("cpu").cases.values()
    cases = [invented.case(10**6, 10), invented.case(10**7, 900), case]
    model = fit(invented.ORIGIN, [TrainingCase(one, None, invented.ORIGIN) for one in cases], ())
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
