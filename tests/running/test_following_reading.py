"""A profile's options for reading, and `--strict`."""

import json
from pathlib import Path

import pandas as pd
import pytest

import eegraph_tune
from cli.invoking import invoke, result_rows
from eegraph_tune import formats
from eegraph_tune.graph.generators import generate

TABLE = "id,when,payer,payee,amount\n1,90,ann,bob,5\n2,91,bob,cy,7\n3,92,cy,cy,1\n"
RUN = "--algorithm", "bfs", "--output", "r.csv", "--profile", "p.json"
HOPS = {"ann": "0", "bob": "1", "cy": "2"}


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    (folder / "pay.csv").write_text(TABLE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEGRAPH_TUNE_HOME", str(folder))
        options = {"algorithms": "bfs", "backend": "cpu", "budget": 0.01}
        return eegraph_tune.recommend(folder / "pay.csv", columns=["payer", "payee"], **options)


@pytest.fixture
def save(tuned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pay.csv").write_text(TABLE)

    def save(reading=(), **graph):
        data = tuned.to_dict()
        data["reading"] |= dict(reading)
        data["graph"] |= graph
        Path("p.json").write_text(json.dumps(data))

    save()
    return save


def test_the_columns_are_applied_to_a_table_that_has_them(capsys, save, tuned):
    assert tuned.to_dict()["reading"] == {"columns": "payer,payee"}
    status, _, err = invoke(capsys, "run", "pay.csv", *RUN, "--source", "ann", "--strict")
    assert (status, result_rows(Path("r.csv")), "another graph" in err) == (0, HOPS, False)
    frame = pd.read_csv("pay.csv")
    assert eegraph_tune.run(frame, "bfs", profile=tuned, source="ann").value_of("cy") == 2
    invoke(capsys, "run", "pay.csv", *RUN, "--columns", "id,when")
    assert "90" in result_rows(Path("r.csv"))


def test_a_converted_graph_needs_no_layout_and_another_table_is_refused(capsys, save, tuned):
    save({"skip_lines": 1, "format": "edges", "skip_missing": True})
    Path("other.csv").write_text("source,target\nann,bob\nbob,cy\n")
    invoke(capsys, "convert", "other.csv", "other.bin")
    status, _, err = invoke(capsys, "run", "other.bin", *RUN, "--source", "ann")
    assert (status, result_rows(Path("r.csv")), "applied" in err) == (0, HOPS, False)
    assert eegraph_tune.run([(1, 2)], "bfs", profile=tuned, source=1).value_of(2) == 1
    save()
    status, _, err = invoke(capsys, "run", "other.csv", *RUN, "--source", "ann")
    assert (status, "--without columns" in err) == (2, True)
    assert invoke(capsys, "run", "other.csv", *RUN, "--without", "columns").status == 0
    with pytest.raises(eegraph_tune.InputError, match="columns=None"):
        eegraph_tune.run("other.csv", "bfs", profile=tuned)


def test_counted_columns_and_lines_hold_only_for_the_same_kind_of_file(capsys, save):
    save({"columns": "2,3", "skip_lines": 1})
    Path("next.csv").write_text("6,0,1\n7,1,2\n8,2,3\n")
    Path("made.el").write_text("1 2 50\n2 3 60\n")
    invoke(capsys, "run", "next.csv", *RUN, "--source", 1)
    assert result_rows(Path("r.csv")) == {"1": "0", "2": "1", "3": "2"}
    invoke(capsys, "run", "next.csv", *RUN, "--source", 0, "--skip-lines", 0)
    assert result_rows(Path("r.csv"))["3"] == "3"
    status, _, err = invoke(capsys, "run", "made.el", *RUN, "--source", 1)
    assert (status, "another kind of input" in err) == (2, True)


@pytest.mark.parametrize(
    ("reading", "flag"),
    [
        ({"directed": False}, "--undirected"),
        ({"drop_loops": True}, "--drop-loops"),
        ({"random_weights": 0}, "--random-weights 0"),
        ({"duplicates": "sum"}, "--duplicates sum"),
    ],
)
def test_an_option_that_changes_the_graph_is_applied_and_named(capsys, save, reading, flag):
    def summary(*command):
        status, _, err = invoke(capsys, *command)
        assert status in (0, 3), err
        return err.splitlines()[0], err

    Path("pay.csv").write_text(TABLE + "4,93,ann,bob,2\n")
    plain, _ = summary("run", "pay.csv", *RUN)
    by_flag, _ = summary("run", "pay.csv", *RUN, *flag.split())
    save(reading)
    for command in (
        ("run", "pay.csv", *RUN),
        ("check", "pay.csv", "--profile", "p.json", "--instant"),
    ):
        followed, err = summary(*command)
        assert followed == by_flag != plain
        assert f"applied the profile's --columns payer,payee and {flag}\n" in err
        assert summary(*command, "--without", flag.split()[0].lstrip("-"))[0] == plain


def test_strict_takes_a_like_graph_and_refuses_an_unlike_one_or_another_device(capsys, save):
    traits = {"structure": None, "directed": False, "max_degree": 4, "degree_skew": 0.3}
    grid = generate("grid", 10)
    formats.save(grid, "grid.bin")
    save(vertices=1000, edges=grid.edges, **traits)
    status, _, err = invoke(capsys, "run", "grid.bin", *RUN, "--strict")
    assert (status, "it still suits" in err) == (0, True)
    save(vertices=1000, edges=grid.edges, depth=4, **traits)
    with pytest.raises(eegraph_tune.InputError, match="depth from 4 to"):
        eegraph_tune.prepare("grid.bin", "bfs", profile="p.json", strict=True)
    save()
    assert "does not suit this one: direction" in invoke(capsys, "run", "grid.bin", *RUN).err
    Path("p.json").write_text(Path("p.json").read_text().replace("thread", "THREAD", 1))
    assert "and this is" in invoke(capsys, "run", "pay.csv", *RUN, "--strict").err.split("Error")[1]
    assert "needs --profile" in invoke(capsys, "run", "pay.csv", *RUN[:4], "--strict").err
