"""`run --profile` on what was not tuned, and `recommend --max-error`."""

import json
from pathlib import Path

import pytest

from cli.invoking import invoke
from eegraph_tune import Profile
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.choose import validation
from eegraph_tune.choose.validation import Validation
from eegraph_tune.engines import options as engine_options
from eegraph_tune.errors import DoesNotFit
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.labels import Labels
from eegraph_tune.measure import timing
from eegraph_tune.running import placement
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support.options import checked
from measure.scripted_engine import Script

TUNE = "recommend", "g.txt", "--algorithm", "bfs", "--backend", "cpu", "--budget", 0.01
RUN = "run", "g.txt", "--algorithm", "bfs", "--source", 1, "--output", "r.csv", "--profile"


@pytest.fixture(autouse=True)
def graph(saved):
    Path("g.txt").write_text("1 2\n2 3\n3 1\n")


def test_run_warns_of_each_difference_and_of_nothing_else(capsys, saved):
    profile = json.loads(invoke(capsys, *TUNE, "--json").out)
    assert "tuned" not in invoke(capsys, *RUN, saved(profile)).err

    Path("g.txt").write_text("2 1\n3 2\n1 3\n")
    profile["device"]["name"], profile["kernel_hash"] = "an older machine", "0"
    status, _, err = invoke(capsys, *RUN, saved(profile))
    assert status == 0
    assert all(words in err for words in ("another graph", "an older machine", "other kernels"))


def test_a_choice_that_cannot_fit_is_refused_before_anything_is_placed(
    made, saved, tmp_path, monkeypatch
):
    profile, graph = Profile.load(saved(made("validated"))), generate("kron", 12)
    monkeypatch.setattr(engine_options, "choose_backend", lambda *_: "cuda")
    asked = RunOptions.of("bfs", profile, None, checked({"device_memory": 1000}, KEYWORDS))
    script = Script(graph.vertices, diary=tmp_path / "diary")
    for module in (timing,):  # restores the clocks that the scripted engine replaces
        monkeypatch.setattr(module, "perf_counter", module.perf_counter)
    monkeypatch.setattr(placement, "open_engine", script)
    with pytest.raises(DoesNotFit, match=r"needs \d+ of 1000; `recommend`"):
        placement.ResidentGraph(asked, graph).ready(asked.problem(graph, Labels(graph.ids)))
    assert not script.diary.exists()


def test_a_program_s_profile_is_never_run(capsys, made, saved):
    status, _, err = invoke(capsys, *RUN, saved(made("program")))
    assert (status, "never runs code" in err) == (2, True)


@pytest.mark.parametrize(
    ("error", "scope", "status", "message"),
    [
        (0.1, "all", 0, ""),
        (0.11, "all", 3, "bfs is 11.0%"),
        (None, "all", 3, "no figure"),
        (0.05, "top", 0, "only a lower bound"),
    ],
)
def test_max_error_fails_the_job_after_writing_the_profile(
    capsys, monkeypatch, error, scope, status, message
):
    found = Validation(scope, "a", "b", error)
    monkeypatch.setattr(validation, "judge", lambda *_: found)
    ended = invoke(capsys, *TUNE, "--validate-all", "--max-error", 0.1, "--output", "p.json")
    assert (ended.status, message in ended.err, "\nBFS " in ended.out) == (status, True, True)
    (chosen,) = json.loads(Path("p.json").read_text())["recommendations"]
    assert chosen["validation"]["selection_error"] == error


@pytest.mark.parametrize("flags", [("--validate", "0.1"), ("--validate-all", "nan")])
def test_max_error_needs_an_exact_error_and_a_number(capsys, flags):
    status, _, err = invoke(capsys, *TUNE, flags[0], "--max-error", flags[1])
    assert (status, "--max-error" in err) == (2, True)
