"""Trains a prior, with intervals from its errors on families of graphs that it did not see."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from joblib import delayed

from eegraph_tune.choose import columns, storage
from eegraph_tune.choose import corpus as corpora
from eegraph_tune.choose.columns import Columns
from eegraph_tune.choose.corpus import BOUND_FACTOR, Case, Corpus, Origin, Run, Timings, parsed
from eegraph_tune.choose.forest import Forest
from eegraph_tune.choose.prior import SQUEEZE, Prior, Scale, Situation
from eegraph_tune.choose.scoring import Marks, mark
from eegraph_tune.engines.config import Config
from eegraph_tune.errors import InputError
from eegraph_tune.measure.records import PHASES
from eegraph_tune.support import host, progress
from eegraph_tune.support.processes import in_processes

COVERAGE = 0.9

_MOST_FOLDS = 8
_OWN_WEIGHT = 3.0
_LEAST_MISSES = 10
_SCALED = (*PHASES, "watts")
Example = tuple[str, Columns, float]
"""A forest's name, a row, and the figure to learn."""

_STEEPEST_SLOPE = -0.9
"""At -1 a slower query would take no more energy."""


def train(corpus: Corpus, own: Corpus | None = None, cards: Sequence[Corpus] = ()) -> Prior:
    """`own` are validated runs. Of other `cards`, the prior learns only the scale."""
    with progress.step("Training"):
        prior = fit(corpus.origin, ((case, 1.0) for case in corpus.cases.values()))
    held_out = [marks for fold in cross_marks(corpus) for marks in fold]
    # Setup and download depend more on a recording's host than on its card.
    scales = [_scale(prior, card, ("query", "watts")) for card in cards]
    return _with_own(replace(prior, spreads=spreads(held_out), scales=scales), corpus, own)


def train_shipped(backend: str, own: Corpus | None) -> Prior:
    """The shipped prior, fitted again with the user's validated runs."""
    shipped = corpora.read(corpora.shipped_paths(backend)[0])
    return _with_own(storage.load(storage.shipped_path(backend)), shipped, own)


def cross_marks(corpus: Corpus) -> list[list[Marks]]:
    """Folds of whole families, each marked by a prior that saw none of it."""
    families: dict[str, list[Case]] = defaultdict(list)
    for case in corpus.cases.values():
        families[case.family].append(case)
    if len(families) < 2:
        raise InputError("a corpus needs graphs of two families at least")
    folds: list[list[Case]] = [[] for _ in range(min(_MOST_FOLDS, len(families)))]
    for cases in sorted(families.values(), key=len, reverse=True):
        min(folds, key=len).extend(cases)
    rests = ([case for other in folds if other is not fold for case in other] for fold in folds)
    tasks = map(delayed(held_out_marks), [corpus.origin] * len(folds), rests, folds)
    marked = []
    with progress.step("Replaying", len(folds)) as advance:
        for marks in in_processes(min(host.cores(), len(folds)), tasks):
            marked.append(marks)
            advance(1)
    return marked


def held_out_marks(origin: Origin, seen: Sequence[Case], unseen: Sequence[Case]) -> list[Marks]:
    prior = fit(origin, ((case, 1.0) for case in seen))
    return [marks for case in unseen for marks in mark(prior, origin.device, case)]


def spreads(held_out: Iterable[Marks]) -> dict[str, float]:
    pooled = defaultdict(list)
    for name, miss in (pair for marks in held_out for pair in marks.misses.items()):
        pooled[name].append(abs(miss))
    enough = {name: misses for name, misses in pooled.items() if len(misses) >= _LEAST_MISSES}
    return {name: float(np.quantile(enough[name], COVERAGE, method="higher")) for name in enough}


def _with_own(prior: Prior, corpus: Corpus, own: Corpus | None) -> Prior:
    """The user's runs count more than the corpus's, once they are at the scale of its device."""
    if not (own and own.cases):
        return prior
    scales, factors = prior.scales, {}
    if own.origin.device != corpus.origin.device:
        scales = [_scale(prior, own, _SCALED), *scales]
        factors = scales[0].factors
    weights = [(case, 1.0) for case in corpus.cases.values()]
    weights += [(_scaled(case, factors), _OWN_WEIGHT) for case in own.cases.values()]
    with progress.step("Training"):
        refitted = fit(corpus.origin, weights)
    return replace(refitted, spreads=prior.spreads, scales=scales, validated_runs=len(own.cases))


def _scale(prior: Prior, other: Corpus, names: Sequence[str]) -> Scale:
    """The median ratio of another device's figures to those that the prior expects of its own."""
    ratios: dict[str, list[float]] = defaultdict(list)
    for case in other.cases.values():
        for marks in mark(prior, prior.origin.device, replace(case, samples={})):
            predicted, real, goal = marks.predicted, marks.truth, marks.goal
            if marks.choices["no-sample"].assumed:
                continue
            for name in PHASES if case.has_warm_setups else PHASES[1:]:
                ratios[name].append(getattr(real, name).seconds / getattr(predicted, name).seconds)
            if predicted.metered and real.metered:
                joules = goal.joules(real) / goal.joules(predicted)
                ratios["watts"].append(joules * goal.seconds(predicted) / goal.seconds(real))
    factors = {name: median(ratios[name]) for name in names if ratios[name]}
    return Scale(other.origin.device, len(other.cases), factors)


def _scaled(case: Case, factors: dict[str, float]) -> Case:
    setup, query, download, watts = (factors.get(name, 1.0) for name in _SCALED)

    def scaled(timings: Timings) -> Timings:
        runs = {
            name: run._replace(seconds=run.seconds / query, watts=run.watts and run.watts / watts)
            for name, run in timings.runs.items()
        }
        setups, downloaded = [one / setup for one in timings.setups], timings.download
        downloaded = downloaded and downloaded / download
        return replace(timings, setups=setups, download=downloaded, runs=runs, watts={})

    samples = {name: scaled(timings) for name, timings in case.samples.items()}
    return replace(case, full=scaled(case.full), samples=samples)


def fit(origin: Origin, weights: Iterable[tuple[Case, float]]) -> Prior:
    """From cases, each with how much it counts."""
    weighted = [(case, weight) for case, weight in weights if case.full.download]
    cases = [case for case, _ in weighted]
    tables: dict[str, list[tuple[Columns, float, float]]] = defaultdict(list)
    known: dict[str, dict[str, Run]] = defaultdict(dict)
    for case, weight in weighted:
        for name, row, target in _examples(case):
            tables[name].append((row, target, weight))
        if f"{case.query.pool}: setup" in tables:
            known[case.query.subject] |= case.full.runs
    extents = [columns.extents(case.full.traits) for case in cases]
    drawn: dict[str, list[float]] = defaultdict(list)
    for name, watts in (pair for case in cases for pair in case.full.watts.items()):
        drawn[name].append(watts)
    return Prior(
        origin,
        {subject: list(runs) for subject, runs in known.items()},
        {key: [f(one[key] for one in extents) for f in (min, max)] for key in extents[0]},
        {name: Forest.fit(*zip(*table, strict=True)) for name, table in tables.items()},
        {name: median(watts) for name, watts in drawn.items() if "watts" in tables},
        _watts_slope(cases),
    )


def _examples(case: Case) -> Iterator[Example]:
    situation, pool, full = Situation.recorded(case, ""), case.query.pool, case.full
    runs = {config: run for config, run in full.by_config.items() if config in situation.shares}
    size = math.log((full.download or 0) / columns.download_work(case.query, full.traits))
    yield f"{pool}: download", situation.columns, size
    groups: dict[str, dict[Config, Run]] = defaultdict(dict)
    for config, run in runs.items():
        groups[situation.group(config)][config] = run
    for group in groups.values():
        yield from _of_queries(case, situation, group)
        if case.has_warm_setups:
            firsts = {run.placement: config for config, run in reversed(group.items())}
            setups = {config: full.setups[placement] for placement, config in firsts.items()}
            yield from _two_parts(situation, "setup", setups)


def _of_queries(case: Case, situation: Situation, runs: Mapping[Config, Run]) -> Iterator[Example]:
    """One memory mode's examples. A bound counts as a multiple of itself, if it says anything."""
    finished = {config: run.seconds for config, run in runs.items() if run.status == "ok"}
    least = min(finished.values(), default=0.0)
    bounds = {c: BOUND_FACTOR * run.seconds for c, run in runs.items() if run.seconds > least}
    yield from _two_parts(situation, "query", bounds | finished)
    if not finished:
        return
    best, traits = min(finished, key=finished.__getitem__), case.full.traits
    row = situation.group_columns(best)
    if watts := runs[best].watts:
        yield "watts", row, math.log(watts)
    for sample in case.samples.values():
        own = [run.seconds for name, run in sample.finished.items() if parsed(name) in runs]
        if own:
            share, whole = sample.device_share, columns.work(case.query, traits)
            work = whole / columns.work(case.query, sample.traits, share)
            differences = columns.of_sample(traits, sample.traits, share)
            yield f"{case.query.pool}: growth", row | differences, math.log(least / min(own) / work)


def _two_parts(
    situation: Situation, phase: str, seconds: Mapping[Config, float]
) -> Iterator[Example]:
    """One group's level, and how far behind each of its configurations is."""
    name, best = f"{situation.query.pool}: {phase}", min(seconds, key=seconds.__getitem__)
    level = math.log(seconds[best] / situation.work(phase, best))
    yield name, situation.group_columns(best), level
    behind = np.interp(np.log(np.array([*seconds.values()]) / seconds[best]), *SQUEEZE)
    for config, target in zip(seconds, behind.tolist(), strict=True):
        yield f"{name} behind", situation.own_columns(phase, config), target


def _watts_slope(cases: Iterable[Case]) -> float:
    """The least-squares slope of log power against log time, both relative to the quickest's."""
    product = square = 0.0
    for case in cases:
        metered = sorted((run.seconds, run.watts) for run in case.full.runs.values() if run.watts)
        for seconds, watts in metered[1:]:
            slower = math.log(seconds / metered[0][0])
            product, square = product + slower * math.log(watts / metered[0][1]), square + slower**2
    return max(_STEEPEST_SLOPE, product / square) if square else 0.0
