"""Queries from many sources, with limits, targets and paths, through the command line."""

import csv
import json
import shlex
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest
from jsonschema import Draft202012Validator

from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.engines.backends import BACKENDS
from eegraph_tune.graph.generators import generate
from eegraph_tune.profiles.schema import whole as schema

ARCS = [("a", "b", 2), ("b", "c", 0), ("c", "b", 0), ("c", "d", 5), ("e", "d", 1), ("a", "d", 9)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text(
        "source,target,weight\n" + "".join(f"{u},{v},{w}\n" for u, v, w in ARCS)
    )
    Path("from.txt").write_text("a\ne\n")
    Path("to.txt").write_text("d\n")


def run(capsys, words, graph="g.csv"):
    return invoke(capsys, "run", graph, "--backend", "cpu", "--output", "-", *words.split())


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        ("bfs --source e --source c", "source,vertex,value e,d,1 e,e,0 c,b,1 c,c,0 c,d,1"),
        ("bfs --source e --source e", "source,vertex,value e,d,1 e,e,0 e,d,1 e,e,0"),
        ("bfs --source a --max-depth 1", "source,vertex,value a,a,0 a,b,1 a,d,1"),
        ("bfs --source d --reverse", "vertex,value a,1 b,2 c,1 d,0 e,1"),
        ("bfs --source e --config threadwise-async-queue-thread-host",
            "vertex,value a,inf b,inf c,inf d,1 e,0"),
        ("sssp --sources from.txt --targets to.txt", "source,vertex,value a,d,7 e,d,1"),
        ("sssp --sources from.txt --summary", "source,reached,total,largest a,4,11,7 e,2,1,1"),
        ("sssp --sources from.txt --nearest", "source,vertex,value a,a,0 a,b,2 a,c,2 e,d,1 e,e,0"),
        ("sssp --source a --cutoff 2 --predecessors",
            "source,vertex,value,predecessor a,a,0, a,b,2,a a,c,2,b"),
        ("sssp --source d --cutoff 5 --reverse", "source,vertex,value d,b,5 d,c,5 d,d,0 d,e,1"),
        ("sswp --sources from.txt --cutoff 2", "source,vertex,value a,a,inf a,b,2 a,d,9 e,e,inf"),
    ],
)  # fmt: skip
def test_rows(capsys, words, rows):
    ended = run(capsys, f"--verify --algorithm {words}")
    assert (ended.status, ended.out.split()) == (0, rows.split()), ended.err
    assert "verified" in ended.err


def test_ppr_keeps_each_sources_best(capsys):
    ended = run(capsys, "--algorithm ppr --sources from.txt --top 2 --verify")
    rows, made = list(csv.DictReader(ended.out.splitlines())), nx.DiGraph(arc[:2] for arc in ARCS)
    assert [row["source"] for row in rows] == ["a", "a", "e", "e"]
    for place, row in enumerate(rows):
        ranks = nx.pagerank(made, personalization={row["source"]: 1}, tol=1e-12, max_iter=999)
        assert ranks[row["vertex"]] == pytest.approx(sorted(ranks.values())[-1 - place % 2])
        assert float(row["value"]) == pytest.approx(ranks[row["vertex"]], abs=1e-4)


def test_an_unknown_source_names_its_line_unless_skipped(capsys):
    Path("from.txt").write_text("a\nzed\ne\n")
    ended = run(capsys, "--algorithm bfs --sources from.txt --summary")
    assert (ended.status, ended.out) == (2, "")
    assert "line 2" in ended.err
    assert "zed" in ended.err
    ended = run(capsys, "--algorithm bfs --sources from.txt --summary --skip-unknown")
    assert ended.out.split()[1:] == ["a,4,4,2", "e,2,1,1"]
    assert "skipped 1 source" in ended.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sssp --max-depth 2", "--max-depth applies to BFS"),
        ("cc --reverse", "--reverse applies to"),
        ("cc --sources from.txt", "is no search"),
        ("bfs --summary --predecessors", "not both"),
        ("bfs --source a --sources from.txt", "not both"),
        ("ppr --top 2 --targets to.txt", "not both"),
        ("bfs --max-depth -1", "0 or more"),
        ("bfs --sources none.txt", "does not exist"),
        ("bfs --predecessors --config bitwise-sync-queue-thread-host-batch64", "keeps no paths"),
    ],
)
def test_refusals(capsys, words, cause):
    ended = run(capsys, f"--algorithm {words}")
    assert ended.status == 2
    assert cause in ended.err


def test_the_list_of_sources_is_not_overwritten(capsys):
    words = "run", "g.csv", "--algorithm", "bfs", "--sources", "from.txt", "--output", "from.txt"
    assert invoke(capsys, *words).status == 2
    assert Path("from.txt").read_text() == "a\ne\n"


def tune(capsys, words):
    formats.save(generate("urand", 8), Path("u.bin"))
    words = f"recommend u.bin --backend cpu --output p.json --verbose {words}"
    ended = invoke(capsys, *words.split())
    assert ended.status == 0, ended.err
    profile = json.loads(Path("p.json").read_text())
    Draft202012Validator(schema()).validate(profile)
    return profile, ended.out


def test_a_workload_is_raced_and_its_profile_runs_it(capsys, monkeypatch):
    monkeypatch.setitem(BACKENDS, "cpu", replace(BACKENDS["cpu"], by_core=False))
    Path("many.txt").write_text("".join(f"{vertex}\n" for vertex in range(200)))
    profile, text = tune(capsys, "--algorithm bfs --sources many.txt --summary --max-depth 2")
    (entry,) = profile["recommendations"]
    assert profile["workload"]["together"] == {
        "by": ["bfs"], "sources": 200, "measured": 67, "targets": None
    }  # fmt: skip
    assert (entry["basis"], entry["queries"]) == ("measured", 3)
    methods = {trial["config"].split("-")[0] for trial in profile["trials"]}
    assert methods > {"bitwise", "threadwise"}
    assert {trial["status"] for trial in profile["trials"]} <= {"ok", "cut-off"}

    followed = run(capsys, "--algorithm bfs --profile p.json --sources many.txt --verify", "u.bin")
    assert f"Ran {entry['config']['name']} " in followed.err
    assert invoke(capsys, *shlex.split(text.split("eegraph-tune ")[1])).status == 0
    assert Path("bfs.csv").read_text().split() == followed.out.split()
    assert len(followed.out.split()) == 201

    plain = run(capsys, "--algorithm bfs --profile p.json --no-summary --source 1", "u.bin")
    assert {row.split(",")[2] for row in plain.out.split()[1:]} == {"0", "1", "2"}


def test_many_queries_are_told_what_asking_together_saves(capsys):
    profile, text = tune(
        capsys,
        "--algorithm bfs --algorithm sssp --queries 3 --queries bfs=64 --budget 0.5",
    )
    bfs, sssp = profile["recommendations"]
    assert (profile["queries"], bfs["queries"], sssp["queries"]) == (3, 64, 3)
    assert bfs["asking_together"]["sources"] == 64
    assert sssp["asking_together"] is None
    assert text.count("asking sources together would save") == 1
    ended = run(capsys, "--algorithm bfs --profile p.json --source 1 --max-depth 2", "u.bin")
    assert "tuned for another kind of query" in ended.err


@pytest.mark.parametrize("how", ["--instant", "--budget 0.5"])
def test_summaries_of_one_source_are_told_so_too(capsys, how):
    profile, text = tune(capsys, f"--algorithm bfs --summary --queries 64 {how}")
    assert profile["recommendations"][0]["asking_together"]["sources"] == 64
    assert "asking sources together would save" in text
    profile, _ = tune(capsys, f"--algorithm bfs --summary --together --queries 64 {how}")
    assert profile["recommendations"][0]["asking_together"] is None


@pytest.mark.parametrize("count", ["many", "bfs=0", "pr=5", "dfs=5"])
def test_a_bad_count_of_queries(capsys, count):
    ended = invoke(capsys, "recommend", "g.csv", "--algorithm", "bfs", "--queries", count)
    assert ended.status == 2
    assert "queries" in ended.err or "unknown algorithm" in ended.err
