"""Other work on a scripted card and on scripted cores, and what a session stores meanwhile."""

import os
from types import SimpleNamespace

import pytest

from eegraph_tune.engines.base import DeviceInfo, EngineOptions
from eegraph_tune.measure import device_session, interference
from eegraph_tune.measure.bench import Job
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.records import Measurement, Phase
from eegraph_tune.profiles.store import open_store
from eegraph_tune.support import host
from measure.scripted_card import BUS_ID, ScriptedCard

WORKER, OTHER, SERVER = 2**23, 2**23 + 1, 2**23 + 2
TIMED = Measurement("ok", phase=Phase(0.1, 0.001, 9))
JOB = Job("graph", "bfs", (0,))

DESKTOP = {"computing": [WORKER], "drawing": [OTHER]}
NEIGHBOURS = {
    "compute": {"computing": [WORKER, OTHER]},
    "desktop": DESKTOP,
    "container": {"computing": [17, OTHER]},
    "no-samples-by-process": DESKTOP | {"unsupported": {"ProcessUtilization"}},
    "mps": {"computing": [SERVER], "mps_clients": [WORKER, OTHER]},
    "wsl": {"computing": [], "unsupported": {"ProcessUtilization"}},
    "no-list": {"unsupported": {"ComputeRunningProcesses"}},
}


class Machine:
    """Eight cores of which we may use four, and a card, on the card's clock."""

    def __init__(self, monkeypatch, folder):
        self.card, self.folder = ScriptedCard(monkeypatch), folder
        self.card.computing = [WORKER]
        self.own_cores, self.other_cores, self.stolen_cores = 1.0, 0.0, 0.0
        self._own = self._other = self._stolen = 0
        monkeypatch.delenv(interference.IGNORE_CPU)
        monkeypatch.setattr(interference, "PROC", folder)
        monkeypatch.setattr(device_session, "perf_counter", self.card.time)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4))
        monkeypatch.setattr(host, "cores", lambda: 4)
        (folder / str(WORKER)).mkdir()
        self.work(0)

    def work(self, seconds):
        self.card.sleep(seconds)
        ticks = seconds * os.sysconf("SC_CLK_TCK")
        self._own += round(self.own_cores * ticks)
        self._other += round(self.other_cores * ticks)
        self._stolen += round(self.stolen_cores * ticks)
        elsewhere = round(self.card.time() * 1000)
        (self.folder / "stat").write_text(
            f"cpu  {elsewhere} 0 0 0 0 0 0 0 0 0\n"
            f"cpu0 {self._own} 0 0 {elsewhere} {elsewhere} 0 0 0 0 0\n"
            f"cpu3 0 0 {self._other} 0 0 0 0 {self._stolen} 0 0\n"
            f"cpu7 {elsewhere} 0 0 0 0 0 0 0 0 0\n"
        )
        own = f"{WORKER} (a) b) R {'0 ' * 10}{self._own} 0 0 0 20 0\n"
        (self.folder / str(WORKER) / "stat").write_text(own)

    def run(self, backend="cuda", count=8, midway=lambda: None, outcome=TIMED):
        """A session of measurements that take half a second each."""
        device = DeviceInfo(backend, "d", "1", (), {}, BUS_ID if backend == "cuda" else None)
        worker = SimpleNamespace(pid=WORKER, pids=[WORKER], call=lambda _: (device, {None: "k"}))

        def measure():
            self.work(0.5)
            self.card.own_work_ended = self.card.time()
            return outcome

        began = self.card.time()
        with open_store() as store:
            session = DeviceSession(worker, EngineOptions(backend), store, False)
            for subject in range(count):
                if subject == count // 2:
                    midway()
                session.obtain(JOB, str(subject), measure)
            busy = session.interference()
        waited = self.card.time() - began - 0.5 * session.made
        return SimpleNamespace(busy=busy, reused=session.reused, waited=waited)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    return Machine(monkeypatch, tmp_path)


@pytest.mark.parametrize("kind", NEIGHBOURS)
def test_an_idle_neighbour_does_not_turn_the_store_off(machine, kind):
    vars(machine.card).update(NEIGHBOURS[kind], percent={OTHER: 3})
    first = machine.run()
    assert (first.busy, machine.run().reused) == ([], 8)
    assert first.waited < (0.01 if kind in ("compute", "desktop") else 0.4)


def test_a_card_of_our_own_costs_no_pause(machine):
    first = machine.run(count=60)
    assert (first.busy, first.waited < 0.01) == ([], True)


@pytest.mark.parametrize("kind", NEIGHBOURS)
@pytest.mark.parametrize("from_the_start", [True, False])
def test_timings_beside_a_working_neighbour_are_not_reused(machine, kind, from_the_start):
    def start():
        machine.card.percent = {SERVER if kind == "mps" else OTHER: 40}

    vars(machine.card).update(NEIGHBOURS[kind])
    if from_the_start:
        start()
    assert machine.run(midway=start).busy == ["GPU"]
    machine.card.percent = {}
    second = machine.run()
    assert (second.busy, second.reused <= (0 if from_the_start else 4)) == ([], True)


def test_the_run_before_ours_is_no_neighbour(machine):
    vars(machine.card).update(DESKTOP, own_work_ended=machine.card.time())
    assert machine.run().busy == []


@pytest.mark.parametrize(
    ("load", "busy"),
    [
        ({"own_cores": 4}, []),
        ({"other_cores": 0.5}, []),
        ({"other_cores": 2}, ["CPU"]),
        ({"stolen_cores": 2}, ["CPU"]),
    ],
)
def test_only_others_work_on_our_cores_makes_the_cpu_busy(machine, load, busy):
    vars(machine).update(load)
    assert machine.run("cpu").busy == busy
    assert machine.run("cpu").reused == (0 if busy else 8)


def test_timings_from_before_the_load_are_kept(machine):
    assert machine.run("cpu", 12, lambda: vars(machine).update(other_cores=3)).busy == ["CPU"]
    machine.other_cores = 0
    assert 4 <= machine.run("cpu", 12).reused <= 6


def test_a_gpu_needs_only_a_few_of_many_cores(machine, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: [0, 3, *range(8, 70)])
    monkeypatch.setattr(host, "cores", lambda: 64)
    machine.other_cores = 40
    assert (machine.run("cuda").busy, machine.run("cpu").busy) == ([], ["CPU"])


def test_load_does_not_spoil_a_verdict_that_has_no_time(machine):
    machine.other_cores = 3
    assert machine.run("cpu", outcome=Measurement("wrong", "at vertex 3")).busy == []
    assert machine.run("cpu").reused == 8


def test_the_check_of_the_cpu_can_be_turned_off(machine, monkeypatch):
    monkeypatch.setenv(interference.IGNORE_CPU, "1")
    machine.other_cores = 3
    assert machine.run("cpu").busy == []
