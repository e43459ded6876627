"""The priors and corpora that come with the package."""

import subprocess
import sys
from dataclasses import replace
from functools import cache
from statistics import geometric_mean, median

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.choose import corpus, forest, scoring, storage
from eegraph_tune.choose.forecast import Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Situation
from eegraph_tune.choose.race import Rules
from eegraph_tune.choose.recording.catalogue import SET_ASIDE
from eegraph_tune.choose.train import held_out_marks
from eegraph_tune.engines import BACKENDS


@cache
def shipped(backend):
    recorded = corpus.read(corpus.shipped_paths(backend)[0])
    return storage.load(storage.shipped_path(backend)), recorded


def score(marks, way):
    return geometric_mean(one.choices[way].ratio for one in marks if way in one.choices)


@pytest.fixture(autouse=True)
def for_many_queries(monkeypatch):
    monkeypatch.setattr(scoring, "GOALS", [Goal(queries=1000)])


@pytest.mark.parametrize(("backend", "most"), [("cuda", 1.02), ("cpu", 1.02)])
def test_the_shipped_prior_still_chooses_well_on_its_corpus(backend, most):
    """Fails if the trees' columns change, and the prior is not trained again."""
    prior, recorded = shipped(backend)
    assert (prior.origin, prior.validated_runs) == (recorded.origin, 0)
    cases = [replace(case, samples={}) for case in list(recorded.cases.values())[::4]]
    marks = [one for case in cases for one in scoring.mark(prior, prior.origin.device, case)]
    assert score(marks, "no-sample") < most
    assert (
        median(abs(one.predicted.query.seconds / one.truth.query.seconds - 1) for one in marks)
        < 0.2
    )


def test_the_method_scores_no_worse_on_families_that_it_has_not_seen():
    _, recorded = shipped("cuda")
    cases = [case for case in recorded.cases.values() if case.query.group == "default"]
    unseen = [case for case in cases if case.family in SET_ASIDE and not case.memory_limit]
    marks = held_out_marks(recorded.origin, [c for c in cases if c.family not in SET_ASIDE], unseen)
    limits = {"predicted": 1.05, "no-sample": 1.08, "validated": 1.02}
    assert not {way: found for way in limits if (found := score(marks, way)) > limits[way]}


def test_the_h200s_recording_is_predicted_with_no_doubt_about_the_device():
    (prior, _), h200 = shipped("cuda"), corpus.read(corpus.shipped_paths("cuda")[1])
    cases = [replace(case, samples={}) for case in h200.cases.values()]
    marks = [one for case in cases for one in scoring.mark(prior, h200.origin.device, case)]
    assert not [doubt for one in marks for doubt in one.forecast.doubts if "H100" in doubt.text]
    ratios = [one.predicted.query.seconds / one.truth.query.seconds for one in marks]
    assert median(ratios) == pytest.approx(1, abs=0.1)


def test_the_priors_know_the_recorded_algorithms_and_sources_together():
    """An algorithm that they do not know is tuned by its sample and the race."""
    recorded = {*CORE, "bc", "coloring", "mis", "msf", "spmv", "apsp", "friends"}
    together = {f"{name} together" for name, one in ALGORITHMS.items() if one.takes_source}
    for backend in BACKENDS:
        assert shipped(backend)[0].known.keys() == recorded | together


def test_recommending_imports_no_training_library():
    code = (
        "import sys, eegraph_tune.tune.pipeline; from eegraph_tune.choose import storage;"
        "assert storage.find('cuda')[0];"
        "assert not {'sklearn', 'joblib', 'optuna'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_more_room_for_cached_arcs_predicts_a_quicker_query():
    prior, recorded = shipped("cuda")
    tight = Situation.recorded(recorded.cases["kron:22:16", "sssp", True], prior.origin.device)
    roomy = replace(tight, shares={c: 0.8 if c.cache else s for c, s in tight.shares.items()})
    before, after = (
        Forecaster(prior, one).forecast(Rules(Goal(queries=1000))).outcome.ranking.winner
        for one in (tight, roomy)
    )
    assert after.config.cache and after.query.seconds < 0.6 * before.query.seconds


def test_a_forest_predicts_what_scikit_learn_does():
    table = np.random.default_rng(0).random((300, 3)).astype(np.float32)
    rows, targets = [dict(zip("abc", row, strict=True)) for row in table], table @ [1, 2, 0]
    theirs = ExtraTreesRegressor(**forest.SETTINGS).fit(table[:200], targets[:200])
    ours = forest.Forest.fit(rows[:200], targets[:200], [1.0] * 200)
    with_new_column = [row | {"new": 7.0} for row in rows[200:]]
    assert ours.predict(with_new_column) == pytest.approx(theirs.predict(table[200:]), abs=1e-5)
