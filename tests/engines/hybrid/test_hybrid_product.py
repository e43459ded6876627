"""CPU+GPU schedules from `recommend` to `run`, the exports and the API, on the emulator."""

import json
from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

import eegraph_tune
from cli.invoking import invoke
from contract.graphs import skewed
from eegraph_tune import formats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.choose.goal import Goal
from eegraph_tune.cli import summary
from eegraph_tune.engines import options as engine_options
from eegraph_tune.engines import space, wide
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.hybrid import timing
from eegraph_tune.engines.hybrid.schedule import HybridSchedule
from eegraph_tune.engines.hybrid.space import standard as hybrids
from eegraph_tune.engines.planning import planner_of
from eegraph_tune.profiles.schema import whole as schema
from eegraph_tune.running import placement
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.scope import plans_of, problems_of, workload_of
from emulator import emulated_engine
from report.test_schema import closed

GRAPH = skewed(120, 900, directed=False)
CUDA = EngineOptions("cuda")
COPIES, PINNED = (config.name for config in hybrids(ALGORITHMS["sssp"]))
ONLY_SCHEDULES = Request(CUDA, algorithms=("sssp",), memory_modes=("hybrid",))
SAMPLED = replace(ONLY_SCHEDULES, memory_modes=("staged", "hybrid"), sample_fraction=0.5)


def tuned(asked, **changes):
    return recommend(GRAPH, "graph.bin", replace(asked, **changes), emulated_engine)


def hybrid_trials(profile):
    return [(t["config"], t["on"]) for t in profile["trials"] if t["config"].startswith("hybrid")]


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    """A run with nothing else to choose from, and the same again from the store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEGRAPH_TUNE_HOME", str(tmp_path_factory.mktemp("home")))
        return [tuned(ONLY_SCHEDULES, sample_fraction=0.5) for _ in range(2)]


@pytest.fixture
def stored(profiles, tmp_path, monkeypatch):
    """The JSON in p.json, whose schedules are edited so that both processors have work."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(engine_options, "choose_backend", lambda *_: "cuda")
    monkeypatch.setattr(placement, "open_engine", emulated_engine)
    formats.save(GRAPH, tmp_path / "graph.bin")
    data = profiles[0].to_dict()
    for entry in data["schedules"]:
        for place, segment in enumerate(entry["segments"]):
            segment |= {"processor": "gpu", "kernel": "warp"} if place < 3 else {}
            segment |= {"processor": "cpu", "kernel": None} if place >= 3 else {}
    save(data)
    return data


def save(data):
    eegraph_tune.Profile(data).save("p.json")


def run(capsys, *more, graph="graph.bin"):
    return invoke(capsys, "run", graph, "--algorithm", "sssp", "--output", "-", "--verify", *more)


def test_they_are_listed_for_two_algorithms_and_never_searched(capsys):
    listed = json.loads(invoke(capsys, "configs", "--backend", "cuda", "--json").out)
    owners = [entry["algorithm"] for entry in listed if entry["memory"] == "hybrid"]
    assert owners == ["pr", "pr", "sssp", "sssp"]
    problem = Problem(GRAPH, ALGORITHMS["sssp"])
    assert wide.configs("cuda", problem, ("hybrid",)) == []
    with pytest.raises(eegraph_tune.InputError, match="only PageRank and SSSP"):
        space.resolve("cuda", ALGORITHMS["bfs"], COPIES)


def test_with_nothing_else_they_are_measured_on_the_full_graph(profiles):
    profile = profiles[0]
    assert (profile["sample"]["sampler"], profile["recommendations"][0]["basis"]) == (
        "whole",
        "measured",
    )
    assert hybrid_trials(profile) == [(COPIES, "full"), (PINNED, "full")]
    assert [entry["config"] for entry in profile["schedules"]] == [COPIES, PINNED]
    Draft202012Validator(closed(schema())).validate(profile.to_dict())


def test_the_store_keeps_a_schedule_with_its_measurements(profiles):
    first, again = profiles
    assert again["schedules"] == first["schedules"]
    assert any("came from the store" in note for note in again.notes)


def test_a_sample_leaves_them_out_with_a_note():
    profile = tuned(SAMPLED, budget_seconds=0.3)
    assert (hybrid_trials(profile), profile["schedules"]) == ([], [])
    assert sum("--validate races them" in note for note in profile.notes) == 1


def test_they_race_under_validate_and_cannot_win_on_energy(capsys):
    """The emulated GPU is so slow that the CPU gets the work, and would win on time."""
    profile = tuned(SAMPLED, validate=True, goal=Goal("energy"))
    assert hybrid_trials(profile) == [(COPIES, "full"), (PINNED, "full")]
    assert all(HybridSchedule.read(entry).on("cpu") for entry in profile["schedules"])
    assert profile["recommendations"][0]["config"]["memory"] == "staged"
    assert not any(entry["config"].startswith("hybrid") for entry in profile["predictions"])
    assert any("cannot win on energy" in note for note in profile.notes)
    summary.show(profile, {})
    assert "\n  Not chosen: " in capsys.readouterr().out


@pytest.mark.parametrize(("asked", "built"), [("validate", False), ("validate_all", True)])
def test_a_schedule_is_built_only_when_asked_for(asked, built):
    request = Request(CUDA, algorithms=("sssp",), **{asked: True})
    with emulated_engine(CUDA) as engine:
        problems = problems_of(GRAPH, request, workload_of(GRAPH, request, print), print)
        (plan,) = plans_of(problems, request, engine.info(), planner_of(engine), print)
    assert any(config.builds_schedule for config in plan.candidates) == built


def test_algorithms_without_them_are_left_out_unless_named():
    profile = tuned(ONLY_SCHEDULES, algorithms=(), budget_seconds=0.1)
    assert [entry["algorithm"] for entry in profile["recommendations"]] == ["pr", "sssp"]
    assert "hybrid memory leaves out BFS, CC and SSWP" in profile.notes


def test_the_terminal_shows_the_recommended_one_as_a_table(profiles, capsys):
    profile = profiles[0]
    summary.show(profile, {})
    out, chosen = capsys.readouterr().out, profile["recommendations"][0]["config"]["name"]
    schedule = next(
        HybridSchedule.read(entry) for entry in profile["schedules"] if entry["config"] == chosen
    )
    assert f"CPU+GPU schedule of SSSP: {chosen}\n  Recommended: " in out
    assert len(out.partition("Runs on\n")[2].splitlines()) == len(schedule.segments)


def test_a_profile_is_followed_without_timing(stored, capsys, monkeypatch):
    monkeypatch.setattr(timing, "build", lambda *_: pytest.fail("timed again"))
    ended = run(capsys, "--profile", "p.json")
    assert (ended.status, ended.out[:13]) == (0, "vertex,value\n"), ended.err
    assert "Schedule, from the profile: 3 segments on the GPU" in ended.err
    assert ended.err.count("GPU warp\n") == 3
    result = eegraph_tune.run("graph.bin", "sssp", profile="p.json", verify=True)
    assert result.config == stored["recommendations"][0]["config"]["name"]


def test_it_is_built_anew_for_another_graph_or_cap(stored, capsys, tmp_path):
    formats.save(skewed(), tmp_path / "other.bin")
    endings = {
        "schedule is for another graph": run(capsys, "--profile", "p.json", graph="other.bin"),
        "another memory cap": run(capsys, "--profile", "p.json", "--device-memory", "1MB"),
        PINNED: run(capsys, "--config", PINNED),
        COPIES: run(capsys, "--memory", "hybrid"),
    }
    stored["device"]["memory_limit"] = 4400
    save(stored)
    endings["schedule does not fit here"] = run(capsys, "--profile", "p.json")
    for words, ended in endings.items():
        assert ended.status == 0, ended.err
        assert words in ended.err
        assert "Schedule, built during setup" in ended.err


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [("end", "7", "segments[0].end"), ("end", 10**30, "does not match"), ("kernel", "x", "kernel")],
)
def test_a_damaged_schedule_is_refused(stored, capsys, key, value, words):
    for entry in stored["schedules"]:
        entry["segments"][0][key] = value
    save(stored)
    ended = run(capsys, "--profile", "p.json")
    assert ended.status == 2
    assert words in ended.err


def test_the_markdown_and_the_report_show_the_tables(stored, capsys):
    for trial in stored["trials"]:
        trial["joules"] = 2.0 if trial["seconds"] else None
    stored["recommendations"][0]["joules"] = 2.0
    save(stored)
    markdown = invoke(capsys, "export", "p.json", "--format", "markdown").out
    assert markdown.count("| GPU warp |\n") == 2 * 3
    page = invoke(capsys, "report", "p.json", "--output", "-").out
    for text in (markdown, page):
        assert text.count("3 segments on the GPU") == text.count("Runs on") == 2
        assert "2 J, GPU only" in text
    assert "its energy is GPU only" in page


def test_a_profile_from_before_schedules_still_opens(stored, capsys):
    del stored["schedules"]
    save(stored)
    exported = invoke(capsys, "export", "p.json", "--format", "markdown")
    assert (exported.status, "Runs on" in exported.out) == (0, False)
    assert run(capsys, "--profile", "p.json").status == 0


@pytest.mark.gpu
def test_a_capped_run_follows_its_profile_on_a_gpu(tmp_path):
    formats.save(skewed(30_000, 600_000, directed=False), path := tmp_path / "graph.bin")
    options = {"backend": "cuda", "memory": "hybrid", "device_memory": "1500kB"}
    profile = eegraph_tune.recommend(path, **options)
    assert len(profile.to_dict()["schedules"]) == 4
    for algorithm in ("pr", "sssp"):
        result = eegraph_tune.run(path, algorithm, profile=profile, verify=True)
        assert result.config == profile.choices[algorithm]
        assert not any("schedule" in note for note in result.notes)
