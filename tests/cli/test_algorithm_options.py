"""The algorithms beyond the default five, from tuning to every command that reads a profile."""

import contextlib
import csv
import io
import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

from api.answers import MORE
from cli.invoking import invoke, result_rows
from eegraph_tune import formats
from eegraph_tune.algorithms import bc
from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose import storage
from eegraph_tune.cli.commands import app
from eegraph_tune.graph.generators import generate
from eegraph_tune.profiles.schema import whole as schema

SPMV = "run", "g.csv", "--algorithm", "spmv", "--backend", "cpu", "--verify"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text("source,target,weight\n=a,b,2\nb,c,-3\nc,=a,5\n")


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A validated run of BFS and all seven, on a graph for which BC assumes its pivots."""
    folder, out = tmp_path_factory.mktemp("tuned"), io.StringIO()
    graph, path = folder / "g.bin", folder / "p.json"
    formats.save(generate("urand", 7), graph)
    words = [word for name in ("bfs", *MORE) for word in ("--algorithm", name)]
    words += ["--top", "3", "--sample-fraction", "0.5", "--validate", "--budget", "1"]
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(out):
        patch.setenv("EEGRAPH_TUNE_HOME", str(folder / "home"))
        patch.setattr(bc, "_LONGEST_EXACT_TUNING", 0)
        words += ["--backend", "cpu", "--output", str(path), "--verbose"]
        app(["recommend", str(graph), *words], standalone_mode=False)
    sections = dict(zip(("bfs", *MORE), out.getvalue().split("\n\n")[1:], strict=True))
    profile = json.loads(path.read_text())
    return SimpleNamespace(graph=graph, path=path, profile=profile, sections=sections)


@pytest.mark.parametrize("command", ["recommend", "run", "sweep", "configs"])
def test_help_names_every_algorithm_and_parameter(capsys, command):
    words = set(invoke(capsys, command, "--help").out.replace(",", " ").replace(".", " ").split())
    assert words >= ALGORITHMS.keys()
    assert command == "configs" or words >= {f"--{name.replace('_', '-')}" for name in DECLARED}


def test_the_profile_says_what_was_assumed_and_predicts_every_algorithm(tuned):
    Draft202012Validator(schema()).validate(tuned.profile)
    workload, notes = tuned.profile["workload"], "\n".join(tuned.profile["notes"])
    assert (workload["parameters"], workload["assumed"]) == ({"pivots": 64, "top": 3}, ["pivots"])
    assert "figures are for an estimate from 64 sources" in notes
    assert {entry["algorithm"] for entry in tuned.profile["predictions"]} == {"bfs", *MORE}


@pytest.mark.parametrize("name", MORE)
def test_the_summary_has_no_baseline_and_its_command_runs(capsys, tuned, name):
    section = tuned.sections[name]
    assert ("baseline" in section, "the model has no data" in section) == (False, False)
    words = shlex.split(section.splitlines()[-1])[2:]
    assert ("--pivots" in words, "--top" in words) == (False, name == "friends")
    assert invoke(capsys, *words, "--verify").status == 0
    header = "vertex,other,value" if ALGORITHMS[name].pairwise else "vertex,value"
    assert Path(f"{name}.csv").read_text().startswith(header + "\n")


def test_run_inherits_only_what_was_asked_for(capsys, tuned):
    def run(name, *options):
        words = "run", tuned.graph, "--algorithm", name, "--output", "-"
        status, out, err = invoke(capsys, *words, "--backend", "cpu", *options)
        assert status == 0, err
        return out.splitlines()[1:], err

    rows, err = run("bc", "--profile", tuned.path)
    values = [float(row.split(",")[1]) for row in rows]
    assert values == pytest.approx([float(row.split(",")[1]) for row in run("bc")[0]])
    assert ("estimate" in err, "changes nothing" in err) == (False, False)
    assert "estimate from 5 of" in run("bc", "--profile", tuned.path, "--pivots", 5)[1]
    assert len(run("friends", "--profile", tuned.path)[0]) == 3 * 128
    assert len(run("friends", "--profile", tuned.path, "--top", 1)[0]) == 128


def test_exports_and_the_report_carry_the_parameters(capsys, tuned):
    def export(name):
        return invoke(capsys, "export", tuned.path, "--format", name).out

    rows = csv.DictReader(io.StringIO(export("csv")))
    found = {row["algorithm"]: row["parameters"] for row in rows if row["parameters"]}
    assert found == {"bc": "pivots=64", "friends": "top=3"}
    choices, _, thesis = export("markdown").partition("## Notes")[0].partition("EEGraph thesis")
    assert ("BC (pivots 64, assumed)" in choices, "BFS" in thesis, "BC" in thesis) == (1, 1, 0)
    lines = export("shell").splitlines()
    assert {"EEGRAPH_TUNE_FRIENDS_TOP=3", "EEGRAPH_TUNE_BC_ASSUMED_PIVOTS=64"} <= set(lines)
    assert json.loads(export("t4"))["results"][-1]["configuration"]["top"] == 3
    assert "Colouring" in invoke(capsys, "report", tuned.path, "--output", "-").out


def test_import_learns_every_algorithm(capsys, tuned):
    profile = tuned.profile | {"kernel_hash": "other kernels"}
    Path("p.json").write_text(json.dumps(profile))
    assert "with 8 validated runs" in invoke(capsys, "import", "p.json").out
    assert storage.validated_runs("cpu").origin.kernel_hash == "other kernels"
    past = json.loads(invoke(capsys, "history", "--json").out)
    assert [choice["algorithm"] for choice in past] == ["bfs", *MORE]


def test_a_sweep_passes_parameters_on(capsys):
    words = "--algorithm", "friends", "--top", 2, "--backend", "cpu", "--budget", 0.1
    assert invoke(capsys, "sweep", "g.csv", *words, "--output", "out").status == 0
    (path,) = Path("out").glob("*/*.json")
    assert json.loads(path.read_text())["workload"]["parameters"] == {"top": 2}


def test_one_product_feeds_the_next(capsys):
    assert "every entry is 1" in invoke(capsys, *SPMV, "--output", "x.csv").err
    status, _, err = invoke(capsys, *SPMV, "--vector", "x.csv", "--output", "y.csv")
    assert (status, "every entry" in err, "verified" in err) == (0, False, True)
    assert result_rows(Path("y.csv")) == {"'=a": "-6", "b": "-15", "c": "10"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--vector", "x.csv", "--output", "./x.csv"), "x.csv is the input"),
        (("--vector", "absent.csv"), "absent.csv does not exist"),
        (("--vector", "."), "is a folder"),
        (("--vector", "x.csv"), "x.csv, line 2: the graph has no vertex 'z'"),
        (("--top", 0), "--top must be from 1 to 128"),
        (("--pivots", -1), "--pivots must be from 1"),
        (("--config", "async-dd"), "thesis's variants, and SpMV has none"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(capsys, options, message):
    Path("x.csv").write_text("b,1\nz,2\n")
    status, _, err = invoke(capsys, *SPMV, "--output", "y.csv", *options)
    assert (status, message in err.splitlines()[-1]) == (2, True), err
    assert (Path("x.csv").read_text(), Path("y.csv").exists()) == ("b,1\nz,2\n", False)
