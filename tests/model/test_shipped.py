"""The models and corpora that come with the package."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import BACKENDS
from eegraph_tune.engines.cpu import modelled
from eegraph_tune.engines.cuda import sources
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.model import features, records, storage, work
from eegraph_tune.model.cases import input_of
from eegraph_tune.model.forecast import forecast
from eegraph_tune.search.contest import Rules
from eegraph_tune.search.goal import Goal
from eegraph_tune.space.config import AXES, Config


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_model_is_small_and_still_fits_its_corpus(backend):
    """Fails if the amounts of work or the trees' rows change, and the model is not retrained."""
    paths = storage.shipped_path(backend), records.shipped_path(backend)
    assert max(path.stat().st_size for path in paths) < 2_000_000
    model, corpus = storage.load(paths[0]), records.read(paths[1])
    assert (model.origin, model.calibration) == (corpus.origin, None)
    misses = []
    for case, sampler in zip(list(corpus.cases.values())[::7], [*SAMPLERS, None] * 4, strict=False):
        inputs, runs = input_of(case, corpus.origin, sampler), case.full.runs
        configs = [config for config in inputs.needs if config.name in runs]
        for config, seconds in zip(configs, model.query_seconds(inputs, configs), strict=True):
            if runs[config.name].status == "ok":
                misses.append(np.log(seconds / runs[config.name].seconds))
    assert np.median(np.abs(misses)) < 0.3


def test_the_h200s_recording_is_predicted_with_no_doubt_about_the_device():
    model = storage.load(storage.shipped_path("cuda"))
    (h200,) = records.of_other_cards(model.origin)
    misses = []
    for case in list(h200.cases.values())[::3]:
        made = forecast(model, input_of(case, h200.origin, None), Rules(Goal(queries=1000)), False)
        assert not [doubt for doubt in made.doubts if "device" in doubt.text]
        winner = made.outcome.ranking.winner
        misses.append(np.log(winner.query.seconds / case.full.by_config[winner.config].seconds))
    assert abs(np.median(misses)) < 0.1


def test_the_model_has_rates_for_every_algorithm_and_for_sources_together():
    together = {f"{name} together" for name, one in ALGORITHMS.items() if one.takes_source}
    for backend in BACKENDS:
        learnt = storage.load(storage.shipped_path(backend)).rates.keys()
        assert learnt == ALGORITHMS.keys() - {"ppr"} | together


def test_recommending_imports_no_training_library():
    code = (
        "import sys, eegraph_tune.tune.pipeline; from eegraph_tune.model import storage;"
        "assert storage.find('cuda')[0];"
        "assert not {'sklearn', 'joblib', 'optuna'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("backend", "digest"), [("cuda", sources.modelled_digest), ("cpu", modelled.digest)]
)
def test_the_model_learnt_on_todays_kernels(backend, digest):
    learnt = storage.load(storage.shipped_path(backend)).origin.kernel_hash
    assert learnt == digest(), (
        "the kernels' work has changed: see docs/contributing/extending.md on recording"
    )


def test_a_new_axis_value_number_or_amount_changes_no_prediction(monkeypatch):
    model, corpus = (
        storage.load(storage.shipped_path("cuda")),
        records.read(records.shipped_path("cuda")),
    )
    cases = [input_of(case, corpus.origin, "fire") for case in list(corpus.cases.values())[::20]]

    def predicted():
        return [forecast(model, case, Rules(Goal("energy")), True).outcome.trials for case in cases]

    def with_one_first(function):
        return lambda *arguments: {"new": 7.0} | function(*arguments)

    before = predicted()
    reordered = {"new": ("plain", "fancy")} | {key: AXES[key][::-1] for key in reversed(AXES)}
    monkeypatch.setattr(Config, "new", "plain", raising=False)
    monkeypatch.setattr(features, "AXES", reordered)
    monkeypatch.setattr(features, "NUMBERS", features.NUMBERS[::-1])
    monkeypatch.setattr(features, "plain_columns", with_one_first(features.plain_columns))
    for name in ("query_amounts", "setup_amounts", "download_amounts", "step_clues"):
        monkeypatch.setattr(work, name, with_one_first(getattr(work, name)))
    assert predicted() == before


def test_more_room_for_cached_arcs_predicts_a_quicker_query():
    model = storage.load(storage.shipped_path("cuda"))
    corpus = records.read(records.shipped_path("cuda"))
    inputs = input_of(corpus.cases["kron:22:16", "sssp", True], corpus.origin, None)
    configs = [config for config in inputs.needs if config.memory == "zero-copy"]
    roomy = {c: replace(one, resident_share=0.75 * c.cache) for c, one in inputs.needs.items()}
    before, after = (
        model.query_seconds(one, configs) for one in (inputs, replace(inputs, needs=roomy))
    )
    cached = np.array([bool(config.cache) for config in configs])
    assert cached.any() and (after[cached] < 0.6 * before[cached]).all()
    assert (after[~cached] == before[~cached]).all()
