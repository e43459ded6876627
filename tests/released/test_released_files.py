"""Files that version 0.1.0 wrote, when it had five algorithms, still open whole.

It wrote all of `data`. In the sweep's index, FOLDER stands for the folder of the graph.
"""

import json
import shutil
from pathlib import Path

import pytest

import eegraph_tune
from cli.invoking import invoke, result_rows
from eegraph_tune.choose import storage
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.engine import CpuEngine
from eegraph_tune.report import exports

CHOICE = "sync-queue-thread-host-switch-alpha4-beta32"
KERNELS = "d4e18979f31d43b0"


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    """The working folder, whose `home` is the data folder."""
    shutil.copytree(Path(__file__).with_name("data"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_run_follows_a_profile_and_knows_its_kernels(capsys, monkeypatch):
    monkeypatch.setattr(CpuEngine, "kernel_hash", lambda _: KERNELS)
    options = "--algorithm", "bfs", "--profile", "profile.json", "--verify", "--output", "out.csv"
    status, _, err = invoke(capsys, "run", "graph.txt", *options)
    assert (status, f"Ran {CHOICE}" in err, "other kernels" in err) == (0, True, False)
    assert len(result_rows(Path("out.csv"))) == 64


def test_the_api_keeps_and_follows_a_profile():
    profile = eegraph_tune.Profile.load("profile.json")
    assert profile.to_dict() == json.loads(Path("profile.json").read_text())
    assert eegraph_tune.run("graph.txt", "bfs", profile=profile, verify=True).config == CHOICE


@pytest.mark.parametrize(
    "command",
    [("report",), *(("export", "--format", name) for name in exports.FORMATS)],
    ids=lambda command: command[-1],
)
def test_a_profile_is_reported_and_exported(capsys, command):
    status, out, err = invoke(capsys, *command, "profile.json", "--output", "-")
    assert (status, CHOICE in out) == (0, True), err


def test_a_store_has_its_history_and_knows_its_own_profile(capsys):
    (past,) = json.loads(invoke(capsys, "history", "--json").out)
    assert (past["graph"], past["config"], past["selection_error"]) == ("graph.txt", CHOICE, 0)
    assert "Already had" in invoke(capsys, "import", "profile.json").out


def test_an_imported_profile_teaches_what_the_notebook_holds(capsys):
    kept = storage.validated_runs("cpu")
    shutil.rmtree("home")
    assert "with 1 validated run" in invoke(capsys, "import", "profile.json").out
    imported = storage.validated_runs("cpu")
    assert (imported.origin.kernel_hash, imported.cases) == (KERNELS, kept.cases)


def test_a_trained_model_is_fitted_again_from_its_runs_and_kept():
    before = storage.trained_path("cpu").read_bytes()
    model, notes = storage.find("cpu")
    assert (notes, model.validated_runs) == ([], 1)
    assert Path("home/models/cpu.outdated.npz").read_bytes() == before
    assert storage.load(storage.trained_path("cpu")).validated_runs == 1
    assert model.knows(QueryKind("bfs"), Config.parse(CHOICE))


def test_a_sweep_is_not_done_again(capsys):
    index = Path("swept/sweep.json")
    index.write_text(index.read_text().replace("FOLDER", str(Path.cwd())))
    options = "--algorithm", "bfs", "--backend", "cpu", "--budget", 0.1, "--output", "swept"
    status, out, err = invoke(capsys, "sweep", "graph.txt", *options)
    assert (status, "Kept graph.txt" in err, CHOICE in out) == (0, True, True)
