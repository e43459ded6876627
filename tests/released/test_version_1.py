"""Version 1 of every stored format opens whole, and the released commands and names still work.

Commit a82b840 wrote all of `version-1`, with its own surface in `surface.json` and its own reading
of the files in `expected.json`. Never write them again. FOLDER stands for the graph's folder.
"""

import gzip
import inspect
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune import space
from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.characterize.storage import read as read_characterisation
from eegraph_tune.measure.device_session import DeviceKey, scope_of
from eegraph_tune.measure.worker_session import Job
from eegraph_tune.model import records, storage
from eegraph_tune.model.cases import input_of
from eegraph_tune.profiles.store import open_store
from eegraph_tune.report import exports
from released.surface import holds, lost_flags

FILES = Path(__file__).with_name("version-1")
SURFACE = json.loads((FILES / "surface.json").read_text())
EXPECTED = json.loads((FILES / "expected.json").read_text())


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    """The working folder, whose `home` is the data folder."""
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_commands_keep_their_flags():
    assert not lost_flags(SURFACE["commands"])


def test_python_names_keep_their_members_and_keywords():
    for name, members in SURFACE["names"].items():
        assert set(dir(getattr(eegraph_tune, name))) >= set(members.split())
    for name, keywords in SURFACE["keywords"].items():
        function = getattr(eegraph_tune.PreparedGraph if name == "query" else eegraph_tune, name)
        assert inspect.signature(function).parameters.keys() >= set(keywords.split())
    options = dict.fromkeys(SURFACE["options"].split()) | {"backend": "cpu"}
    assert eegraph_tune.run([(1, 2)], "cc", **options).to_dict() == {1: 1, 2: 1}


@pytest.mark.parametrize("where", SURFACE["configurations"])
def test_configurations_keep_their_names_and_aliases(where):
    backend, algorithm = where.split()
    for name, *aliases in map(str.split, SURFACE["configurations"][where]):
        for word in (name, *aliases):
            assert space.resolve(backend, ALGORITHMS[algorithm], word).name == name


@pytest.mark.parametrize("name", EXPECTED["info"])
def test_a_graph_has_the_same_facts_and_fingerprint(capsys, name):
    assert holds(json.loads(invoke(capsys, "info", name, "--json").out), EXPECTED["info"][name])


def test_a_profile_is_kept_whole_and_followed_with_its_parameters():
    profile = eegraph_tune.Profile.load("profile.json")
    assert profile.to_dict() == json.loads(Path("profile.json").read_text())
    ranks = eegraph_tune.run("graph.bin", "pr", profile=profile)
    exact = eegraph_tune.run("graph.bin", "pr", tolerance=1e-10, backend="cpu")
    assert ranks.config == profile.choices["pr"]
    assert abs(ranks.values - exact.values).sum() <= 1e-6
    friends = eegraph_tune.run("graph.bin", "friends", profile=profile)
    assert max(map(len, friends.to_dict().values())) == 3


@pytest.mark.parametrize("name", ["profile.json", "program-profile.json"])
def test_a_profile_is_exported_and_known_to_the_store(capsys, name):
    choice = json.loads(Path(name).read_text())["recommendations"][0]["config"]["name"]
    for format in exports.FORMATS.keys() - ({"pin"} if "program" in name else set()):
        assert choice in invoke(capsys, "export", name, "--format", format).out
    assert "Already had" in invoke(capsys, "import", name).out


def test_the_store_has_its_history_and_every_measurement(capsys):
    assert holds(json.loads(invoke(capsys, "history", "--json").out), EXPECTED["history"])
    with closing(sqlite3.connect("home/store.sqlite")) as database:
        rows = database.execute(
            "SELECT scopes.scope, subject, measurement FROM measurements"
            " JOIN scopes ON scopes.id = measurements.scope WHERE reusable ORDER BY measurements.id"
        ).fetchall()
    assert len(rows) > 50
    with open_store() as store:
        for (scope, subject), text in {row[:2]: row[2] for row in rows}.items():
            assert holds(asdict(store.find(scope, subject)), json.loads(text))


@pytest.mark.parametrize("pattern", ["corpus.jsonl.gz", "home/validated/cpu/*.gz"])
def test_a_corpus_and_validated_runs_lose_nothing_when_read_and_written(pattern):
    def lines(path):
        return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]

    (path,) = Path().glob(pattern)
    records.write(Path("again.gz"), records.read(path))
    assert len(lines(path)) > 1
    assert holds(lines(Path("again.gz")), lines(path))


def test_a_trained_model_predicts_what_it_did():
    model, corpus = storage.load(Path("model.npz")), records.read(Path("corpus.jsonl.gz"))
    cases = [(case, sampler) for case in corpus.cases.values() for sampler in ("fire", None)]
    for (case, sampler), expected in zip(cases, EXPECTED["predictions"], strict=True):
        given = input_of(case, corpus.origin, sampler)
        configs = [config for config in given.needs if model.knows(case.query, config)][::5]
        found = [*model.query_seconds(given, configs), *model.query_watts(given, configs)]
        found += [model.setup_seconds(given, config) for config in configs]
        assert [*found, model.download_seconds(given)] == pytest.approx(expected, rel=1e-5)


def test_a_sweep_with_parameters_is_not_done_again(capsys):
    index = Path("swept/sweep.json")
    index.write_text(index.read_text().replace("FOLDER", str(Path.cwd())))
    options = "--algorithm friends --top 3 --tolerance 1e-6 --backend cpu --budget 0.1"
    status, _, err = invoke(capsys, "sweep", "graph.bin", *options.split(), "--output", "swept")
    assert (status, "Kept graph.bin" in err) == (0, True)


def test_a_characterisation_is_read_whole():
    (path,) = Path("home/characterizations").iterdir()
    assert holds(asdict(read_characterisation(path)), json.loads(path.read_text()))


def test_a_program_file_is_tuned_as_before(capsys):
    options = "--program", "program.toml", "--backend", "cpu", "--json"
    found = json.loads(invoke(capsys, "recommend", "graph.bin", *options).out)
    stored = json.loads(Path("program-profile.json").read_text())
    assert holds(found["program"], stored["program"])
    assert found["recommendations"][0]["config"] == stored["recommendations"][0]["config"]


def test_the_stores_key_is_spelt_as_it_was():
    with closing(sqlite3.connect("home/store.sqlite")) as database:
        scopes = [scope for (scope,) in database.execute("SELECT scope FROM scopes")]
    assert any('"parameters": [["top", 3]]' in scope for scope in scopes)
    for scope in scopes:
        facts = json.loads(scope)
        values = parameters.from_stored(facts | {"parameters": dict(facts.get("parameters", ()))})
        job = Job(facts["graph"], facts["algorithm"], facts["sources"], tuple(values.items()))
        keys = "backend name driver card power_limit_watts memory_limit cores kernel_hash"
        assert scope_of(job, DeviceKey(*(facts[key] for key in keys.split()))) == scope
