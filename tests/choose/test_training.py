import json
from dataclasses import replace

import numpy as np
import pytest

from choose import invented
from choose.invented import DEEP, ORIGIN, WIDE
from cli.invoking import invoke
from eegraph_tune.choose import corpus as records
from eegraph_tune.choose import evaluation, storage, train
from eegraph_tune.choose.forecast import Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Situation
from eegraph_tune.choose.race import Rules
from eegraph_tune.choose.scoring import mark
from eegraph_tune.errors import InputError
from eegraph_tune.support import host
from eegraph_tune.tune.notes import on_models


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """Starting worker processes would take longer than the fits."""
    monkeypatch.setattr(host, "cores", lambda: 1)


@pytest.fixture
def corpus_file(tmp_path):
    records.write(tmp_path / "corpus.jsonl.gz", invented.corpus((5, 40, 2000)))
    return tmp_path / "corpus.jsonl.gz"


@pytest.fixture
def seen(monkeypatch):
    """The families of each fit."""
    fitted = []

    def watched(origin, weighted):
        fitted.append({case.family for case, _ in weighted})
        return invented.prior()

    monkeypatch.setattr(train, "fit", watched)
    return fitted


def forecast(prior, case, device=ORIGIN.device):
    forecaster = Forecaster(prior, Situation.recorded(case, device))
    return forecaster.forecast(Rules(Goal(queries=1000)), with_energy=True)


def test_no_fold_is_trained_on_a_family_that_it_holds_out(seen):
    folds = train.cross_marks(corpus := invented.corpus())
    assert {marks.case.key for fold in folds for marks in fold} == corpus.cases.keys()
    for fold, families in zip(folds, seen, strict=True):
        assert not families & {marks.case.family for marks in fold}


def test_only_the_last_scoring_meets_the_families_set_aside(monkeypatch, seen):
    monkeypatch.setattr(evaluation, "SET_ASIDE", {"depth 2000"})
    corpus = invented.corpus((5, 40, 2000))
    development, aside = (evaluation.evaluate(corpus, one) for one in ("development", "set-aside"))
    assert set().union(*seen) == {"depth 5", "depth 40"}
    assert (development["families"], development["tables"][0]["cases"]) == (2, 10)
    assert (aside["families"], aside["tables"][0]["cases"]) == (1, 5)
    assert aside["tables"][0]["rows"][0]["worst_case"].endswith("/2000")


def test_a_corpus_of_one_family_is_refused():
    with pytest.raises(InputError, match="two families"):
        train.train(invented.corpus([5]))


def test_train_learns_the_scale_of_the_users_device(capsys, corpus_file):
    own = invented.corpus((10, 100), slowdown=3.0, device="Small GPU", kernel_hash="newer")
    for case in own.cases.values():
        storage.keep_validated(own.origin, case)
    trained = invoke(capsys, "train", "--corpus", corpus_file)
    assert "10 validated runs from Small GPU" in trained.out

    made = forecast(storage.find("cuda")[0], invented.case(5 * 10**7, 8), "Small GPU")
    winner = made.outcome.ranking.winner
    assert (winner.config, made.doubts) == (WIDE, ())
    assert winner.query.seconds == pytest.approx(3 * invented.query_seconds(WIDE, 5e7, 8), rel=0.2)
    assert winner.setup.seconds == pytest.approx(3 * invented.setup_seconds(WIDE, 5e7), rel=0.2)


def test_evaluate_scores_every_way_of_choosing(capsys, corpus_file):
    """A search pulls on two of the families and pushes on two, so every fold has seen both."""
    records.write(corpus_file, invented.corpus())
    found = json.loads(invoke(capsys, "evaluate", "--corpus", corpus_file, "--json").out)
    goals = [(table["objective"], table["queries"]) for table in found["tables"]]
    assert goals == [("time", 1000), ("time", 1), ("energy", 1000), ("energy", 1)]
    means = {row["way"]: row["mean"] for row in found["tables"][0]["rows"]}
    assert means["validated"] == pytest.approx(1, abs=0.01)
    assert means["predicted"] < min(1.1, means["fixed"])


def test_a_choice_with_no_measurement_is_charged_more_and_marked():
    case = invented.case(3 * 10**6, 900)
    bound = case.full.runs[WIDE.name].seconds * 1.5
    runs = case.full.runs | {DEEP.name: records.Run("cut-off", 0, bound)}
    case = replace(case, full=replace(case.full, runs=runs))
    by_time, _, by_energy, _ = mark(invented.prior(), ORIGIN.device, case)
    assert by_time.choices["predicted"].assumed and by_energy.choices["predicted"].assumed
    assert by_time.choices["predicted"].ratio == pytest.approx(3, rel=0.01)
    assert by_energy.choices["predicted"].ratio > 3
    assert by_time.choices["validated"].ratio == 1


def test_a_saved_prior_predicts_the_same(tmp_path):
    storage.save(invented.prior(), tmp_path / "model.npz")
    priors = invented.prior(), storage.load(tmp_path / "model.npz")
    before, after = (forecast(one, invented.case(10**7, 50)).outcome for one in priors)
    assert before == after


@pytest.mark.parametrize("content", ["empty", "text", "pickle", "newer"])
def test_a_model_that_cannot_be_used_gives_way_to_the_shipped_one(monkeypatch, content):
    path = storage.trained_path("cpu")
    path.parent.mkdir(parents=True)
    path.write_text("" if content == "empty" else "not a model")
    if content == "pickle":
        np.savez(path, header=np.array([{"version": 1}], object))
    if content == "newer":
        with monkeypatch.context() as patch:
            patch.setattr(storage, "VERSION", storage.VERSION + 1)
            storage.save(invented.prior(), path)
    model, errors = storage.find("cpu")
    notes = list(on_models(model, errors))
    assert model.origin.backend == "cpu"
    assert str(path) in notes[0]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --corpus absent.gz", "cannot read the corpus"),
        ("train --backend cpu --output nowhere/model.npz", "does not exist"),
        (f"evaluate --corpus {__file__}", "not a corpus"),
        ("evaluate --families some", "unknown families"),
        ("evaluate --backend tpu", "unknown backend"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(capsys, command, cause):
    ended = invoke(capsys, *command.split(maxsplit=2 if "evaluate" in command else -1))
    assert (ended.status, cause in ended.err) == (2, True)
