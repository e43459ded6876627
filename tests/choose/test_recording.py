import gzip
import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from choose import invented
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.choose import corpus as records
from eegraph_tune.choose.query_kind import QueryKind
from eegraph_tune.choose.recording import shapes
from eegraph_tune.choose.recording.catalogue import CATALOGUES, PUBLIC, SET_ASIDE, Recipe
from eegraph_tune.choose.recording.graphs import posed
from eegraph_tune.choose.recording.record import record
from eegraph_tune.choose.scoring import ReplayedTrials
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError
from eegraph_tune.graph.generators import GENERATORS, generate
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.graph.transform import with_random_weights
from eegraph_tune.measure import device_session
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.records import Power
from eegraph_tune.measure.trials import until
from emulator import emulated_engine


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
    recipes = [Recipe("wiki-Vote"), Recipe("urand:6:16", "bfs", capped="bfs", metered="bfs")]
    path = tmp_path / "corpus.jsonl.gz"

    monkeypatch.setattr(device_session, "Meter", SteadyMeter)

    def recorded():
        record(recipes, "cuda", tmp_path, 900, path, emulated_engine)
        return records.read(path)

    corpus = recorded()
    assert "wiki-Vote is left out" in capsys.readouterr().err
    free, capped = (corpus.cases["urand:6:16", "bfs", cap] for cap in (False, True))
    assert len(free.needs) > len(free.full.runs) > 30
    assert free.samples.keys() == SAMPLERS.keys()
    assert {run.status for run in free.full.runs.values()} <= {"ok", "cut-off"}
    assert {name.split("-")[0] for name in capped.needs} == {"zero", "staged"}
    assert free.full.metered and free.samples["fire"].metered and free.kernels

    recipes = [replace(recipes[1], timed="bfs mis bfs:9:max_depth")]
    resumed = recorded()
    assert resumed.cases[free.key] == free
    other, many = (case for key, case in resumed.cases.items() if key not in corpus.cases)
    assert (other.algorithm, other.samples.keys()) == ("mis", SAMPLERS.keys())
    assert (many.key[1], many.samples, many.together.sources) == ("bfs:9:max_depth", {}, 9)
    assert many.together.reach and any("bitwise" in name for name in many.full.runs)

    again = record(recipes, "cuda", tmp_path, 900, path, emulated_engine, again=["mis"])
    assert [key[1] for key in again.cases if again.cases[key] != resumed.cases[key]] == ["mis"]


def test_a_file_that_was_cut_short_loses_only_its_last_record(tmp_path):
    path, corpus = tmp_path / "corpus.jsonl.gz", invented.corpus([5])
    records.write(path, records.Corpus(corpus.origin))
    for one in corpus.cases.values():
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
    trials, recorded = ReplayedTrials(case.full), case.full.runs
    trials.time(invented.WIDE, until(1e-6))
    late = trials.trial(invented.WIDE)
    assert (late.status, late.query.seconds) == ("cut-off", 1e-6)
    for config in (invented.WIDE, invented.HOPELESS):
        trials.time(config, until(math.inf))
        trials.meter(config, "query")
    quick, hopeless = (trials.trial(one).query for one in (invented.WIDE, invented.HOPELESS))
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
        assert set(recipe.metered.split()) <= set(recipe.timed.split())


@pytest.mark.parametrize("backend", CATALOGUES)
def test_each_query_is_recorded_under_the_name_that_asked_for_it(backend):
    names = {name for recipe in CATALOGUES[backend] for name in recipe.timed.split()}
    graph = with_random_weights(generate("urand", 7), 1)
    assert CORE.keys() <= {name.split(":")[0] for name in names} <= ALGORITHMS.keys()
    assert all(QueryKind.of(posed(graph, name)).name == name for name in names)
    families = {recipe.family for recipe in CATALOGUES[backend]}
    assert families > SET_ASIDE - {"gcide"}
    assert len(SET_ASIDE) == round(len(families) / 5)


@pytest.mark.parametrize("family", shapes.FAMILIES)
def test_renumbering_keeps_a_familys_degrees(family, tmp_path):
    plain, ordered = (Recipe(f"{family}:9:4{more}").build(tmp_path) for more in ("", "+sorted"))
    assert plain.edges > plain.vertices
    assert ordered.degrees().tolist() == sorted(plain.degrees().tolist(), reverse=True)


def test_words_are_joined_where_they_share_an_entry(tmp_path):
    text = b"Ash\n   a tree\n\n   Syn: wood\n\nOak\n   a Tree\n\nYew\n"
    (tmp_path / "gcide.dict.dz").write_bytes(gzip.compress(text))
    graph = Recipe("gcide").build(tmp_path)
    assert graph.degrees().tolist() == [3, 4, 3, 3, 1, 0]
