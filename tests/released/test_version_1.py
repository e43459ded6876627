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
from dataclasses import asdict, replace
from pathlib import Path

import pytest

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.characterize.archive import read as read_characterisation
from eegraph_tune.choose import corpus as records
from eegraph_tune.choose import storage
from eegraph_tune.choose.scoring import mark
from eegraph_tune.choose.train import fit
from eegraph_tune.engines import space
from eegraph_tune.measure.bench import Job
from eegraph_tune.measure.device_session import METHOD_VERSION, DeviceKey, scope_of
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
    records.write(Path("again.gz"), corpus := records.read(path))
    (origin, *old), (new_origin, *new) = lines(path), lines(Path("again.gz"))
    assert holds(new_origin, origin | {"version": records.VERSION}) and old
    cases = [one for one in old if one["kind"] == "case"]
    for case, written in zip(cases, new[: len(cases)], strict=True):
        for timings in (written["full"], *written["samples"].values()):
            timings["runs"] = {name: run[:-1] for name, run in timings["runs"].items()}
        assert holds(written, case)
    for part in (one for one in old if one not in cases):
        case = corpus.cases[part["graph"], part["algorithm"], False]
        if part["kind"] == "wide":
            assert {name: [*run[:-1]] for name, run in case.wide.runs.items()} == part["full"][
                "runs"
            ]
        else:
            watts = {name: run.watts for name, run in case.full.runs.items() if run.watts}
            assert watts == {name: window[0] for name, window in part["queries"].items()}


def test_a_trained_model_is_known_for_outdated_and_its_corpus_still_trains():
    with pytest.raises(storage.Outdated):
        storage.load(Path("model.npz"))
    corpus = records.read(Path("corpus.jsonl.gz"))
    prior = fit(corpus.origin, [(case, 1.0) for case in corpus.cases.values()])
    marks = [
        one for case in corpus.cases.values() for one in mark(prior, corpus.origin.device, case)
    ]
    assert marks and all(one.choices["validated"].ratio < 1.1 for one in marks)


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
        job = replace(job, code=facts["kernel_hash"])
        keys = "backend name driver card power_limit_watts memory_limit cores kernel_hash"
        spelt = scope_of(job, DeviceKey(*(facts[key] for key in keys.split())))
        assert spelt == scope.replace('"method_version": 1', f'"method_version": {METHOD_VERSION}')
