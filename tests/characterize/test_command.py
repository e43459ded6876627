import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from characterize.pages import Page
from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.algorithms.registry import PLAIN
from eegraph_tune.characterize import archive
from eegraph_tune.graph.generators import generate
from eegraph_tune.profiles.store import open_store, store_path
from graph.examples import graph_of, untidy_graph

ON_CPU = ("--backend", "cpu", "--config", "sync-queue-thread-host")


@pytest.fixture(autouse=True)
def graphs(tmp_path, monkeypatch, one_pass):
    monkeypatch.chdir(tmp_path)
    formats.save(untidy_graph(), Path("g.bin"))
    for kind in ("kron", "grid"):
        formats.save(generate(kind, 7), Path(f"{kind}.bin"))


@pytest.fixture
def characterize(capsys):
    def ended(*arguments):
        done = invoke(capsys, "characterize", *arguments)
        assert done.status == 0, done.err
        return done

    return ended


@pytest.mark.parametrize("name", PLAIN)
def test_every_algorithm_is_characterised_on_the_cpu(characterize, name):
    ended = characterize("g.bin", "--algorithm", name, "--backend", "cpu", "--output", "c.json")
    text = " ".join(ended.out.split())
    assert all(words in text for words in ("Replayed", "what a GPU would do", "Measured by"))
    found = json.loads(Path("c.json").read_text())
    assert found["time"]["total"]["transfer_seconds"] is None
    assert all(0 < share <= 1 for share in found["lanes"]["shares"].values())
    assert (
        sum(one["replayed"]["arcs"] for one in found["rounds"] if one["replayed"])
        == (found["replay"]["arcs"])
    )
    assert archive.kept(pytest.fail) == [archive.read(Path("c.json"))]


@pytest.mark.parametrize(
    ("name", "config", "chosen", "words"),
    [
        ("bfs", "zc-sync-dd", "split8", "Reads over the link are inside the kernels' time"),
        ("pr", "power-sync-topology-edge-persistent-pull", "tiles", "tiles*"),
        ("sssp", "hybrid-async-topology-degree-host-pull", None, "The CPU works beside the GPU"),
        ("friends", "wedges-sync-topology-thread-host", None, "a schedule of its own"),
    ],
)
def test_on_cuda_the_configuration_s_own_schedule_and_grid_are_used(
    characterize, emulated, name, config, chosen, words
):
    ended = characterize("kron.bin", "--algorithm", name, "--config", config)
    (found,) = archive.kept(pytest.fail)
    assert words in " ".join(ended.out.split())
    assert (found.lanes.chosen, found.lanes.warps_assumed) == (chosen, False)
    assert found.time.total.transfer_seconds > 0


def test_a_deep_graph_s_table_is_thinned(characterize):
    formats.save(graph_of([(v, v + 1) for v in range(1199)], 1200), Path("path.bin"))
    out = characterize("path.bin", "--algorithm", "bfs", *ON_CPU).out
    assert "of 1,200 rounds are shown" in " ".join(out.split())
    assert len(out.splitlines()) < 60


def test_a_source_with_no_arcs_has_no_share_of_lanes(characterize):
    options = "--algorithm", "bfs", "--source", "7", "--json", "--report", "r.html"
    found = json.loads(characterize("g.bin", *options, *ON_CPU).out)
    shares = found["lanes"]["shares"]
    assert (shares.pop("edge"), set(shares.values())) == (0, {None})
    page = Page(Path("r.html").read_text())
    assert ("character-bfs" in page.charted, "lanes" in page.text("character-bfs")) == (True, False)


def test_earlier_runs_are_compared_and_their_names_stay_text(characterize):
    name = "[b]<b>$_$ \x1b[2J.bin"
    Path("kron.bin").rename(name)
    for graph in (name, "grid.bin", "grid.bin"):
        characterize(graph, "--algorithm", "bfs", *ON_CPU)
    reporting = "g.bin", "--algorithm", "bfs", *ON_CPU, "--report", "r.html"
    assert "grid.bin" in characterize(*reporting).out
    assert "grid.bin" not in Path("r.html").read_text()
    out = characterize(*reporting, "--others").out
    shown = r"BFS on [b]<b>$_$ \x1b[2J.bin"
    assert (out.count(shown), "over 3 workloads" in out, "log rounds" in out) == (2, True, True)
    page = Page(Path("r.html").read_text())
    assert page.charted == {"character-bfs", "workloads"}
    assert ("b" in page.tags, shown in page.text("<text>")) == (False, True)
    assert shown in page.text("nearest")
    alone = characterize("g.bin", "--algorithm", "bfs", *ON_CPU, "--no-others", "--json").out
    assert "grid" not in alone


def test_files_and_folders_are_compared_by_themselves(characterize):
    Path("runs/deeper").mkdir(parents=True)
    Path("runs/sweep.json").write_text('{"sweep_version": 1, "graphs": []}')
    for graph, output in (("g", "runs/a"), ("kron", "runs/deeper/b"), ("grid", "c")):
        characterize(f"{graph}.bin", "--algorithm", "bfs", *ON_CPU, "--output", f"{output}.json")
    assert "there are 2" in characterize("runs").out
    found = json.loads(characterize("runs", "c.json", "c.json", "--json").out)["comparison"]
    assert (len(found["workloads"]), len(found["merges"]), found["nearest"]) == (3, 2, [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: text.replace('"characterization_version": 1', '"characterization_version": 2'),
        lambda text: text.replace('"complete": true', '"complete": "yes"'),
        lambda text: text.replace('"least_degree": ', '"least_degree": -'),
        lambda text: text.replace('"degree_skew": ', '"degree_skew": NaN, "was": '),
        lambda text: text.replace('"rounds": [', '"rounds": [], "was": ['),
    ],
)
def test_a_damaged_characterisation_is_named_and_left_out(characterize, damage):
    characterize("kron.bin", "--algorithm", "bfs", *ON_CPU)
    (path,) = archive.folder().iterdir()
    path.write_text(damage(path.read_text()))
    ended = characterize("g.bin", "--algorithm", "bfs", *ON_CPU)
    assert (path.name in ended.err, "kron.bin" in ended.out) == (True, False)


def test_a_damaged_store_and_an_unusable_folder_cost_only_notes(characterize):
    with open_store():
        archive.folder().write_text("")
    with closing(sqlite3.connect(store_path())) as store:
        store.executescript("INSERT INTO runs VALUES (1, '{}')")
    err = characterize("g.bin", "--algorithm", "bfs", *ON_CPU).err
    assert ("1 damaged run" in err, "was not kept" in err) == (True, True)
    store_path().write_text("no database")
    assert "past runs are left out" in characterize("g.bin", "--algorithm", "bfs", *ON_CPU).err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("g.bin", "add --algorithm"),
        ("absent.json", "cannot read absent.json"),
        ("empty", "holds no profile"),
        ("p.json", "p.json is not a profile"),
        ("p.json --undirected", "--undirected is for characterising a graph"),
        ("p.json --algorithm bfs", "leave it out to compare"),
        ("g.bin kron.bin --algorithm bfs", "takes one graph"),
        ("g.bin --algorithm dfs", "unknown algorithm"),
        ("g.bin --algorithm bfs --source nobody", "nobody"),
        ("g.bin --algorithm bfs --output g.bin", "is the input"),
        ("g.bin --algorithm bfs --output -", "--json prints"),
        ("g.bin --algorithm bfs --output a --report ./a", "the same file"),
        ("g.bin --algorithm pr --iterations 2 --config async-dd", "cannot run here"),
    ],
)
def test_bad_input_gets_one_message(capsys, arguments, words):
    Path("empty").mkdir()
    Path("p.json").write_text('{"schema_version": 1}')
    ended = invoke(capsys, "characterize", *arguments.split())
    assert (ended.status, ended.out, words in ended.err.splitlines()[-1]) == (2, "", True)


def test_a_profile_gives_the_configuration_and_its_parameters(characterize):
    config = [name for name in PLAIN["bc"].proposals["cpu"] if name.startswith("brandes")][-1]
    profile = {
        "schema_version": 1,
        "graph": {"vertices": 200, "edges": 0},
        "device": {"backend": "cpu"},
        "workload": {"tolerance": 0.0001, "parameters": {"pivots": 3}},
        "recommendations": [{"algorithm": "bc", "config": {"name": config}}],
    }
    Path("p.json").write_text(json.dumps(profile))
    ended = characterize("g.bin", "--algorithm", "bc", "--profile", "p.json")
    assert f"BC (pivots 3) ran as {config} on " in ended.out
    assert "tuned on another graph" in ended.err
