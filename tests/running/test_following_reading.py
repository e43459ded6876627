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


def test_any_other_input_is_read_as_if_there_were_no_columns(capsys, save, tuned):
    Path("other.csv").write_text("source,target\nann,bob\nbob,cy\n")
    Path("bare.el").write_text("ann bob\nbob cy\n")
    invoke(capsys, "convert", "other.csv", "other.bin")
    for name in ("other.csv", "bare.el", "other.bin"):
        status, _, err = invoke(capsys, "run", name, *RUN, "--source", "ann")
        assert (status, result_rows(Path("r.csv"))) == (0, HOPS)
        assert ("lacks the profile's --columns" in err) == (name != "other.bin")
    assert eegraph_tune.run([(1, 2)], "bfs", profile=tuned, source=1).value_of(2) == 1


def test_numbered_columns_hold_only_for_the_same_kind_of_file(capsys, save):
    save({"columns": "2,3"})
    Path("next.csv").write_text("7,1,2\n8,2,3\n")
    Path("made.el").write_text("1 2 50\n2 3 60\n")
    for name in ("next.csv", "made.el"):
        invoke(capsys, "run", name, *RUN, "--source", 1)
        assert result_rows(Path("r.csv")) == {"1": "0", "2": "1", "3": "2"}


@pytest.mark.parametrize(
    ("reading", "flag"),
    [
        ({"directed": False}, "--undirected"),
        ({"drop_loops": True}, "--drop-loops"),
        ({"random_weights": 0}, "--random-weights 0"),
        ({"duplicates": "sum"}, "--duplicates sum"),
    ],
)
def test_a_missing_flag_is_named_and_never_applied(capsys, save, reading, flag):
    save(reading, directed=reading.get("directed", True))
    status, _, err = invoke(capsys, "run", "pay.csv", *RUN, "--source", "bob")
    assert (status, f"tuned with {flag}, which" in err) == (0, True)
    assert result_rows(Path("r.csv"))["ann"] == "inf"
    Path("r.csv").unlink()
    status, _, err = invoke(capsys, "run", "pay.csv", *RUN, "--strict")
    assert (status, flag in err, Path("r.csv").exists()) == (2, True, False)
    invoke(capsys, "convert", "pay.csv", "g.bin", "--columns", "payer,payee", *flag.split())
    assert "which this run lacks" not in invoke(capsys, "run", "g.bin", *RUN).err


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
