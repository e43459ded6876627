"""Fits a prior's forests to the cases of a corpus."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import median

import numpy as np

from eegraph_tune.choose import columns
from eegraph_tune.choose.columns import Columns
from eegraph_tune.choose.corpus import Case, Origin, Run, parsed
from eegraph_tune.choose.forest import Forest
from eegraph_tune.choose.prior import SQUEEZE, Prior, Situation
from eegraph_tune.choose.replay import BOUND_FACTOR
from eegraph_tune.engines.config import Config

Example = tuple[str, Columns, float]
"""A forest's name, a row, and the figure to learn."""

_STEEPEST_SLOPE = -0.9
"""At -1 a slower query would take no more energy."""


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
    """Of one memory mode. A bound counts as a multiple of itself, unless it says nothing."""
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
