"""`recommend` and `run` as a user meets them, on the CPU engine."""

import json
import shlex
from pathlib import Path

import pytest

from cli.invoking import invoke, result_rows
from eegraph_tune.engines.cpu import engine

CPU = ("--backend", "cpu")
HOPS = {"10": "0", "20": "1", "30": "1", "40": "2", "50": "inf"}
AWKWARD = "my [bold]roads$(x); y.txt"


@pytest.fixture(autouse=True)
def roads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("roads.txt", AWKWARD):
        Path(name).write_text("10 20 4\n20 30 1\n10 30 9\n30 40 2\n50 10 1\n")


def test_the_printed_command_runs_the_choice_on_the_same_graph(capsys):
    arguments = AWKWARD, "--algorithm", "bfs", "--undirected", "--source", 40, "--verbose"
    tuned = invoke(capsys, "recommend", *arguments, *CPU)
    assert tuned.status == 0
    assert "profiled whole" in tuned.err
    for expected in ("BFS: ", "on the full graph", "baseline", "runners-up", "resident", "rounds"):
        assert expected in tuned.out
    label, program, *words = shlex.split(tuned.out.splitlines()[-1])
    assert (label, program) == ("run", "eegraph-tune")
    assert invoke(capsys, *words).status == 0
    assert result_rows(Path("bfs.csv")) == {"40": "0", "30": "1", "20": "2", "10": "2", "50": "3"}


def test_a_saved_profile_is_what_json_prints_and_run_follows_it(capsys):
    tuning = "--algorithm", "pr", "--iterations", 1, "--output", "p.json", "--json"
    profile = json.loads(invoke(capsys, "recommend", "roads.txt", *tuning, *CPU).out)
    assert profile == json.loads(Path("p.json").read_text())
    (chosen,) = profile["recommendations"]
    assert (chosen["config"]["method"], chosen["config"]["update"]) == ("power", "sync")
    assert chosen["basis"] == "measured"
    assert chosen["seconds"] > 0

    running = "--algorithm", "pr", "--profile", "p.json", "--output", "r.csv", "--verify"
    ran = invoke(capsys, "run", "roads.txt", *running)
    assert f"Ran {chosen['config']['name']} on" in ran.err
    assert float(result_rows(Path("r.csv"))["50"]) == pytest.approx((0.15 + 0.85 / 5) / 5)
    assert "another graph" in invoke(capsys, "run", "roads.txt", *running, "--undirected").err


def test_a_validated_run_on_a_sample_shows_in_the_history(capsys):
    invoke(capsys, "generate", "kron", "--scale", 9, "k.bin")
    tuning = "--algorithm", "bfs", "--sample-fraction", 0.3, "--validate-all", "--queries", 10
    tuned = invoke(capsys, "recommend", "k.bin", *tuning, *CPU, "--verbose")
    assert "30%: 154 vertices" in tuned.out
    (past,) = json.loads(invoke(capsys, "history", "--json").out)
    assert (past["graph"], past["scope"], past["queries"]) == ("k.bin", "all", 10)
    error = f"{past['selection_error']:.1%}"
    assert f"selection error {error}" in tuned.out
    assert error in invoke(capsys, "history").out.splitlines()[1]


def test_negative_weights_rule_out_only_the_weighted_algorithms(capsys):
    Path("debts.txt").write_text("1 2 -3\n2 3 4\n")
    tuned = invoke(capsys, "recommend", "debts.txt", "--budget", 0.001, "--json", *CPU)
    listed = [entry["algorithm"] for entry in json.loads(tuned.out)["recommendations"]]
    assert listed == ["bfs", "cc", "pr"]
    assert "SSSP is left out" in tuned.err
    assert "the budget ended" in tuned.err
    named = invoke(capsys, "recommend", "debts.txt", "--algorithm", "sssp", *CPU)
    assert (named.status, "weights of 0 or more" in named.err) == (2, True)


@pytest.mark.parametrize("choice", [(), ("--config", "sync-td")])
def test_run_writes_the_result_under_the_users_ids(capsys, choice):
    running = "--algorithm", "bfs", "--source", 10, "--output", "r.csv"
    ran = invoke(capsys, "run", "roads.txt", *running, *choice, *CPU)
    assert (ran.status, ran.out) == (0, "")
    assert all(word in ran.err for word in ("setup", "query", "download", "Memory"))
    assert result_rows(Path("r.csv")) == HOPS


def test_run_can_write_to_standard_output_and_names_its_default_source(capsys):
    ran = invoke(capsys, "run", "roads.txt", "--algorithm", "bfs", "--output", "-", *CPU)
    assert ran.out.splitlines() == ["vertex,value", *map(",".join, HOPS.items())]
    assert "starting from 10" in ran.err


def test_a_wrong_answer_fails_verification_and_replaces_nothing(capsys, monkeypatch):
    download = engine._CpuRunner.download
    monkeypatch.setattr(engine._CpuRunner, "download", lambda runner: download(runner) + 1)
    Path("r.csv").write_text("precious")
    running = "--algorithm", "bfs", "--output", "r.csv", "--verify"
    ran = invoke(capsys, "run", "roads.txt", *running, *CPU)
    assert (ran.status, "gave a wrong answer" in ran.err) == (1, True)
    assert Path("r.csv").read_text() == "precious"


RUN = "run roads.txt --algorithm bfs --output r.csv"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("recommend absent.txt", "absent.txt"),
        ("recommend roads.txt --algorithm dfs", "unknown algorithm 'dfs'"),
        ("recommend roads.txt --objective speed", "unknown objective"),
        ("recommend roads.txt --search genetic", "unknown search"),
        ("recommend roads.txt --sampler ball", "unknown sampler"),
        ("recommend roads.txt --source 11", "source '11' is not a vertex"),
        ("recommend roads.txt --queries 0", "--queries"),
        ("recommend roads.txt --max-slowdown 0.5", "--max-slowdown"),
        ("recommend roads.txt --sample-fraction nan", "--sample-fraction"),
        ("recommend roads.txt --samples 0", "--samples"),
        ("recommend roads.txt --budget -1", "--budget"),
        ("recommend roads.txt --tolerance 0", "--tolerance"),
        ("recommend roads.txt --iterations 0", "--iterations"),
        ("recommend roads.txt --validate --validate-all", "not both"),
        ("recommend roads.txt --device-memory lots", "not a size"),
        ("recommend roads.txt --device-memory 1GB", "applies to a GPU"),
        ("recommend roads.txt --oversubscribe", "needs --managed"),
        ("recommend roads.txt --memory ram", "unknown memory mode"),
        ("recommend roads.txt --memory staged", "staged memory cannot run"),
        ("recommend roads.txt --output roads.txt", "is the input"),
        ("recommend roads.txt --output nowhere/p.json", "does not exist"),
        (f"{RUN} --config fastest", "unknown configuration"),
        (f"{RUN} --config async-dd --profile p.json", "not both"),
        (f"{RUN} --config async-dd --memory staged", "--memory excludes"),
        (f"{RUN} --profile roads.txt", "not a profile"),
        (f"{RUN} --source x", "source 'x' is not a vertex"),
        (f"{RUN} --output roads.txt", "is the input"),
        (f"{RUN} --algorithm pr --iterations 3 --config async-dd", "synchronous power"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(capsys, command, cause):
    ended = invoke(capsys, *command.split(), *CPU)
    assert (ended.status, ended.out) == (2, "")
    assert ended.err.count("Error: ") == 1
    assert cause in ended.err.splitlines()[-1]
    assert not Path("r.csv").exists()
