import json
import subprocess
import sys
from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.choose import storage
from eegraph_tune.graph.generators import generate
from eegraph_tune.profiles import schema
from eegraph_tune.profiles.store import store_path


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("instant") / "g.bin"
    formats.save(generate("kron", 16), path)
    return path


def test_a_named_card_needs_no_gpu_no_numba_and_no_store(path):
    command = "-X", "importtime", "-m", "eegraph_tune", "recommend", path, "--for", "h200", "--json"
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert ("numpy" in imported, imported & {"numba", "cupy", "scipy", "pynvml"}) == (True, set())
    profile = json.loads(done.stdout)
    Draft202012Validator(schema.whole()).validate(profile)
    assert profile["device"]["name"] == "NVIDIA H200"
    assert {trial["status"] for trial in profile["trials"]} <= {"does-not-fit"}
    assert [entry["basis"] for entry in profile["recommendations"]] == ["model"] * 5
    assert not store_path().exists()


def test_it_says_whether_and_how_the_graph_fits(path, capsys):
    def shown(*cap):
        return invoke(
            capsys, "recommend", path, "--for", "h100", "--algorithm", "bfs", "--verbose", *cap
        )

    lines = shown().out.splitlines()
    assert any("fit in device memory" in line for line in lines)
    figures = [line for line in lines if line.split()[:1] in (["time"], ["energy"], ["baseline"])]
    assert ["predicted" in line for line in figures] == [True] * 3
    assert "fit in device" not in (capped := shown("--device-memory", "6MB").out)
    assert "fit in zero-copy" in capped or "fit in staged" in capped
    status, _, err = shown("--device-memory", "1kB")
    assert (status, "no configuration of BFS fits" in err) == (2, True)


def test_what_the_model_lacks_gets_no_figure_and_is_still_followed(path, monkeypatch):
    model, _ = storage.find("cpu")
    lacking = replace(model, known={"bfs": model.known["bfs"]})
    monkeypatch.setattr(storage, "find", lambda _: (lacking, []))
    profile = eegraph_tune.recommend(path, algorithms=["bfs", "mis"], instant=True, backend="cpu")
    known, unknown = profile["recommendations"]
    assert (known["seconds"] > 0, unknown["seconds"], unknown["basis"]) == (True, None, "default")
    assert (
        eegraph_tune.run(path, "bfs", profile=profile, strict=True).config
        == known["config"]["name"]
    )


def test_a_limit_makes_many_sources_cheaper_and_the_profile_runs_them(path):
    def predicted(**limit):
        keywords = {"sources": [1, 2, 3, 5, 8], "together": True, "summary": True} | limit
        profile = eegraph_tune.recommend(
            path, algorithms="bfs", instant=True, backend="cpu", **keywords
        )
        return profile, *profile["recommendations"]

    (_, whole), (profile, near) = predicted(), predicted(max_depth=1)
    assert (whole["basis"], near["basis"]) == ("model", "model")
    assert near["seconds"] < whole["seconds"]
    with eegraph_tune.prepare(path, "bfs", profile=profile) as graph:
        assert graph.query_many([1, 2, 3, 5, 8]).config == near["config"]["name"]


@pytest.mark.parametrize(
    "flags",
    ["--instant --validate", "--for h100 --config x", "--for a1", "--for h100 --backend cpu"],
)
def test_options_that_contradict_it_are_refused_before_reading(capsys, flags):
    status, _, err = invoke(capsys, "recommend", "absent.bin", *flags.split())
    assert (status, "absent" in err) == (2, False)
