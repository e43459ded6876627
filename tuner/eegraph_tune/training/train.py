"""Trains a model, with intervals from its errors on families of graphs that it did not see."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
from joblib import delayed

from eegraph_tune.errors import InputError
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER, SAMPLERS
from eegraph_tune.model.model import BLIND, Calibration, Model, spread_name
from eegraph_tune.model.records import Case, Corpus, Energy, Key, Window
from eegraph_tune.support import host, progress
from eegraph_tune.support.processes import in_processes
from eegraph_tune.training.fitting import TrainingCase, fit

COVERAGE = 0.9

_MOST_FOLDS = 12
_LEADERS = 3
_OWN_WEIGHT = 3.0
_LEAST_MISSES = 10

Misses = dict[str, list[float]]
"""Logarithms of measured over predicted: by `spread_name`, and for `watts`."""


@dataclass(frozen=True)
class Fold:
    """A model that saw no graph of the families of `held_out`."""

    held_out: list[Key]
    model: Model
    misses: Misses


def train(corpus: Corpus, own: Corpus | None = None, cards: Sequence[Corpus] = ()) -> Model:
    """`own` are validated runs, perhaps from another device. They count more than the corpus's.

    Of other `cards`, the model learns only the scale.
    """
    calibration = None
    if own and own.cases:
        calibration = _calibration(fit(corpus.origin, _examples(corpus), ()), own)
        corpus = _merged(corpus, own, calibration.factors)
    favoured = frozenset(own.cases if own else ())
    *folds, whole = _fit_folds(corpus, [*_split(corpus), []], [DEFAULT_SAMPLER], favoured)
    scales = [_without_host(_calibration(whole.model, card)) for card in cards]
    return replace(whole.model, spreads=spreads(folds), calibration=calibration, cards=scales)


def cross_fit(corpus: Corpus) -> list[Fold]:
    """Each fold's model takes its spreads from the other folds' errors."""
    folds = _fit_folds(corpus, _split(corpus), list(SAMPLERS), frozenset())
    return [
        replace(one, model=replace(one.model, spreads=spreads(f for f in folds if f is not one)))
        for one in folds
    ]


def fit_without(corpus: Corpus, held_out: list[Key], others: Sequence[Fold]) -> Fold:
    """`others` are folds of the rest of the corpus, and give the spreads."""
    (fold,) = _fit_some(corpus, [held_out], list(SAMPLERS), frozenset())
    return replace(fold, model=replace(fold.model, spreads=spreads(others)))


def spreads(folds: Iterable[Fold]) -> dict[str, float]:
    pooled: Misses = defaultdict(list)
    for fold in folds:
        for name, misses in fold.misses.items():
            pooled[name] += misses
    return {
        name: float(np.quantile(np.abs(misses), COVERAGE, method="higher"))
        for name, misses in pooled.items()
        if len(misses) >= _LEAST_MISSES
    }


def _split(corpus: Corpus) -> list[list[Key]]:
    """Folds of whole families, of about equal size."""
    families: dict[str, list[Key]] = defaultdict(list)
    for key, case in corpus.cases.items():
        families[case.family].append(key)
    if len(families) < 2:
        raise InputError("a corpus needs graphs of two families at least")
    folds: list[list[Key]] = [[] for _ in range(min(_MOST_FOLDS, len(families)))]
    for keys in sorted(families.values(), key=len, reverse=True):
        min(folds, key=len).extend(keys)
    return folds


def _examples(corpus: Corpus, favoured: frozenset[Key] = frozenset()) -> list[TrainingCase]:
    return [
        TrainingCase(
            case, corpus.energy.get(key), corpus.origin, _OWN_WEIGHT if key in favoured else 1
        )
        for key, case in corpus.cases.items()
        if case.full.download
    ]


def _fit_folds(
    corpus: Corpus, splits: list[list[Key]], samplers: Sequence[str], favoured: frozenset[Key]
) -> list[Fold]:
    """A worker takes several folds, since turning cases into examples is a good part of a fit."""
    workers = min(host.cores(), len(splits))
    tasks = (
        delayed(_fit_some)(corpus, splits[n::workers], samplers, favoured) for n in range(workers)
    )
    with progress.step("Training"):
        batches = list(in_processes(workers, tasks))
    return [batches[n % workers][n // workers] for n in range(len(splits))]


def _fit_some(
    corpus: Corpus, splits: list[list[Key]], samplers: Sequence[str], favoured: frozenset[Key]
) -> list[Fold]:
    """A split that holds nothing out gives the final model, which has trees for every sampler."""
    examples, folds = _examples(corpus, favoured), []
    for keys in splits:
        seen = [example for example in examples if example.case.key not in keys]
        model = fit(corpus.origin, seen, samplers if keys else list(SAMPLERS))
        unseen = [example for example in examples if example.case.key in keys]
        folds.append(Fold([example.case.key for example in unseen], model, _misses(model, unseen)))
    return folds


def _misses(model: Model, examples: Iterable[TrainingCase]) -> Misses:
    """Of the predicted leaders, since those are the figures that a user is given."""
    misses: Misses = defaultdict(list)
    for example in examples:
        case, timings = example.case, example.case.full
        inputs = example.inputs.get(DEFAULT_SAMPLER, example.inputs[BLIND])
        configs = [config for config in example.timed if model.knows(case.query, config)]
        if not configs or not timings.download:
            continue
        queries = model.query_seconds(inputs, configs)
        leaders = [configs[place] for place in queries.argsort()[:_LEADERS]]
        for config, seconds in zip(leaders, np.sort(queries), strict=False):
            run = timings.by_config[config]
            setup = model.setup_seconds(inputs, config)
            misses[spread_name(case.query, "query")].append(math.log(run.seconds / seconds))
            if case.has_warm_setups:
                miss = math.log(timings.setups[run.placement] / setup)
                misses[spread_name(case.query, "setup")].append(miss)
        miss = math.log(timings.download / model.download_seconds(inputs))
        misses[spread_name(case.query, "download")].append(miss)
        if example.energy and model.watts:
            windows, watts = example.energy.queries, model.query_watts(inputs, leaders)
            pairs = zip((config.name for config in leaders), watts, strict=True)
            misses["watts"] += [math.log(windows[n].watts / w) for n, w in pairs if n in windows]
    return dict(misses)


def _calibration(model: Model, own: Corpus) -> Calibration:
    factors = dict.fromkeys(("setup", "query", "download"), 1.0)
    if own.origin.device != model.origin.device:
        misses = _misses(model, _examples(own))
        misses["query"] = [miss for name in model.rates for miss in misses.pop(name, ())]
        named = (name for name in (*factors, "watts") if misses.get(name))
        factors |= {name: math.exp(median(misses[name])) for name in named}
    return Calibration(own.origin.device, own.origin.kernel_hash, len(own.cases), factors)


def _without_host(calibration: Calibration) -> Calibration:
    """Setup and download depend more on the recording's host than on its card."""
    return replace(calibration, factors=calibration.factors | {"setup": 1.0, "download": 1.0})


def _merged(corpus: Corpus, own: Corpus, factors: dict[str, float]) -> Corpus:
    """With the user's figures brought to the scale of the corpus's device."""
    merged = Corpus(corpus.origin, dict(corpus.cases), dict(corpus.energy))
    for case in own.cases.values():
        merged.add(_scaled_case(case, factors))
    for energy in own.energy.values():
        merged.add(_scaled_energy(energy, factors.get("watts", 1.0)))
    return merged


def _scaled_case(case: Case, factors: dict[str, float]) -> Case:
    full, *samples = (
        replace(
            timings,
            setups=[seconds / factors["setup"] for seconds in timings.setups],
            download=timings.download and timings.download / factors["download"],
            runs={
                name: run._replace(seconds=run.seconds / factors["query"])
                for name, run in timings.runs.items()
            },
        )
        for timings in (case.full, *case.samples.values())
    )
    return replace(case, full=full, samples=dict(zip(case.samples, samples, strict=True)))


def _scaled_energy(energy: Energy, factor: float) -> Energy:
    def scaled(window: Window) -> Window:
        return window._replace(watts=window.watts / factor)

    return replace(
        energy,
        queries={name: scaled(window) for name, window in energy.queries.items()},
        setups={name: scaled(window) for name, window in energy.setups.items()},
        download=energy.download and scaled(energy.download),
    )
