"""What a sweep keeps, repeats and reports, with the tuning itself replaced."""

import json
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from cli.invoking import invoke
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError
from eegraph_tune.formats import ReadOptions
from eegraph_tune.support.files import file_digest
from eegraph_tune.sweep import dispatch
from eegraph_tune.sweep.dispatch import sweep
from eegraph_tune.sweep.folder import open_folder
from eegraph_tune.sweep.job import JobResult
from eegraph_tune.tune.request import Request

REQUEST = Request(EngineOptions("cpu"))
READING = ReadOptions()


@pytest.fixture(autouse=True)
def performed(monkeypatch, tmp_path):
    """The jobs so far. A graph's file holds the name of the device that tunes it, or a fault."""
    jobs = []

    def perform(job, stop):
        jobs.append(job)
        device = job.path.read_text()
        if device in ("bad", "crash"):
            return JobResult(error=f"it is {device}", exit_status=2 if device == "bad" else 1)
        chosen = {"algorithm": "bfs", "config": {"name": "c"}, "basis": "model"}
        recommendations = [chosen | {"seconds": 0.5, "joules": None}]
        profile = {"device": {"name": device}, "recommendations": recommendations}
        inputs = [job.path, *job.path.parent.glob(f"{job.path.name}.weights")]
        return JobResult(json.dumps(profile), {str(path): file_digest(path) for path in inputs})

    monkeypatch.setattr(dispatch, "perform", perform)
    monkeypatch.chdir(tmp_path)
    return jobs


def graphs(**devices):
    for name, device in devices.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(device)
    return [Path(name) for name in devices]


def tuned(paths, request=REQUEST, reading=READING):
    """The names of those that were not kept from before."""
    swept = sweep(paths, Path("out"), reading, request)
    listed = json.loads(Path("out/sweep.json").read_text())["graphs"]
    on_disk = sorted(str(path.relative_to("out")) for path in Path("out").glob("*/*"))
    assert on_disk == sorted(entry["profile"] for entry in listed if entry["status"] == "done")
    return [one.name for one in swept if not one.resumed]


def test_only_what_has_changed_is_tuned_again():
    paths = graphs(a="X", b="X", c="X", d="X")
    Path("c.weights").write_text("1")
    assert tuned(paths[:2]) == ["a", "b"]
    assert tuned(paths) == ["c", "d"]
    assert tuned(paths[:1]) == tuned(paths) == []
    graphs(a="Y", b="X")
    Path("c.weights").write_text("2")
    next(Path("out/X").glob("d-*")).write_text("{")
    assert tuned(paths) == ["a", "c", "d"]
    next(Path("out/X").glob("b-*")).unlink()
    assert tuned(paths) == ["b"]


def test_a_changed_option_is_not_mistaken_for_done():
    paths, validated = graphs(a="X"), replace(REQUEST, validate=True)
    assert tuned(paths) == tuned(paths, validated) == tuned(paths) == ["a"]
    assert tuned(paths, reading=ReadOptions(directed=False)) == ["a"]
    assert tuned(paths) == tuned(paths, replace(REQUEST, fresh=True)) == ["a"]
    assert tuned(paths) == []


def test_a_graph_that_now_fails_loses_its_profile_and_is_tried_again():
    assert tuned(graphs(a="X")) == tuned(graphs(a="bad")) == tuned(graphs(a="bad")) == ["a"]
    assert not Path("out/X").exists()


def test_names_neither_collide_nor_escape_and_a_graph_is_tuned_once():
    names = ["one/g.bin", "two/g.bin", "$(x); y", "<script>", "-" * 200]
    paths = graphs(**dict.fromkeys(names, "../GPU"))
    assert tuned([*paths, paths[0].absolute(), Path("two/../one/g.bin")]) == names
    assert len(list(Path("out/GPU").iterdir())) == len(names)


def test_an_interrupted_sweep_stops_its_job_and_resumes(monkeypatch):
    paths, perform, stopped = graphs(a="X", b="X", c="X"), dispatch.perform, []
    began = threading.Event()

    def stall(job, stop):
        if job.path.name != "a":
            began.set()
            stopped.append(stop.wait(120))
        return perform(job, stop)

    def interrupt(_):
        began.wait(120)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dispatch, "perform", stall)
        sweep(paths, Path("out"), READING, REQUEST, report=interrupt)
    assert stopped == [True]
    assert tuned(paths) == ["b", "c"]


def test_each_device_model_has_its_own_folder_and_table(capsys):
    paths = graphs(a="Card 1", b="Card 2", c="Card 1")
    ended = invoke(capsys, "sweep", *paths, "--output", "out", "--backend", "cpu")
    assert ended.status == 0, ended.err
    tables = [table.splitlines() for table in ended.out.split("\n\n")]
    assert [[title, *(row[0] for row in rows)] for title, _, *rows in tables] == [
        ["Card 1", "a", "c"],
        ["Card 2", "b"],
    ]
    found = sorted((path.parent.name, path.name[0]) for path in Path("out").glob("*/*"))
    assert found == [("Card-1", "a"), ("Card-1", "c"), ("Card-2", "b")]


@pytest.mark.parametrize(("fault", "status"), [("bad", 2), ("crash", 1)])
def test_a_failure_does_not_stop_the_rest_and_sets_the_status(capsys, fault, status):
    ended = invoke(capsys, "sweep", *graphs(a="bad", b=fault, c="X"), "--output", "out")
    assert ended.status == status
    assert f"Failed b: it is {fault}" in ended.err
    assert "2 of 3 graphs could not be tuned" in ended.err
    assert ended.out.splitlines()[-1].startswith("c ")


def test_the_options_reach_the_job(capsys, performed):
    given = "--objective edp --queries 7 --source 3 --sampler degree --budget 2 --undirected"
    assert invoke(capsys, "sweep", *graphs(a="X"), "--output", "out", *given.split()).status == 0
    ((request, reading),) = [(job.request, job.reading) for job in performed]
    assert (request.goal.objective, request.goal.queries, request.sources) == ("edp", 7, ("3",))
    assert (request.sampler, request.budget_seconds, reading.directed) == ("degree", 2, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-"], "not a file"),
        (["--output", "a"], "name a folder"),
        (["--format", "dot"], "not a format"),
        (["--objective", "joy"], "unknown objective"),
        (["--scheduler", ""], "needs an address"),
        (["--scheduler", "tcp://127.0.0.1:0"], "pip install 'eegraph-tune[dask]'"),
        (["--scheduler", "tcp://127.0.0.1:0", "--backend", "tpu"], "unknown backend"),
    ],
)
def test_bad_usage_is_refused_before_any_work(capsys, monkeypatch, performed, arguments, cause):
    monkeypatch.setattr(dispatch, "find_spec", lambda _: None)
    ended = invoke(capsys, "sweep", *graphs(a="X"), "--output", "out", *arguments)
    assert (ended.status, performed) == (2, [])
    assert cause in ended.err


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ("[]", "not a sweep's index"),
        ("{", "not a sweep's index"),
        ('{"sweep_version": 2}', "newer"),
    ],
)
def test_an_index_that_is_not_ours_is_left_alone(index, cause):
    graphs(**{"out/sweep.json": index})
    with pytest.raises(InputError, match=cause):
        tuned(graphs(a="X"))
    assert Path("out/sweep.json").read_text() == index


def test_two_sweeps_cannot_share_a_folder():
    with open_folder(Path("out")), pytest.raises(InputError, match="another sweep"):
        tuned(graphs(a="X"))
