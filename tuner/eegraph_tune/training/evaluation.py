"""Scores the model on a corpus, each graph by a model that saw none of its family."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean, geometric_mean, median

from joblib import delayed

from eegraph_tune.errors import InputError
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER, SAMPLERS
from eegraph_tune.model.model import Model
from eegraph_tune.model.query_kind import GROUPS
from eegraph_tune.model.records import Case, Corpus, Energy, Origin
from eegraph_tune.search.goal import Goal
from eegraph_tune.space.config import Config
from eegraph_tune.support import host, progress
from eegraph_tune.support.processes import in_processes
from eegraph_tune.training.catalogue import SET_ASIDE
from eegraph_tune.training.scoring import GOALS, Marks, Score, mark
from eegraph_tune.training.train import cross_fit, fit_without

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
    if not all(c.together or DEFAULT_SAMPLER in c.samples for c in corpus.cases.values()):
        raise InputError(f"only a corpus with `{DEFAULT_SAMPLER}` samples can be evaluated")
    aside = [k for k, c in corpus.cases.items() if c.family in SET_ASIDE and families != "all"]
    if families == "set-aside" and not aside:
        raise InputError(f"the corpus has no graph of {', '.join(sorted(SET_ASIDE))}")
    folds = cross_fit(
        replace(corpus, cases={k: c for k, c in corpus.cases.items() if k not in aside})
    )
    if families == "set-aside":
        folds.append(fit_without(corpus, aside, folds))
    tasks = (
        delayed(_mark_all)(
            fold.model,
            corpus.origin,
            [(corpus.cases[k], corpus.energy.get(k)) for k in fold.held_out],
        )
        for fold in folds
    )
    by_fold = []
    with progress.step("Replaying", len(folds)) as advance:
        for marked in in_processes(min(host.cores(), len(folds)), tasks):
            by_fold.append(marked)
            advance(1)
    marks = [m for m in _with_fixed(by_fold) if (m.case.key in aside) == (families == "set-aside")]
    groups: dict[tuple[str, bool, Goal], list[Marks]] = {
        key: [] for key in product(GROUPS, (False, True), GOALS)
    }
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


def _mark_all(
    model: Model, origin: Origin, cases: Sequence[tuple[Case, Energy | None]]
) -> list[Marks]:
    known = (pair for pair in cases if pair[0].query.subject in model.rates)
    return [marks for case, energy in known for marks in mark(model, origin, case, energy)]


def _with_fixed(by_fold: Sequence[list[Marks]]) -> Iterator[Marks]:
    """Adds the choice of the configuration that was quickest on the whole in the other folds."""

    def kind(marks: Marks) -> tuple[str, int, bool]:
        return marks.case.query.name, marks.goal.queries, marks.case.key[2]

    for held_out in by_fold:
        others = [m for fold in by_fold if fold is not held_out for m in fold]
        logs: dict[tuple[str, int, bool], dict[Config, list[float]]] = defaultdict(dict)
        for marks in (marks for marks in others if marks.goal.objective == "time"):
            for config, score in marks.candidates.items():
                logs[kind(marks)].setdefault(config, []).append(math.log(score.ratio))
        for marks in held_out:
            seen = logs[kind(marks)]
            fixed = min(marks.candidates, key=lambda config: fmean(seen.get(config, [math.inf])))
            yield replace(marks, choices=marks.choices | {"fixed": marks.candidates[fixed]})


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
    accuracies = [one.accuracy for one in marks if one.accuracy]
    thesis = [one.thesis for one in marks if one.thesis]
    return ScoreTable(
        marks[0].goal.objective,
        marks[0].goal.queries,
        marks[0].case.key[2],
        len(marks),
        [_row(title, way, own) for title, way in WAYS.items() if (own := _having(way, marks))],
        _summed([one.error for one in accuracies], median),
        _summed([one.covered for one in accuracies], fmean),
        len(thesis),
        _summed([error for error, _ in thesis], fmean),
        _summed([difference for _, difference in thesis], fmean),
        marks[0].case.query.group,
    )
