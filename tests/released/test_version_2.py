"""What the second release stored opens whole, and its commands and names still work.

Commit 292993b wrote all of `version-2`. Never write it again. `surface.json` has that release's
names, less the configurations that version 1 lists, and `expected.json` its own reading of the
files. The tests use only the command line and the documented Python names.
"""

import csv
import inspect
import json
import re
import shutil
from collections import Counter
from operator import attrgetter
from pathlib import Path

import networkx as nx
import pytest

import eegraph_tune
from cli.invoking import invoke
from emulator import EmulatedDevice, as_cuda_backend
from released.surface import holds, lost_flags

FILES = Path(__file__).with_name("version-2")
SURFACE = json.loads((FILES / "surface.json").read_text())
EXPECTED = json.loads((FILES / "expected.json").read_text())
READING = {"columns": "from,to,size", "directed": False, "duplicates": "sum"}
START = "u0@example.com"


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    """The working folder, whose `home` is the data folder."""
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def mails():
    with Path("mail.csv").open() as file:
        return [(row["from"], row["to"], int(row["size"])) for row in csv.DictReader(file)]


def printed(capsys, command):
    status, out, err = invoke(capsys, *command.split())
    assert status == 0, err
    return out


def test_commands_keep_their_flags():
    assert not lost_flags(SURFACE["commands"])


def test_python_names_keep_their_members_and_keywords():
    for name, members in SURFACE["names"].items():
        assert set(dir(getattr(eegraph_tune, name))) >= set(members.split())
    for name, keywords in SURFACE["keywords"].items():
        function = attrgetter(name)(eegraph_tune)
        in_help = re.findall(r"(?m)^  (\w+)", function.__doc__)
        assert {*inspect.signature(function).parameters, *in_help} >= set(keywords.split()), name


@pytest.mark.parametrize("where", SURFACE["configurations"])
def test_configurations_keep_their_names(capsys, where):
    backend, algorithm = where.split()
    for name in SURFACE["configurations"][where]:
        (found,) = json.loads(printed(capsys, f"configs {name} --json"))
        assert (found["name"], algorithm in found["algorithms"][backend]) == (name, True)


@pytest.mark.parametrize("name", ["profile.json", "pin.json", "many.json", "many-pin.json"])
def test_a_profile_or_pin_is_kept_whole_and_checked(capsys, name):
    assert eegraph_tune.Profile.load(name).to_dict() == json.loads(Path(name).read_text())
    options = "" if "many" in name else "--undirected --duplicates sum"
    found = printed(capsys, f"check mail.csv --profile {name} --instant --json {options}")
    assert json.loads(found)["holds"]


@pytest.mark.parametrize("name", ["profile.json", "pin.json"])
def test_a_profile_or_pin_is_followed_with_its_parameters(name):
    sizes, network = Counter(), nx.Graph()
    for sender, receiver, size in mails():
        sizes[frozenset((sender, receiver))] += size
    network.add_weighted_edges_from((*pair, size) for pair, size in sizes.items())
    choices = eegraph_tune.Profile.load(name).choices
    distances = eegraph_tune.run("mail.csv", "sssp", source=START, profile=name, **READING)
    assert distances.to_dict() == nx.single_source_dijkstra_path_length(network, START)
    ranks = eegraph_tune.run("mail.csv", "pr", profile=name, **READING)
    assert ranks.to_dict() == pytest.approx(nx.pagerank(network, 0.7, tol=1e-10), abs=1e-4)
    assert {"sssp": distances.config, "pr": ranks.config} == choices


@pytest.mark.parametrize("name", ["many.json", "many-pin.json"])
def test_a_profile_for_many_sources_gives_its_kind_of_query(name):
    backwards = nx.DiGraph((receiver, sender) for sender, receiver, _ in mails())
    found = eegraph_tune.run("mail.csv", "bfs", sources=list(backwards), profile=name)
    hops = [nx.single_source_shortest_path_length(backwards, one, 3) for one in backwards]
    assert found.to_pandas()["total"].tolist() == [sum(each.values()) for each in hops]
    assert found.config == eegraph_tune.Profile.load(name).choices["bfs"]


@pytest.mark.parametrize("name", ["profile.json", "many.json"])
def test_a_profile_is_exported_reported_and_known_to_the_store(capsys, name):
    exports = (f"export --format {kind}" for kind in ("csv", "markdown", "t4", "shell", "pin"))
    for command in (*exports, "report"):
        shown = printed(capsys, f"{command} {name} --output -")
        assert all(choice in shown for choice in eegraph_tune.Profile.load(name).choices.values())
    assert "Already had" in printed(capsys, f"import {name}")


def test_a_stored_order_is_kept_and_used(capsys, monkeypatch):
    assert holds(json.loads(printed(capsys, "info ordered.bin --json")), EXPECTED["info"])
    printed(capsys, "convert ordered.bin copied.bin")
    on_cpu = eegraph_tune.run("ordered.bin", "bfs", backend="cpu", verify=True)
    as_cuda_backend(monkeypatch, EmulatedDevice())
    for name in ("ordered.bin", "copied.bin"):
        on_gpu = eegraph_tune.run(name, "bfs")
        assert ("by-degree" in on_gpu.config, on_gpu.to_dict()) == (True, on_cpu.to_dict())


def test_the_store_has_its_history(capsys):
    assert holds(json.loads(printed(capsys, "history --json")), EXPECTED["history"])


def test_a_corpus_and_validated_runs_are_all_learnt_from(capsys):
    learnt = printed(capsys, "train --corpus corpus.jsonl.gz --output again.npz")
    assert "20 cases" in learnt
    assert "1 validated run" in learnt


def test_a_trained_model_still_predicts_with_its_validated_run(capsys):
    printed(capsys, "generate urand --scale 13 --degree 8 urand.bin")
    command = "recommend urand.bin --algorithm bfs --backend cpu --instant --json"
    profile = json.loads(printed(capsys, command))
    assert profile["model"]["validated_runs"] == 1
    assert profile["recommendations"][0]["basis"] == "model"
