"""The whole pipeline, with a real worker process and store, on a scripted engine and card.

No model is used, so that the script decides who wins. `test_predicting.py` has one.
"""

import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose import storage
from eegraph_tune.choose.goal import Goal
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import DoesNotFit, InputError, TuneError
from eegraph_tune.graph.generators import generate
from eegraph_tune.measure import worker
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.profiles.store import open_store, store_path
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request
from measure.scripted_card import BUS_ID, ScriptedCard
from measure.scripted_engine import DOWNLOAD_SECONDS, SETUP_SECONDS, STATE_BYTES, Script

BFS = ALGORITHMS["bfs"]
BASELINE = space.resolve("cuda", BFS, space.BASELINE).name
CUDA = EngineOptions("cuda")
REQUEST = Request(CUDA, Goal(queries=100), algorithms=("bfs",))


@pytest.fixture(scope="module")
def graph():
    return generate("kron", 12)


@pytest.fixture(scope="module")
def names(graph):
    configs = space.candidates("cuda", Problem(graph, BFS), ("device",))
    return [config.name for config in configs if config.name != BASELINE]


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    monkeypatch.setattr(storage, "find", lambda _: (None, []))


@pytest.fixture
def script(graph, tmp_path):
    return Script(graph.vertices, diary=tmp_path / "diary")


def tuned(graph, script, **changes):
    """The profile as its readers see it."""
    return recommend(graph, "g", replace(REQUEST, **changes), script).to_dict()


def trials(profile, on="sample"):
    return {trial["config"]: trial for trial in profile["trials"] if trial["on"] == on}


def choice(profile):
    return profile["recommendations"][0]


def test_a_sample_gives_a_choice_but_no_figure_for_the_full_graph(graph, names, script):
    script = replace(script, seconds={names[5]: 0.01, BASELINE: 2.0})
    script = replace(script, faults={f"{names[5]} on deep": "no-room"})
    profile = tuned(graph, script)
    chosen, sampled = choice(profile), trials(profile)
    assert (chosen["config"]["name"], chosen["basis"]) == (names[5], "sample")
    assert (chosen["seconds"], chosen["joules"], chosen["validation"]) == (None, None, None)
    assert profile["sample"]["vertices"] == round(0.05 * graph.vertices)

    cost = SETUP_SECONDS["device"] + 100 * (0.01 + DOWNLOAD_SECONDS)
    assert sampled[names[5]]["seconds"] == pytest.approx(cost)
    assert sampled[names[5]]["joules"] is None
    assert (sampled[BASELINE]["status"], chosen["baseline"]) == ("cut-off", None)
    assert 10 < chosen["baseline_time_bound"] < 100 * 2.0 / cost

    loser = sampled[names[6]]
    assert (loser["status"], loser["seconds"]) == ("cut-off", None)
    assert loser["phases"]["query"]["obtained"] == "bound"
    assert 0.01 < loser["query_seconds"] < 0.1

    placed = script.entries("place")
    assert {graph for _, graph, _ in placed} == {"sample", "deep"}
    assert len({pid for pid, _, _ in placed}) == 1
    assert not any("unified" in name for name in sampled)
    assert "unified memory is left out: add --managed" in profile["notes"]


def test_each_mishap_costs_one_trial_and_is_recorded(graph, names, script, monkeypatch):
    expected = {
        "crash": ("failed", "crashed"),
        "killed": ("failed", "lack of memory"),
        "error": ("failed", "illegal memory access"),
        "no-room": ("does-not-fit", "1 GB is free"),
        "no-host-room": ("does-not-fit", "out of memory"),
        "wrong": ("wrong", "wrong value"),
        "hang": ("failed", "hung"),
    }
    faults = dict(zip(names[1:], expected, strict=False))
    monkeypatch.setattr(worker, "GRACE_SECONDS", 2.0)
    seconds = dict.fromkeys(faults, 0.001) | {names[0]: 0.01, names[9]: 0.005}
    profile = tuned(graph, replace(script, faults=faults, seconds=seconds))
    for name, fault in faults.items():
        status, reason = expected[fault]
        assert trials(profile)[name]["status"] == status
        assert reason in trials(profile)[name]["reason"]
    assert choice(profile)["config"]["name"] == names[9]
    assert any("gave a wrong answer" in note for note in profile["notes"])


def test_validation_finds_the_true_winner_past_those_that_are_wrong(graph, names, script):
    script = replace(
        script,
        seconds={
            f"{names[20]} on sample": 0.001,
            f"{names[21]} on sample": 0.002,
            f"{names[21]} on full": 0.196,
            f"{names[1]} on full": 0.001,
            f"{names[-1]} on full": 0.046,
        },
        faults={f"{names[20]} on deep": "wrong", f"{names[1]} on full": "wrong"},
    )
    chosen = choice(tuned(graph, script, validate_all=True))
    assert (chosen["config"]["name"], chosen["basis"]) == (names[-1], "measured")
    assert chosen["seconds"] == pytest.approx(5.05)
    error = pytest.approx(20.05 / 5.05 - 1)
    assert chosen["validation"] == {
        "scope": "all",
        "predicted": names[21],
        "best": names[-1],
        "selection_error": error,
        "selection_error_spread": None,
        "cut_off": False,
    }
    with open_store() as store:
        assert [past["selection_error"] for past in store.history()] == [error]


def test_the_resident_winner_comes_with_its_break_even(graph, names, script):
    staged = space.resolve("cuda", BFS, "subway-async").name
    script = replace(script, seconds={names[2]: 0.010, staged: 0.014})
    chosen = choice(tuned(graph, script, goal=Goal()))
    assert chosen["config"]["name"] == staged
    assert chosen["resident"] == {"config": names[2], "break_even_queries": 8}


def test_a_graph_too_large_for_the_device_gets_only_what_fits_it(graph, names, script):
    cap = replace(CUDA, memory_limit=STATE_BYTES * graph.vertices + 2 * graph.edges)
    profile = tuned(graph, replace(script, seconds={names[0]: 0.001}), engine=cap)
    assert choice(profile)["config"]["memory"] == "staged"
    assert choice(profile)["baseline"] is None
    assert profile["sample"]["fraction"] == 0.01
    assert names[0] not in trials(profile)
    unfit = trials(profile, "full")[names[0]]
    assert unfit["status"] == "does-not-fit"
    assert str(cap.memory_limit) in unfit["reason"]


def test_when_nothing_fits_the_need_is_given_and_the_cpu_offered(graph, script):
    with pytest.raises(DoesNotFit, match=f"{STATE_BYTES * graph.vertices} of 100; --backend cpu"):
        tuned(graph, script, engine=replace(CUDA, memory_limit=100))


def test_the_baseline_is_measured_even_outside_the_wanted_modes(graph, script):
    script = replace(script, seconds={BASELINE: 0.001})
    profile = tuned(graph, script, memory_modes=("zero-copy", "unified"), samples=2, validate=True)
    assert choice(profile)["config"]["memory"] == "zero-copy"
    assert choice(profile)["baseline"]["relative_cost"] < 1
    assert {trial["sample_index"] for trial in profile["trials"]} == {0, 1, None}


def test_an_engine_that_is_always_wrong_gives_no_advice(graph, script):
    staged = space.candidates("cuda", Problem(graph, BFS), ("staged",))
    script = replace(script, faults={config.name: "wrong" for config in staged})
    with pytest.raises(TuneError, match=r"no candidate worked.* wrong"):
        tuned(graph, script, memory_modes=("staged",))


def test_an_unknown_source_is_refused_before_any_engine_starts(graph, script):
    with pytest.raises(InputError, match="source '99999' is not a vertex"):
        tuned(graph, script, sources=("99999",))
    assert not script.diary.exists()


@pytest.fixture
def card(monkeypatch, names):
    """Draws 400 W in queries, but 150 W in those of the third configuration; otherwise 130 W."""
    card, window = ScriptedCard(monkeypatch), DeviceSession.window

    def loaded_window(session, task, phase, *more):
        card.watts = 130 if phase != "query" else 150 if task.candidate.name == names[2] else 400
        found, card.watts = window(session, task, phase, *more), 120
        return found

    monkeypatch.setattr(DeviceSession, "window", loaded_window)
    return card


def test_energy_is_power_times_time_phase_by_phase(graph, names, script, card):
    script = replace(script, pci_bus_id=BUS_ID, seconds={names[0]: 0.010, names[2]: 0.014})
    profile = tuned(graph, script, goal=Goal("energy", 100), validate=True)
    chosen = choice(profile)
    assert (chosen["config"]["name"], chosen["ranked_by"]) == (names[2], "energy")
    assert profile["device"]["energy_sensor"] == "nvml-counter"
    joules = 130 * SETUP_SECONDS["device"] + 100 * (150 * 0.014 + 130 * DOWNLOAD_SECONDS)
    assert chosen["joules"] == pytest.approx(joules, rel=0.015)
    assert chosen["host_joules"] is None
    query = trials(profile, "full")[names[2]]["phases"]["query"]
    assert query["joules"] == pytest.approx(150 * 0.014, rel=0.01)
    assert query["window_seconds"] > 0.5


def test_a_short_setup_is_timed_while_the_sensor_is_left_alone(graph, script, card, monkeypatch):
    window = DeviceSession.window

    def held_up(session, task, phase, *more):
        found = window(session, task, phase, *more)
        slowed = replace(found.phase, seconds=2 * found.phase.seconds, repeats=10**6)
        return replace(found, phase=slowed) if phase == "setup" else found

    monkeypatch.setattr(DeviceSession, "window", held_up)
    script = replace(script, pci_bus_id=BUS_ID)
    profile = tuned(graph, script, goal=Goal("energy"), memory_modes=("staged",))
    setup = trials(profile)[choice(profile)["config"]["name"]]["phases"]["setup"]
    assert setup["seconds"] == pytest.approx(SETUP_SECONDS["staged"])
    assert setup["joules"] == pytest.approx(130 * SETUP_SECONDS["staged"], rel=0.015)


def test_a_sensor_that_fails_leaves_time_as_the_proxy(graph, names, script, card):
    card.stuck, card.unsupported = True, {"FieldValues", "PowerUsage"}
    script = replace(script, pci_bus_id=BUS_ID, seconds={names[0]: 0.010, names[2]: 0.014})
    profile = tuned(graph, script, goal=Goal("energy", 100))
    assert (choice(profile)["config"]["name"], choice(profile)["ranked_by"]) == (names[0], "time")
    assert profile["device"]["energy_sensor"] is None
    assert all(trial["joules"] is None for trial in profile["trials"])
    assert any("time stands in" in note for note in profile["notes"])


def test_results_are_reused_only_under_the_same_conditions(graph, script, card):
    script = replace(script, pci_bus_id=BUS_ID)

    def measures(script=script, **changes):
        script.diary.write_text("")
        profile = tuned(graph, script, memory_modes=("staged",), **changes)
        return bool(script.entries("query")), profile

    card.computing, card.percent = [1, 2], {2: 60}
    assert measures()[1]["device"]["shared"]
    card.percent = {}
    measured, first = measures()
    assert measured
    measured, second = measures()
    assert not measured
    assert second["trials"] == first["trials"]
    assert measures(fresh=True)[0]
    assert measures(sources=("1",))[0]
    card.driver = "580.2"
    assert measures()[0]
    card.limit_watts = 350
    assert measures()[0]
    card.clocks[1] = 1200
    measured, slowed = measures()
    assert (measured, first["device"]["clock_mhz"], slowed["device"]["clock_mhz"]) == (
        1,
        1980,
        1200,
    )


def test_after_kill_9_the_worker_dies_and_the_same_request_resumes(graph, names, script, tmp_path):
    script.diary.touch()
    stalling = replace(script, faults={names[4]: "hang"})
    (tmp_path / "call").write_bytes(pickle.dumps((graph, "g", REQUEST, stalling)))
    (tmp_path / "scratch").mkdir()
    code = (
        "import pickle, sys; from eegraph_tune.tune.pipeline import recommend;"
        "from eegraph_tune.choose import storage; storage.find = lambda _: (None, []);"
        "recommend(*pickle.load(open(sys.argv[1], 'rb')))"
    )
    places = {"PYTHONPATH": str(Path(__file__).parents[1]), "TMPDIR": str(tmp_path / "scratch")}
    parent = subprocess.Popen(
        [sys.executable, "-c", code, tmp_path / "call"], env=os.environ | places
    )
    try:
        wait_until(
            lambda: f" {names[4]}\n" in script.diary.read_text() or parent.poll() is not None
        )
        wait_until(lambda: is_stored(names[3]))  # scripted trials outrun the disk
    finally:
        parent.kill()
    assert parent.wait() == -signal.SIGKILL
    wait_until(lambda: not is_running(script.entries("query")[0][0]))
    assert not list((tmp_path / "scratch").iterdir())

    script.diary.write_text("")
    profile = tuned(graph, replace(script, seconds=dict.fromkeys(names[4:7], 0.05)))
    again = {name for _, _, name in script.entries("query")}
    assert names[4] in again
    assert not again & set(names[:4])
    assert {trials(profile)[name]["status"] for name in names[:5]} == {"ok"}


def is_stored(name):
    with closing(sqlite3.connect(store_path(), timeout=60)) as connection:
        subjects = connection.execute("SELECT subject FROM measurements").fetchall()
    return (f"{name}: query, first",) in subjects


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def is_running(pid):
    """An orphan that no one reaps stays listed, as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_another_order_wins_only_where_the_queries_repay_its_setup(graph, script, monkeypatch):
    monkeypatch.setattr(space, "REARRANGED_ARCS", graph.edges)
    ordered = next(c.name for c in space.cuda.standard(BFS) if c.order == "by-degree")
    script = replace(script, seconds={ordered: 0.05})
    assert choice(tuned(graph, script))["config"]["name"] == ordered
    once = choice(tuned(graph, script, validate=True, goal=Goal()))
    assert once["config"]["order"] == "given"
    assert once["resident"] == {"config": ordered, "break_even_queries": 4}  # against staged
