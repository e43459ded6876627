"""Folders that must not be written to, and one that cannot be."""

import json
import os
import shutil
from pathlib import Path

import pytest

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune.choose import storage, train

RELEASED = Path(__file__).parents[1] / "released" / "version-2"


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d").mkdir()
    Path("link").symlink_to("d")
    for part in (0, 1):
        Path(f"d/part-{part}.csv").write_text(f"source,target\n{part},{part + 1}\n")
    return sorted(Path("d").iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "run d --algorithm cc --output d/result.csv",
        "run d --algorithm cc --output link/result.csv",
        "convert d d/graph.bin",
        "sample d d/sample.csv",
        "characterize d --algorithm cc --report d/page.html",
        "sweep d --output d/profiles",
    ],
)
def test_nothing_is_written_into_the_folder_that_is_read(capsys, parts, command):
    status, _, err = invoke(capsys, *command.split())
    assert (status, "read as a part of d" in err, sorted(Path("d").iterdir())) == (2, True, parts)


def test_only_what_is_no_part_may_be_saved_there(capsys, parts):
    with pytest.raises(eegraph_tune.InputError, match="read as a part"):
        eegraph_tune.load("d").save("d/graph.csv")
    assert (
        invoke(capsys, *["recommend", "d", "--instant", "--output", "d/profile.json"]).status == 0
    )
    assert eegraph_tune.load("d").edges == 2


@pytest.mark.parametrize("exists", [True, False])
def test_check_and_history_need_no_home_to_write_in(capsys, tmp_path, monkeypatch, exists):
    home = tmp_path / "home"
    if exists:  # root may write anywhere, so the refusal is scripted
        shutil.copytree(RELEASED / "home", home)
        shipped = storage.load(storage.shipped_path("cpu"))  # its outdated model is slow to refit
        monkeypatch.setattr(train, "train_shipped", lambda *_: shipped)
        monkeypatch.setattr(os, "access", lambda path, _: not Path(path).is_relative_to(home))
    else:
        home.write_text("a file, in which no folder can be made")
    options = "--algorithm", "sssp", "--max-error", 1000, "--budget", 0.05
    command = "check", RELEASED / "mail.csv", "--profile", RELEASED / "pin.json", *options
    status, _, err = invoke(capsys, *command)
    assert (status, "this run is not kept" in err) == (0, True), err
    assert len(json.loads(invoke(capsys, "history", "--json").out)) == 5 * exists
    assert invoke(capsys, "import", RELEASED / "many.json").status == 1
