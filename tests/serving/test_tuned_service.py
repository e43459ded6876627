"""From `recommend --rate` to a service that answers on loopback."""

import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

from cli.invoking import invoke
from eegraph_tune import InputError, Profile, load, prepare, recommend
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.records import Power, Spent
from eegraph_tune.profiles.schema import whole
from eegraph_tune.running import placement
from eegraph_tune.serving import study
from eegraph_tune.serving.costs import costs_of
from eegraph_tune.serving.demand import Demand
from eegraph_tune.serving.traffic import Traffic
from eegraph_tune.tune import service as tuning
from eegraph_tune.tune.request import Request
from emulator.crowded import as_one_card
from report.test_schema import closed
from serving.callers import NETWORK, PATIENCE, summary

EXAMPLE = Path(__file__).parents[2] / "examples" / "service.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds graph.bin, and its profile for a service."""
    folder = tmp_path_factory.mktemp("service")
    load(NETWORK).save(folder / "graph.bin")
    demand = {"rate": 200, "max_latency": "10s", "host_watts": 40, "price": "0.2EUR/kWh"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEGRAPH_TUNE_HOME", str(folder / "home"))
        keywords = {"algorithms": "bfs", "summary": True, "objective": "energy", "budget": 0.2}
        recommend(folder / "graph.bin", **keywords, **demand).save(folder / "profile.json")
    return folder


def service_in(data):
    Draft202012Validator(closed(whole())).validate(data)
    return data["recommendations"][0]["service"]


def test_a_profile_holds_the_figures_of_a_replay(folder):
    service = service_in(Profile.load(folder / "profile.json").to_dict())
    assert (service["basis"], service["met"], service["served_rate"]) == ("measured", True, 200)
    assert 0 < service["p50_seconds"] <= service["p99_seconds"] < 10
    assert service["replayed_requests"] >= 40 and service["max_rate"] >= 200
    assert service["cost_per_year"] == pytest.approx(service["joules_per_query"] * 200 * 8.76 * 0.2)


def test_a_profile_and_its_pin_run_the_policy(folder, tmp_path, capsys):
    data = Profile.load(folder / "profile.json").to_dict()
    policy = service_in(data)["policy"]
    policy |= {"batch": 8, "min_batch": 3, "lanes": 2, "share": 0.5, "max_wait": 0.002}
    Profile(data).save(path := tmp_path / "profile.json")
    (pin := tmp_path / "pin.json").write_text(invoke(capsys, "export", path, "--format", "pin").out)
    for profile in (path, pin):
        with prepare(folder / "graph.bin", "bfs", profile=profile, strict=True) as graph:
            assert asdict(graph._dispatcher.policy) == policy
            assert [len(lane.resident._beside) for lane in graph._dispatcher.lanes] == [1, 1]
    with prepare(folder / "graph.bin", "bfs", profile=path, lanes=1) as graph:
        assert asdict(graph._dispatcher.policy) == policy | {"lanes": 1, "share": None}
    policy["lanes"] = 10**6
    with pytest.raises(InputError, match=r"damaged.*lanes"):
        prepare(folder / "graph.bin", "bfs", profile=Profile(data))


def test_the_report_plots_energy_and_latency_against_the_rate(folder, capsys):
    page = invoke(capsys, "report", folder / "profile.json", "--output", "-").out
    part = page.partition('id="service"')[2].partition("</section>")[0]
    assert part.count("<svg") == part.count("requests a second") == 2
    assert "BFS at 200 a second" in part and "EUR" in part


def test_the_example_service_answers_on_loopback(folder):
    def get(source):
        connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request("GET", f"/?source={source}")
        with connection.getresponse() as response:
            return response.status, json.load(response)

    command = [EXAMPLE, folder / "graph.bin", "--profile", folder / "profile.json"]
    command += ["--port", "0", "--timeout", str(PATIENCE)]
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline().rpartition(b":")[2])
            with ThreadPoolExecutor(16) as pool:
                *answers, absent, malformed = pool.map(get, [*range(82), 999, "x"])
        finally:
            server.send_signal(signal.SIGTERM)
    assert answers == [(200, summary("bfs", source)) for source in range(82)]
    assert (absent[0], malformed[0]) == (400, 400)


@pytest.mark.parametrize("algorithm", ["bfs", "cc"])
def test_a_gpus_table_and_replay_count_the_card_and_the_host(monkeypatch, algorithm):
    """The sensors read the same whatever runs, so all the energy is that of waiting."""
    device, demand = as_one_card(monkeypatch), Demand(1 / 60, host_watts=999)
    monkeypatch.setattr(Meter, "window", lambda *_: time.sleep(0.005) or Power(120, 0, 1, 30))
    problem = Problem(load(NETWORK)._given.graph, ALGORITHMS[algorithm])
    with Traffic(EngineOptions("cuda"), problem, None, range(80)) as traffic:
        costs = costs_of(traffic, demand, PATIENCE)
        service = study.confirmed(traffic, costs, demand, "energy", 0, 0.05)
    assert {cell.policy.lanes for cell in costs.cells} == {1, 2}
    assert costs.asleep and device.naps and device.most_blocks <= 2
    assert (service["joules_per_query"], service["idle_share"]) == pytest.approx((150 * 60, 1))
    assert (service["idle_watts"], service["host_energy"]) == (120, "measured")


def test_a_gpu_is_set_beside_the_cpu_and_metered_once_its_worker_has_ended(monkeypatch, folder):
    def window(*_):
        time.sleep(0.005)
        return Power(120 if is_open else 70, 0, 1)

    as_one_card(monkeypatch)
    is_open, on_card = [True], placement.open_engine
    monkeypatch.setattr(
        placement, "open_engine", lambda o: (on_card if o.on_gpu else open_engine)(o)
    )
    monkeypatch.setattr(
        Meter, "window", lambda meter, _: None if meter.driver.startswith("Numba") else window()
    )
    monkeypatch.setattr(tuning, "RELEASE_SECONDS", 0.0)
    session = SimpleNamespace(
        call=lambda _, problem, work: work(problem),
        job=lambda problem: problem,
        device=SimpleNamespace(on_gpu=True),
        has_sensor=True,
        worker=SimpleNamespace(close=is_open.clear),
        meter=SimpleNamespace(window=window),
        spent=lambda: Spent(1.0, None),
    )
    problem = Problem(load(NETWORK)._given.graph, ALGORITHMS["bfs"])
    winner = SimpleNamespace(config=None, setup=None)
    found = SimpleNamespace(outcome=SimpleNamespace(ranking=SimpleNamespace(winner=winner)))
    request = Request(EngineOptions("cuda"), demand=Demand(1 / 3600), budget_seconds=0.1)
    before = Profile.load(folder / "profile.json")
    service = service_in(
        tuning.measured(before, session, request, [(problem, found)], ()).to_dict()
    )
    assert service["cpu"]["met"] and service["cpu"]["wins_under_watts"] > 120
    assert (service["release"]["advised"], service["release"]["released_watts"]) == (True, 70)
    assert service["release"]["joules_per_query"] == pytest.approx(70 * 3600, rel=0.01)


@pytest.mark.gpu
def test_a_real_card_is_tuned_and_metered():
    problem, demand = Problem(load(NETWORK)._given.graph, ALGORITHMS["bfs"]), Demand(2000, 0.1)
    with Traffic(EngineOptions("cuda"), problem, None, range(80)) as traffic:
        costs = costs_of(traffic, demand, 2)
        service = study.confirmed(traffic, costs, demand, "energy", 0, 0.5)
        has_sensor = not traffic.meter.obstacle
    assert service["met"] and costs.asleep and len(costs.cells) > 4
    assert bool(service["idle_share"]) == has_sensor


def instantly(capsys, folder, *options):
    words = "recommend", folder / "graph.bin", "--algorithm", "bfs", "--for", "h100", *options
    text = invoke(capsys, *words, "--objective", "energy", "--output", folder / "instant.json").out
    return json.loads((folder / "instant.json").read_text()), " ".join(text.split())


def test_a_rare_job_is_told_to_end_its_process_unless_that_is_too_slow(folder, capsys):
    data, text = instantly(capsys, folder, "--rate", "1/day", "--carbon", 300)
    service = service_in(data)
    assert (service["basis"], service["release"]["advised"]) == ("predicted", True)
    assert service["release"]["joules_per_query"] == pytest.approx(74 * 86400, rel=0.01)
    for phrase in ("let the process end", "trivial beside the idle", "318 kg of CO2", "as any do"):
        assert phrase in text
    data, text = instantly(capsys, folder, "--rate", "1/day", "--max-latency", "20ms")
    assert service_in(data)["release"]["advised"] is False
    assert "keep the graph resident" in text


def test_instant_says_what_rate_can_be_met_and_what_asking_together_saves(folder, capsys):
    data, text = instantly(capsys, folder, "--rate", "1e8")
    assert not service_in(data)["met"] and "the most that can be met is" in text
    data, text = instantly(capsys, folder, "--queries", 1000)
    assert data["recommendations"][0]["asking_together"]["speed_up"] > 1
    assert "Asking the sources together" in text and "--rate counts" in text
