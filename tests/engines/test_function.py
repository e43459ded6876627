"""Users' own functions as candidates."""

import json
import os
import re
import time
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csgraph

import eegraph_tune
from cli.invoking import invoke, result_rows
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.function import as_result
from eegraph_tune.errors import WrongAnswer
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.measure import worker
from eegraph_tune.profiles import schema

GRAPH = with_random_weights(generate("kron", 7), 1)
EXAMPLES = Path(__file__).parents[2] / "examples"
DIJKSTRA = f"{EXAMPLES / 'scipy_candidate.py'}:dijkstra"


@pytest.fixture(autouse=True)
def graph_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.save(GRAPH, "g.bin")


def test_a_wrong_crashing_or_hanging_one_costs_only_its_own_trial(monkeypatch):
    monkeypatch.setattr(worker, "GRACE_SECONDS", 2.0)

    def right(matrix):
        return lambda _: csgraph.connected_components(matrix, connection="weak")[1]

    def wrong(matrix):
        return lambda _: np.arange(matrix.shape[0])

    candidates = {
        "wrong": wrong,
        "raising": lambda _: 1 / 0,
        "crashing": lambda _: lambda _: os.abort(),
        "hanging": lambda _: lambda _: time.sleep(600),
        "right": right,
    }
    profile = eegraph_tune.recommend("g.bin", algorithms="cc", backend="cpu", candidates=candidates)
    own = {one["config"]: one for one in profile["trials"] if one["own"]}
    assert {name: one["status"] for name, one in own.items()} == {
        **dict.fromkeys(("raising", "crashing", "hanging"), "failed"),
        **{"wrong": "wrong", "right": "ok"},
    }
    assert "raising raised ZeroDivisionError" in own["raising"]["reason"]
    assert (own["right"]["seconds"] > 0, schema.fault_in(profile.to_dict())) == (True, None)


def test_a_profile_may_name_one_but_runs_it_only_if_it_is_given_again(capsys):
    tuning = "recommend", "g.bin", "--algorithm", "sssp", "--backend", "cpu", "--output", "p.json"
    shown = invoke(capsys, *tuning, "--candidate", DIJKSTRA).out.partition("Your own code")[2]
    assert re.search(r"dijkstra +full .*\dx\n", shown)
    profile = json.loads(Path("p.json").read_text())
    profile["recommendations"][0]["config"] = {"name": "dijkstra", "function": True}
    Path("p.json").write_text(json.dumps(profile))
    assert invoke(capsys, "export", "p.json", "--format", "pin", "--output", "pin.json").status == 0
    running = "run", "g.bin", "--algorithm", "sssp", "--source", 1, "--output", "r.csv"
    for kept in ("p.json", "pin.json"):
        refused = invoke(capsys, *running, "--profile", kept)
        assert (refused.status, "give the same --candidate" in refused.err) == (2, True)
    ran = invoke(capsys, *running, "--profile", "pin.json", "--candidate", DIJKSTRA, "--verify")
    theirs = result_rows(Path("r.csv"))
    assert (ran.status, "Ran dijkstra" in ran.err) == (0, True)
    assert invoke(capsys, *running, "--backend", "cpu").status == 0
    assert result_rows(Path("r.csv")) == theirs


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--candidate", DIJKSTRA), "name that one with --algorithm"),
        (("--algorithm", "bfs", "--candidate", "mine.py"), "FILE.py:NAME"),
        (("--algorithm", "bfs", "--candidate", "absent.py:f"), "not a file"),
        (("--algorithm", "bfs", "--candidate", DIJKSTRA, "--instant"), "runs no trial"),
    ],
)
def test_a_mistake_is_named(capsys, words, cause):
    ended = invoke(capsys, "recommend", "g.bin", *words)
    assert (ended.status, cause in ended.err) == (2, True)


@pytest.mark.parametrize(
    ("algorithm", "entry"), [("sssp", 100), ("sswp", 200), ("spmv", 300), ("bfs", 1)]
)
def test_parallel_arcs_reach_a_function_as_one(algorithm, entry):
    seen = []

    def keeping(matrix):
        seen.append(matrix.toarray().tolist())
        return lambda _: np.zeros(2)

    edges, own = [(0, 1, 200), (0, 1, 100)], {"keeping": keeping}
    eegraph_tune.prepare(edges, algorithm, config="keeping", candidates=own).close()
    assert seen == [[[0, entry], [0, 0]]]


def test_an_answer_is_converted_only_where_nothing_is_lost():
    problem, hops = Problem(GRAPH, ALGORITHMS["bfs"]), np.full(GRAPH.vertices, np.inf)
    hops[:2] = 0, 3
    assert as_result(problem, hops)[:3].tolist() == [0, 3, 2**32 - 1]
    for bad in (2.5, -1, np.nan):
        with pytest.raises(WrongAnswer, match="no value of uint32"):
            as_result(problem, np.where(hops == 3, bad, hops))
    with pytest.raises(WrongAnswer, match="not 128 numbers"):
        as_result(problem, hops[1:])


@pytest.mark.gpu
def test_the_cupy_example_is_verified_and_metered(capsys):
    words = "--algorithm", "bfs", "--objective", "energy", "--json", "--candidate"
    ended = invoke(
        capsys, "recommend", "g.bin", *words, f"{EXAMPLES / 'cupy_candidate.py'}:by_levels"
    )
    (trial,) = (one for one in json.loads(ended.out)["trials"] if one["own"])
    assert (trial["status"], trial["joules"] > 0) == ("ok", True)
