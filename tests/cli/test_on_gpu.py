"""The main job on a real card, with its real sensor."""

import json
import shlex

import pytest

from api.answers import MORE
from cli.invoking import invoke, result_rows

pytestmark = pytest.mark.gpu


@pytest.fixture
def graph(capsys, tmp_path):
    path = tmp_path / "kron.bin"
    assert invoke(capsys, "generate", "kron", "--scale", 14, path).status == 0
    return path


def test_doctor_reads_the_cards_power(capsys):
    gpu = invoke(capsys, "doctor").out.partition("GPU 0")[2].partition("\nCPU")[0]
    assert "device" in gpu
    assert " W now" in gpu or "MIG" in gpu


def test_recommend_meters_energy_and_run_follows_the_profile(capsys, graph, tmp_path):
    path, result = tmp_path / "profile.json", tmp_path / "hops.csv"
    tuning = "--algorithm", "bfs", "--objective", "energy", "--backend", "cuda", "--output", path
    tuned = invoke(capsys, "recommend", graph, *tuning, "--sample-fraction", 1)
    assert tuned.status == 0, tuned.err
    profile = json.loads(path.read_text())
    unfinished = [t for t in profile["trials"] if t["status"] not in ("ok", "cut-off")]
    assert all("ELL would pad" in trial["reason"] for trial in unfinished), tuned.err
    (chosen,) = profile["recommendations"]
    if "MIG" not in tuned.err:
        assert 5 < chosen["joules"] / chosen["seconds"] < 1500

    running = "--algorithm", "bfs", "--profile", path, "--verify", "--output", result
    ran = invoke(capsys, "run", graph, *running)
    assert ran.status == 0, ran.err
    assert len(result_rows(result)) == 2**14


def test_under_a_cap_only_a_streaming_mode_is_recommended(capsys, tmp_path):
    path = tmp_path / "dense.bin"
    invoke(capsys, "generate", "urand", "--scale", 15, "--degree", 64, path)
    tuning = "--algorithm", "bfs", "--device-memory", "8MB", "--validate", "--json"
    tuned = invoke(capsys, "recommend", path, "--backend", "cuda", *tuning)
    assert tuned.status == 0, tuned.err
    profile = json.loads(tuned.out)
    assert profile["sample"]["fraction"] == 0.01
    assert profile["recommendations"][0]["config"]["memory"] in ("zero-copy", "staged")
    assert profile["recommendations"][0]["device_bytes"] <= 8_000_000


def test_more_algorithms_are_tuned_and_their_commands_run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invoke(capsys, "generate", "kron", "--scale", 9, "--random-weights", 1, "g.bin")
    tuning = [word for name in MORE for word in ("--algorithm", name)]
    tuning += "--pivots", 32, "--top", 3, "--budget", 3, "--output", "p.json", "--verbose"
    tuned = invoke(capsys, "recommend", "g.bin", "--backend", "cuda", *tuning)
    assert tuned.status == 0, tuned.err
    trials = json.loads((tmp_path / "p.json").read_text())["trials"]
    assert not [trial for trial in trials if trial["status"] in ("wrong", "failed")]
    commands = [line for line in tuned.out.splitlines() if line.startswith("  run ")]
    assert len(commands) == len(MORE)
    for command in commands:
        ran = invoke(capsys, *shlex.split(command)[2:], "--verify")
        assert ran.status == 0, ran.err
    assert len((tmp_path / "apsp.csv").read_text().splitlines()) == 1 + 512**2
