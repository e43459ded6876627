"""The shipped example, through the command line."""

import json
import math
import runpy
from pathlib import Path

import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.transform import with_random_weights

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "delta_stepping.toml"


@pytest.fixture(scope="module")
def graph():
    return with_random_weights(generate("grid", 8), 1)


def test_the_manual_shows_the_file_as_it_is():
    assert EXAMPLE.read_text() in (ROOT / "docs/reference/programs.md").read_text()


@pytest.mark.parametrize(("delta", "skip_stale"), [(4, False), (1024, True)])
def test_its_distances_are_right(graph, tmp_path, delta, skip_stale):
    example = runpy.run_path(str(EXAMPLE.with_suffix(".py")))
    formats.save(graph, tmp_path / "grid.gr")
    rows, source = example["read_dimacs"](tmp_path / "grid.gr"), graph.max_degree_vertex
    matrix = csr_array((graph.weights, graph.targets, graph.offsets), (graph.vertices,) * 2)
    found = example["distances"](rows, source + 1, delta, skip_stale)
    assert found == [math.inf, *dijkstra(matrix, indices=source)]


def test_it_is_tuned_and_run_refuses_its_profile(graph, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.save(graph, "--delta=x.bin")
    tuning = "--program", EXAMPLE, "--backend", "cpu", "--budget", 0.5, "--output", "profile.json"
    tuned = invoke(capsys, "recommend", *tuning, "--", "--delta=x.bin")
    assert tuned.status == 0, tuned.err
    assert "no learned model applies" in tuned.out
    assert "as the program reports it" in tuned.out
    profile = json.loads(Path("profile.json").read_text())
    assert {trial["status"] for trial in profile["trials"]} == {"ok"}
    assert profile["program"]["time_unit"] == "ms"

    running = "--algorithm", "sssp", "--profile", "profile.json", "--output", "-"
    refused = invoke(capsys, "run", *running, "--", "--delta=x.bin")
    assert refused.status == 2
    assert "never runs code" in refused.err
