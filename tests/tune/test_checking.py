"""`check` and `recommend --config`, on a scripted engine whose times are exact."""

import json
from dataclasses import replace

import pytest

from cli.invoking import invoke
from eegraph_tune import Profile, formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose.goal import Goal
from eegraph_tune.engines import options as engine_options
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError
from eegraph_tune.graph.generators import generate
from eegraph_tune.report.exports import export
from eegraph_tune.support.options import DEVICE, ENDS, TUNING, checked
from eegraph_tune.tune import checking
from eegraph_tune.tune.checking import Check
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request
from measure.scripted_engine import DOWNLOAD_SECONDS, SETUP_SECONDS, Script

GRAPH = generate("kron", 7)
NAMES = [c.name for c in space.candidates("cuda", Problem(GRAPH, ALGORITHMS["bfs"]), ("device",))]
KEPT, RIVAL = NAMES[7], NAMES[2]
REQUEST = Request(EngineOptions("cuda"), Goal(queries=100), algorithms=("bfs",))
UNSET = checked({}, (*TUNING, *ENDS, *DEVICE))


def cost(query):
    return SETUP_SECONDS["device"] + 100 * (query + DOWNLOAD_SECONDS)


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEGRAPH_TUNE_HOME", str(tmp_path_factory.mktemp("home")))
        script = Script(GRAPH.vertices, {KEPT: 0.01, RIVAL: 0.09})
        request = replace(REQUEST, configs=(RIVAL, KEPT), memory_modes=("device",))
        return recommend(GRAPH, "g", request, script)


@pytest.fixture
def check(named, tmp_path, monkeypatch, capsys):
    """Checks the pin of that profile from the command line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(engine_options, "choose_backend", lambda *_: "cuda")
    formats.save(GRAPH, "g.bin")
    (tmp_path / "pin.json").write_bytes(export(named, "pin"))

    def check(*flags, **script):
        def on_script(graph, name, request, _, warn):
            return recommend(graph, name, request, Script(GRAPH.vertices, **script), warn)

        monkeypatch.setattr(checking, "recommend", on_script)
        return invoke(capsys, "check", "g.bin", "--profile", "pin.json", *flags)

    return check


def test_named_configurations_alone_are_measured_and_to_their_end(named):
    found = {(t["config"], t["on"]): t["seconds"] for t in named["trials"]}
    assert found == pytest.approx({(KEPT, "full"): cost(0.01), (RIVAL, "full"): cost(0.09)})
    assert (named.choices, named["workload"]["configs"]) == ({"bfs": KEPT}, [RIVAL, KEPT])


def test_a_name_must_run_some_algorithm():
    request = replace(REQUEST, configs=(KEPT, "power-sync-topology-thread-host-pull"))
    with pytest.raises(InputError, match="cannot run BFS"):
        recommend(GRAPH, "g", request, Script(GRAPH.vertices))


def test_a_choice_fails_only_beyond_the_limit(check):
    seconds = {KEPT: 0.013, RIVAL: 0.010}
    status, out, _ = check("--json", seconds=seconds)
    (found,) = json.loads(out)["choices"]
    assert (status, found["holds"], found["best"]) == (3, False, RIVAL)
    assert found["error"] == pytest.approx(cost(0.013) / cost(0.010) - 1)
    status, out, _ = check("--max-error", 0.25, seconds=seconds)
    assert (status, "holds" in out, RIVAL in out) == (0, True, True)


def test_a_choice_that_has_become_wrong_fails(check):
    status, out, err = check(faults={KEPT: "wrong"})
    assert (status, "wrong" in out, "BFS is not within 10%" in err) == (3, True, True)


def test_the_instant_check_runs_nothing_and_names_the_drift(check):
    assert check("--instant", faults=None).status == 0
    formats.save(generate("grid", 7), "g.bin")
    status, _, err = check("--instant", faults=None)
    assert (status, "mean degree" in err) == (3, True)
    assert check("--instant", "--max-error", 1).status == 2


def test_a_many_source_profile_is_checked_as_it_was_tuned(named, monkeypatch):
    monkeypatch.setattr(engine_options, "choose_backend", lambda *_: "cuda")
    monkeypatch.setattr(checking, "recommend", lambda graph, name, request, *_: request)
    data = json.loads(export(named, "pin"))
    data["workload"]["parameters"] = {"max_depth": 2}
    data["workload"]["together"] = {"by": ["bfs"], "sources": 90, "measured": 30, "targets": 4}
    data["recommendations"][0]["queries"] = 300
    data["recommendations"].append({"algorithm": "cc", "config": {"name": "sync-dd"}})
    plain, many = Check.of(Profile(data), ["bfs", "cc"], None, UNSET).race(GRAPH, "g", {}, print)
    assert (plain.algorithms, plain.together, many.algorithms) == (("cc",), False, ("bfs",))
    assert (len(many.sources), len(many.targets), many.goal_for("bfs").queries) == (90, 4, 100)
    assert (many.parameters, many.memory_modes) == ((("max_depth", 2),), ("device",))
