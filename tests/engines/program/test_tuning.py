"""The pipeline on scripts that report what they are told to, with a real store."""

import json
import time
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.choose.goal import Goal
from eegraph_tune.cli import summary
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.program.launcher import Launcher
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.graph.generators import generate
from eegraph_tune.measure import timing
from eegraph_tune.measure.energy import meter
from eegraph_tune.profiles.profile import load_whole
from eegraph_tune.profiles.store import open_store
from eegraph_tune.tune import pipeline
from eegraph_tune.tune.request import Request
from engines.program.stand_ins import TIME, WorkerHere, program

GRAPH = generate("kron", 7)
WHOLE = Request(EngineOptions("cpu"))
SAMPLED = replace(WHOLE, sampler="thesis", sample_fraction=0.5)
MISLEADING = """
echo "$1 $2 $3" >> diary
case $1 in *sample*) ms=$3 ;; *) ms=$((70 - $3)) ;; esac
echo took $ms ms
"""
"""The quicker a setting is on the sample, the slower it is on the full graph."""


def tuner(folder, script, values, rest=TIME, arguments=("{graph}", "{source}", "{x}"), **options):
    return program(
        folder, script, arguments, f"{rest}[parameters]\nx = {json.dumps(values)}\n", **options
    )


def recommend(own, request, name="graph.bin", here=True):
    worker = WorkerHere(request.engine) if here else None
    return pipeline.recommend(GRAPH, name, replace(request, program=own), launched=worker)


def tune(own, request, name="graph.bin", here=True):
    recommend(own, request, name, here).save(path := own.folder / "profile.json")
    profile = load_whole(path).to_dict()  # which checks it against the schema
    return profile, profile["recommendations"][0]


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(timing, "FINAL", timing.TimingEffort(0, 0, 1))


def runs(folder):
    lines = (folder / "diary").read_text().splitlines()
    (folder / "diary").write_text("")
    return [line.split() for line in lines]


def test_without_validation_only_the_sample_runs_and_the_limits_are_said(tmp_path):
    own = tuner(tmp_path, MISLEADING, [30, 10, 20], format="mtx")
    profile, chosen = tune(own, replace(SAMPLED, samples=2), "--delete")
    assert chosen["config"] == {"name": "x=10", "parameters": {"x": 10}}
    assert (chosen["basis"], chosen["seconds"], chosen["device_bytes"]) == ("sample", None, None)
    assert chosen["baseline"] == {"config": "x=30", "relative_cost": pytest.approx(3), "tie": False}
    assert profile["program"]["parameters"] == {"x": [30, 10, 20]}
    assert profile["kernel_hash"] == own.digest()
    assert "no learned model applies" in profile["notes"][0]
    assert "not verified" in profile["notes"][0]
    files = {Path(graph) for graph, *_ in runs(tmp_path)}
    assert {path.name for path in files} == {"sample.mtx", "sample1.mtx"}
    assert all(path.is_absolute() and not path.exists() for path in files)


def test_validation_finds_the_real_winner_and_logs_the_error(tmp_path, capsys):
    own = tuner(tmp_path, MISLEADING, [50, 10, 12, 14, 20, 30, 40, 60])
    _, chosen = tune(own, replace(SAMPLED, validate=True, goal=Goal(queries=10)))
    assert (chosen["config"]["name"], chosen["basis"]) == ("x=50", "measured")
    assert chosen["seconds"] == pytest.approx(0.2)
    profile = recommend(own, replace(SAMPLED, validate_all=True))
    with open_store() as store:
        logged = [
            *map(itemgetter("config", "scope", "predicted", "selection_error"), store.history())
        ]
    assert logged == [
        ("x=50", "top", "x=10", pytest.approx(2)),
        ("x=60", "all", "x=10", pytest.approx(5)),
    ]
    summary.show(profile, {}, own)
    shown = capsys.readouterr().out
    assert "x=10; selection error 500.0%, spread unknown, against all candidates\n" in shown
    assert "sh script.sh GRAPH SOURCE 60\n" in shown


def test_the_store_is_used_until_the_program_changes(tmp_path):
    own = tuner(tmp_path, MISLEADING, [10, 20])
    tune(own, WHOLE)
    made = len(runs(tmp_path))
    tune(own, WHOLE)
    assert made and not runs(tmp_path)
    tune(own, replace(WHOLE, fresh=True))
    assert len(runs(tmp_path)) > 0
    tune(tuner(tmp_path, MISLEADING + "# rebuilt", [10, 20]), WHOLE)
    assert len(runs(tmp_path)) > 0


def test_the_budget_ends_a_run_in_progress_and_another_run_carries_on(tmp_path):
    script = 'if [ $3 = 1 ] && [ ! -e awake ]; then sleep 600; fi; echo took "$3" ms'
    own = tuner(tmp_path, script, [2, 1], time_limit=600)
    profile, chosen = tune(own, replace(WHOLE, budget_seconds=0.3, validate_all=True))
    assert [trial["status"] for trial in profile["trials"]] == ["ok", "cut-off"]
    assert chosen["validation"]["scope"] == "top"
    assert any("budget ended" in note for note in profile["notes"])
    (tmp_path / "awake").touch()
    assert tune(own, WHOLE)[1]["config"]["name"] == "x=1"


def test_failures_are_recorded_and_cannot_win(tmp_path):
    script = "case $3 in crash) echo oops >&2; exit 4 ;; hang) sleep 600 ;; esac"
    profile, chosen = tune(
        tuner(tmp_path, script, ["crash", "hang", "ok"], "", time_limit=2), WHOLE
    )
    assert [(trial["status"], trial["reason"]) for trial in profile["trials"]] == [
        ("failed", "exited with status 4: oops"),
        ("cut-off", "reached the time limit of 2 s"),
        ("ok", None),
    ]
    assert (chosen["config"]["name"], chosen["baseline"]) == ("x=ok", None)
    assert "x=hang reached the time limit of 2 s" in profile["notes"]


def test_if_the_shortlist_fails_on_the_full_graph_the_rest_run(tmp_path):
    script = "case $1 in *sample*) ;; *) [ $3 = 8 ] || exit 9 ;; esac; echo took $3 ms"
    validated = replace(SAMPLED, validate=True)
    _, chosen = tune(tuner(tmp_path, script, [*range(1, 9)]), validated)
    assert (chosen["config"]["name"], chosen["validation"]["selection_error"]) == ("x=8", None)
    with pytest.raises(
        TuneError,
        match="full graph: no candidate worked; 2 of 2 ended as failed: exited with status 9",
    ):
        tune(tuner(tmp_path, script, [1, 2]), validated)


CHECKED = TIME + "[answer]\npattern = 'sum (.*)'\n"
SKIPPING = """
echo "$1 $2 $3" >> diary
case $3$1 in
    1*) ;;
    2*) echo sum 0 ;;
    3*sample*) echo sum $2.00001 ;;
    3*) echo sum -1 ;;
    4*) echo sum $2.00001 ;;
    *) echo sum $2 >&2 ;;
esac
echo took $3 ms
"""
"""1 gives no answer, 2 a wrong one, 3 a wrong one on the full graph, and 4 a rounded one."""


def test_a_setting_that_skips_the_work_cannot_win(tmp_path):
    values, request = [9, 1, 2, 3, 4, 5], replace(SAMPLED, validate_all=True)
    profile, chosen = tune(tuner(tmp_path, SKIPPING, values, CHECKED), request)
    assert chosen["config"]["name"] == "x=5"
    assert "x=1 (and 3 more) gave a wrong answer: it answered nothing" in str(profile["notes"])
    assert {x for graph, _, x in runs(tmp_path) if "sample" not in Path(graph).name} == {"5", "9"}
    lenient = tuner(tmp_path, SKIPPING, values, CHECKED + "tolerance = 1e-4\n")
    found = tune(lenient, request)[1]["validation"]
    assert (found["predicted"], found["best"]) == ("x=3", "x=4")


@pytest.mark.parametrize(
    ("baseline", "cause"),
    [
        ("exit 3", "exited with status 3"),
        (":", "no line of its output matches `answer.pattern`"),
        ("echo sum $$", "and then .* `answer.tolerance`"),
    ],
)
def test_a_baseline_with_no_steady_answer_stops_the_tuning(tmp_path, baseline, cause):
    script = f"if [ $3 = 1 ]; then {baseline}; else echo sum 7; fi; echo took 1 ms"
    with pytest.raises(TuneError, match=f"checked against the baseline, x=1: .*{cause}"):
        tune(tuner(tmp_path, script, [1, 2], CHECKED), WHOLE)


def test_values_reach_the_program_as_text(tmp_path):
    values = ["$(touch x); touch y", "{graph}", "=1+1", "<script>", "a  'b\"", "*"]
    script = 'printf "%s\\n" "$#$2" >> diary; echo took 1 ms'
    tune(tuner(tmp_path, script, values, arguments=("{graph}", "{x}")), WHOLE)
    assert set((tmp_path / "diary").read_text().splitlines()) == {f"2{v}" for v in values}
    assert not {"x", "y"} & {path.name for path in tmp_path.iterdir()}


def test_energy_covers_the_whole_process_whatever_time_it_reports(tmp_path, monkeypatch):
    class Steady:
        name, stepped = "rapl", False

        def joules(self):
            return 50 * time.perf_counter()

    monkeypatch.setattr(meter, "Rapl", Steady)
    script = "if [ $2 = 1 ]; then sleep 0.2; fi; echo took $2 ms"
    own = tuner(tmp_path, script, [1, 2], arguments=("{graph}", "{x}"))
    profile, chosen = tune(own, replace(WHOLE, goal=Goal("energy")), here=False)
    assert (chosen["config"]["name"], chosen["ranked_by"]) == ("x=2", "energy")
    sleeper = profile["trials"][0]
    assert sleeper["seconds"] == pytest.approx(0.001)
    assert sleeper["joules"] > 0.2 * 25
    assert [point["config"] for point in chosen["pareto"]] == ["x=1", "x=2"]
    assert any("whole process" in note for note in profile["notes"])


def test_the_program_runs_during_our_turn_and_sees_only_the_metered_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,GPU-abc")
    run = Launcher.run

    def run_in_turn(*arguments):
        (lock,) = (tmp_path / "home" / "locks").glob("gpu-*")
        with pytest.raises(Timeout):
            FileLock(lock).acquire(blocking=False)
        return run(*arguments)

    monkeypatch.setattr(Launcher, "run", run_in_turn)
    script = "echo $CUDA_VISIBLE_DEVICES >> diary; echo took 1 ms"
    tune(tuner(tmp_path, script, [1]), Request(EngineOptions("cuda", 1)))
    assert {seen for (seen,) in runs(tmp_path)} == {"GPU-abc"}


@pytest.mark.parametrize(
    ("flag", "change"),
    [
        ("--algorithm", {"algorithms": ("bfs", "cc")}),
        ("--iterations", {"parameters": (("iterations", 3),)}),
        ("--memory", {"memory_modes": ("device",)}),
        ("--device-memory", {"engine": EngineOptions("cuda", memory_limit=1)}),
        ("--search optuna", {"search": "optuna"}),
        ("--source", {"sources": ("1",)}),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(tmp_path, flag, change):
    with pytest.raises(InputError, match=flag):
        replace(WHOLE, program=program(tmp_path, ""), **change)


def test_a_program_that_names_its_algorithm_races_the_built_in_ones(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.save(GRAPH, "g.bin")
    tuner(tmp_path, "echo took $3 ms", [500, 1e-6], f"algorithm = 'bfs'\n{TIME}")
    command = "recommend", "g.bin", "--backend", "cpu", "--program", "program.toml"
    assert invoke(capsys, *command, "--output", "p.json").status == 0
    profile = load_whole(Path("p.json"))
    assert profile.choices == {"bfs": "x=1e-06"}
    assert {trial["own"] for trial in profile["trials"] if trial["status"] == "ok"} == {True, False}
    refused = invoke(
        capsys, "run", "g.bin", "--algorithm", "bfs", "--profile", "p.json", "--output", "r"
    )
    assert (refused.status, "never runs code" in refused.err) == (2, True)
