"""Scores the prior on a corpus, each graph by a model that saw none of its family."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean, geometric_mean, median

from eegraph_tune.choose.corpus import Case, Corpus, Origin
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.query_kind import GROUPS
from eegraph_tune.choose.recording.catalogue import SET_ASIDE
from eegraph_tune.choose.scoring import GOALS, Marks, Score
from eegraph_tune.choose.train import cross_marks, held_out_marks, spreads
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import InputError
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER, SAMPLERS

SCHEMA_VERSION = 1

WAYS = {
    "predicted": "predicted",
    "validated": "validated",
    "sample": f"{DEFAULT_SAMPLER} winner",
    "thesis-sample": "thesis winner",
    "fixed": "fixed",
    "no-sample": "no sample",
    "first": "first",
}

FAMILIES = ("all", "development", "set-aside")


@dataclass(frozen=True)
class ScoreRow:
    """The chosen configuration's cost over the lowest, as a geometric mean unless it says."""

    way: str
    mean: float
    real: float | None
    generated: float | None
    worst: float
    worst_case: str
    assumed: int
    """The choices whose cost is not a measurement."""


@dataclass(frozen=True)
class ScoreTable:
    objective: str
    queries: int
    capped: bool
    cases: int
    rows: list[ScoreRow]
    median_error: float | None
    coverage: float | None
    thesis_cases: int
    thesis_selection_error: float | None
    thesis_speedup_difference: float | None
    group: str


@dataclass(frozen=True)
class Evaluation:
    schema_version: int
    origin: Origin
    graphs: int
    families: int
    folds: int
    tables: list[ScoreTable]
    samplers: list[ScoreRow]
    """The model with each sampler, and each sample's own winner, for time at 1,000 queries."""


def evaluate(corpus: Corpus, families: str = "all") -> Evaluation:
    """`families` says which are scored. Only `all` lets a model learn from those set aside."""
    if families not in FAMILIES:
        raise InputError(f"unknown families {families!r}; choose from {', '.join(FAMILIES)}")
    aside = [c for c in corpus.cases.values() if c.family in SET_ASIDE and families != "all"]
    if families == "set-aside" and not aside:
        raise InputError(f"the corpus has no graph of {', '.join(sorted(SET_ASIDE))}")
    rest = {
        key: case for key, case in corpus.cases.items() if not aside or case.family not in SET_ASIDE
    }
    folds = cross_marks(replace(corpus, cases=rest))
    if families == "set-aside":
        folds.append(held_out_marks(corpus.origin, list(rest.values()), aside))
    marks = [
        one
        for fold in folds[-1 if families == "set-aside" else 0 :]
        for one in _judged_by_others(fold, [m for f in folds if f is not fold for m in f])
    ]
    groups: dict[tuple[str, bool, Goal], list[Marks]] = {
        key: [] for key in product(GROUPS, (False, True), GOALS)
    }
    marks = [one for one in marks if "predicted" in one.choices]
    for one in marks:
        groups[one.case.query.group, one.case.key[2], one.goal].append(one)
    compared = [m for m in groups["default", False, GOALS[0]] if _has_every_sampler(m.case)]
    ways = [f"{name} {kind}" for kind in ("model", "winner") for name in SAMPLERS if compared]
    return Evaluation(
        SCHEMA_VERSION,
        corpus.origin,
        len({one.case.graph for one in marks}),
        len({one.case.family for one in marks}),
        1 if families == "set-aside" else len(folds),
        [_table(group) for group in groups.values() if group],
        [_row(way, way, compared) for way in ways],
    )


def _has_every_sampler(case: Case) -> bool:
    return case.samples.keys() >= SAMPLERS.keys()


def _judged_by_others(held_out: Sequence[Marks], others: Sequence[Marks]) -> Iterator[Marks]:
    """Adds the intervals, and the fixed choice, that the other folds give."""

    def kind(marks: Marks) -> tuple[str, int, bool]:
        return marks.case.query.name, marks.goal.queries, marks.case.key[2]

    logs: dict[tuple[str, int, bool], dict[Candidate, list[float]]] = defaultdict(dict)
    for marks in (marks for marks in others if marks.goal.objective == "time"):
        for config, score in marks.candidates.items():
            logs[kind(marks)].setdefault(config, []).append(math.log(score.ratio))
    known = spreads(others)
    for marks in held_out:
        seen = logs[kind(marks)]
        fixed = min(marks.candidates, key=lambda config: fmean(seen.get(config, [math.inf])))
        forecast = replace(marks.forecast, prior=replace(marks.forecast.prior, spreads=known))
        choices = marks.choices | {"fixed": marks.candidates[fixed]}
        yield replace(marks, choices=choices, forecast=forecast)


def _accuracy(marks: Marks) -> tuple[float, bool]:
    """The relative error of the choice's predicted cost, and whether its interval holds."""
    goal, made = marks.goal, marks.forecast
    interval = made.seconds_interval if goal.objective == "time" else made.joules_interval
    (low, high), measured = interval(marks.predicted, goal) or (0, 0), goal.cost(marks.truth)
    return abs(goal.cost(marks.predicted) / measured - 1), low <= measured <= high


def _summed(values: Sequence[float], summary: Callable[[Sequence[float]], float]) -> float | None:
    return summary(values) if values else None


def _row(title: str, way: str, marks: Sequence[Marks]) -> ScoreRow:
    scores: list[tuple[Case, Score]] = [(one.case, one.choices[way]) for one in marks]
    worst, score = max(scores, key=lambda pair: pair[1].ratio)
    return ScoreRow(
        title,
        geometric_mean(score.ratio for _, score in scores),
        _summed([s.ratio for case, s in scores if case.credit is not None], geometric_mean),
        _summed([s.ratio for case, s in scores if case.credit is None], geometric_mean),
        score.ratio,
        f"{worst.query.name} on {worst.graph}",
        sum(score.assumed for _, score in scores),
    )


def _having(way: str, marks: Sequence[Marks]) -> list[Marks]:
    return [one for one in marks if way in one.choices]


def _table(marks: Sequence[Marks]) -> ScoreTable:
    accuracies = [_accuracy(one) for one in marks if not one.choices["predicted"].assumed]
    thesis = [one.thesis for one in marks if one.thesis]
    return ScoreTable(
        marks[0].goal.objective,
        marks[0].goal.queries,
        marks[0].case.key[2],
        len(marks),
        [_row(title, way, own) for title, way in WAYS.items() if (own := _having(way, marks))],
        _summed([error for error, _ in accuracies], median),
        _summed([covered for _, covered in accuracies], fmean),
        len(thesis),
        _summed([error for error, _ in thesis], fmean),
        _summed([difference for _, difference in thesis], fmean),
        marks[0].case.query.group,
    )
