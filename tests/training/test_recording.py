import gzip
import math
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from eegraph_tune import space
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError
from eegraph_tune.graph.generators import GENERATORS, generate
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.measure import device_session
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.live import ON_SAMPLE, LiveTrialRunner, TrialGraph
from eegraph_tune.measure.records import Power
from eegraph_tune.measure.trial_runner import until
from eegraph_tune.model import records
from eegraph_tune.model.query_kind import QueryKind
from eegraph_tune.model.replay import ReplayTrialRunner
from eegraph_tune.profiles.store import open_store
from eegraph_tune.training import shapes
from eegraph_tune.training.catalogue import CATALOGUES, PUBLIC, SET_ASIDE, Recipe
from eegraph_tune.training.posing import posed
from eegraph_tune.training.record import record
from eegraph_tune.training.recorder import time_all
from emulator import emulated_engine
from measure.scripted_engine import Script
from model import invented


class SteadyMeter(Meter):
    def __init__(self, device):
        super().__init__(device)
        self.obstacle, self.sensor = None, SimpleNamespace(name="steady", joules=lambda: 0.0)

    def window(self, seconds):
        return Power(200.0, None, seconds)


def test_a_recording_on_the_emulated_gpu_survives_failures_and_resumes(
    tmp_path, capsys, monkeypatch
):
    emulated_engine(EngineOptions("cuda")).close()  # skips if there is no compiler
    recipes = [Recipe("wiki-Vote"), Recipe("urand:7:16", "bfs", capped="bfs", metered="bfs")]
    path = tmp_path / "corpus.jsonl.gz"

    monkeypatch.setattr(device_session, "Meter", SteadyMeter)

    def recorded():
        record(recipes, "cuda", tmp_path, 900, path, emulated_engine)
        return records.read(path)

    corpus = recorded()
    assert "wiki-Vote is left out" in capsys.readouterr().err
    free, capped = (corpus.cases["urand:7:16", "bfs", cap] for cap in (False, True))
    assert free.full.runs.keys() == free.needs.keys()
    assert free.samples.keys() == SAMPLERS.keys()
    assert {run.status for run in free.full.runs.values()} <= {"ok", "cut-off"}
    assert {name.split("-")[0] for name in capped.needs} == {"zero", "staged"}
    assert len(corpus.energy["urand:7:16", "bfs", False].queries) >= 7

    recipes = [replace(recipes[1], timed="bfs mis bfs:9:max_depth")]
    resumed = recorded()
    assert resumed.cases[free.key] == free
    other, many = (case for key, case in resumed.cases.items() if key not in corpus.cases)
    assert (other.algorithm, other.samples.keys()) == ("mis", SAMPLERS.keys())
    assert (many.key[1], many.samples, many.together.sources) == ("bfs:9:max_depth", {}, 9)
    assert many.together.reach and any("bitwise" in name for name in many.full.runs)

    monkeypatch.setattr(device_session, "Meter", lambda _: pytest.fail("nothing is missing"))
    assert recorded() == resumed


def test_a_recording_bounds_losers_spares_the_named_and_compares_answers():
    graph = generate("kron", 6)
    problem = Problem(graph, ALGORITHMS["bfs"])
    first, loser, spared, wrong = configs = space.candidates("cuda", problem, ("device",))[:4]
    seconds = {first.name: 0.1, loser.name: 5.0, spared.name: 5.0, wrong.name: 0.01}
    script, on = Script(graph.vertices, seconds, {wrong.name: "wrong"}), TrialGraph(problem, [1])
    with (
        open_store() as store,
        device_session.open_session(script, EngineOptions("cuda"), store, True) as session,
    ):
        pace = replace(ON_SAMPLE, verified=False)
        runner = LiveTrialRunner(session, on, on, dict.fromkeys(configs, 1.0), pace)
        assert [one.config for one in time_all(runner, configs, 0, 0, certain=[first])] == [first]
        trials = time_all(runner, configs, 600, 0, [spared])
    found = [(trial.status, trial.query and round(trial.query.seconds, 6)) for trial in trials]
    assert found == [("ok", 0.1), ("cut-off", 0.4), ("ok", 5.0), ("wrong", None)]


def test_of_two_recordings_the_lower_times_are_kept_and_a_time_beats_a_bound():
    quiet, noisy = (invented.case(10**7, 5, slowdown) for slowdown in (1.0, 2.0))
    assert noisy.least(quiet) == quiet.least(noisy) == quiet
    finished = records.Run("ok", 0, 9.0)
    patient = replace(noisy.full, runs=noisy.full.runs | {invented.HOPELESS.name: finished})
    assert quiet.full.least(patient).runs[invented.HOPELESS.name] == finished


def test_a_second_recording_adds_what_the_first_left_out():
    ok = partial(records.Run, "ok")
    first = replace(invented.case(10**7, 5).full, setups=[1.0, 2.0], runs={"a": ok(1, 3.0)})
    second = replace(first, setups=[2.5, 7.0], runs={"a": ok(0, 4), "b": ok(0, 5), "c": ok(1, 6)})
    both = first.least(second)
    found = {name: (both.setups[run.placement], run.seconds) for name, run in both.runs.items()}
    assert found == {"a": (2, 3), "b": (2, 5), "c": (7, 6)}


def test_a_file_that_was_cut_short_loses_only_its_last_record(tmp_path):
    path, corpus = tmp_path / "corpus.jsonl.gz", invented.corpus([5])
    for one in (corpus.origin, *corpus.cases.values()):
        records.append(path, one)
    path.write_bytes(path.read_bytes()[:-40])
    assert list(records.read(path).cases) == list(corpus.cases)[:-1]


@pytest.mark.parametrize(("text", "cause"), [("", "not a corpus"), ('{"version": 9}', "version 9")])
def test_an_empty_or_newer_file_is_refused(tmp_path, text, cause):
    (tmp_path / "corpus.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(InputError, match=cause):
        records.read(tmp_path / "corpus.gz")


def test_replay_cuts_off_at_the_deadline_and_meters_only_what_was_metered():
    case = invented.case(10**7, 5)
    trial_runner, recorded = ReplayTrialRunner(case.full, invented.energy(case)), case.full.runs
    trial_runner.time(invented.WIDE, until(1e-6))
    assert [(t.status, t.query.seconds) for t in trial_runner.trials()] == [("cut-off", 1e-6)]
    for config in (invented.WIDE, invented.HOPELESS):
        trial_runner.time(config, until(math.inf))
        trial_runner.meter(config, "query", long=False)
    quick, hopeless = (trial.query for trial in trial_runner.trials())
    assert (quick.seconds, quick.power.watts) == (recorded[invented.WIDE.name].seconds, 400)
    assert (hopeless.seconds, hopeless.power) == (
        2 * recorded[invented.HOPELESS.name].seconds,
        None,
    )


@pytest.mark.parametrize("backend", CATALOGUES)
def test_every_recipe_names_things_that_exist(backend):
    for recipe in CATALOGUES[backend]:
        base, *variations = recipe.name.split("+")
        assert base in PUBLIC or recipe.family in {*GENERATORS, *shapes.FAMILIES}
        assert set(variations) <= {*shapes.VARIATIONS, "symmetrised", "unweighted"}
        assert {*recipe.metered.split(), *recipe.wide.split()} <= set(recipe.timed.split())


@pytest.mark.parametrize("backend", CATALOGUES)
def test_every_algorithm_is_recorded_and_each_query_under_the_name_that_asked_for_it(backend):
    names = {name for recipe in CATALOGUES[backend] for name in recipe.timed.split()}
    graph = with_random_weights(generate("urand", 7), 1)
    assert {name.split(":")[0] for name in names} == set(ALGORITHMS)
    assert all(QueryKind.of(posed(graph, name)).name == name for name in names)
    families = {recipe.family for recipe in CATALOGUES[backend]}
    assert families > SET_ASIDE
    assert len(SET_ASIDE) == round(len(families) / 5)


@pytest.mark.parametrize("family", shapes.FAMILIES)
def test_renumbering_keeps_a_familys_degrees(family, tmp_path):
    plain, ordered = (Recipe(f"{family}:9:4{more}").build(tmp_path) for more in ("", "+sorted"))
    assert plain.edges > plain.vertices
    assert ordered.degrees().tolist() == sorted(plain.degrees().tolist(), reverse=True)
