"""Scores the prior on a corpus, each graph by a model that saw none of its family."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import product
from statistics import fmean, geometric_mean, median
from typing import Any

from eegraph_tune.choose.corpus import Corpus
from eegraph_tune.choose.query_kind import GROUPS
from eegraph_tune.choose.recording.catalogue import SET_ASIDE
from eegraph_tune.choose.scoring import GOALS, Marks
from eegraph_tune.choose.train import cross_marks, held_out_marks, spreads
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import InputError
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.support.options import check_choice

SCHEMA_VERSION = 1

WAYS = ("predicted", "validated", "sample", "thesis-sample", "fixed", "no-sample", "first")

FAMILIES = ("all", "development", "set-aside")


def evaluate(corpus: Corpus, families: str = "all") -> dict[str, Any]:
    """The scores of these `families`, under the keys that docs/reference/cli.md describes.

    Only `all` lets a model learn from the families set aside.
    """
    check_choice("families", families, FAMILIES)
    aside = [c for c in corpus.cases.values() if c.family in SET_ASIDE and families != "all"]
    if families == "set-aside" and not aside:
        raise InputError(f"the corpus has no graph of {', '.join(sorted(SET_ASIDE))}")
    rest = {key: c for key, c in corpus.cases.items() if not (aside and c.family in SET_ASIDE)}
    scored = folds = cross_marks(replace(corpus, cases=rest))
    if families == "set-aside":
        scored = [held_out_marks(corpus.origin, list(rest.values()), aside)]
    groups: dict[tuple, list[Marks]] = {key: [] for key in product(GROUPS, (False, True), GOALS)}
    for fold in scored:
        others = [marks for other in folds if other is not fold for marks in other]
        for one in _having("predicted", _judged_by_others(fold, others)):
            groups[one.case.query.group, one.case.key[2], one.goal].append(one)
    cases = [one.case for group in groups.values() for one in group]
    plain = groups["default", False, GOALS[0]]
    compared = [one for one in plain if one.case.samples.keys() >= SAMPLERS.keys()]
    ways = [f"{name} {kind}" for kind in ("model", "winner") for name in SAMPLERS if compared]
    return {
        "schema_version": SCHEMA_VERSION,
        "origin": asdict(corpus.origin),
        "graphs": len({case.graph for case in cases}),
        "families": len({case.family for case in cases}),
        "folds": len(scored),
        "tables": [_table(group) for group in groups.values() if group],
        "samplers": [_row(way, compared) for way in ways],
    }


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
    unit, measured = "seconds" if goal.objective == "time" else "joules", goal.cost(marks.truth)
    low, high = made.interval(marks.predicted, goal, unit) or (0, 0)
    return abs(goal.cost(marks.predicted) / measured - 1), low <= measured <= high


def _summed(values: Sequence[float], summary: Callable[[Sequence[float]], float]) -> float | None:
    return summary(values) if values else None


def _row(way: str, marks: Sequence[Marks]) -> dict[str, Any]:
    """The chosen configuration's cost over the lowest. `assumed` counts the unmeasured choices."""
    ratios = [(one.case, one.choices[way].ratio) for one in marks]
    worst_case, worst = max(ratios, key=lambda pair: pair[1])
    return {
        "way": way,
        "mean": geometric_mean(ratio for _, ratio in ratios),
        "real": _summed([r for case, r in ratios if case.credit is not None], geometric_mean),
        "generated": _summed([r for case, r in ratios if case.credit is None], geometric_mean),
        "worst": worst,
        "worst_case": f"{worst_case.query.name} on {worst_case.graph}",
        "assumed": sum(one.choices[way].assumed for one in marks),
    }


def _having(way: str, marks: Iterable[Marks]) -> list[Marks]:
    return [one for one in marks if way in one.choices]


def _table(marks: Sequence[Marks]) -> dict[str, Any]:
    accuracies = [_accuracy(one) for one in marks if not one.choices["predicted"].assumed]
    thesis = [one.thesis for one in marks if one.thesis]
    return {
        "objective": marks[0].goal.objective,
        "queries": marks[0].goal.queries,
        "capped": marks[0].case.key[2],
        "cases": len(marks),
        "rows": [_row(way, own) for way in WAYS if (own := _having(way, marks))],
        "median_error": _summed([error for error, _ in accuracies], median),
        "coverage": _summed([covered for _, covered in accuracies], fmean),
        "thesis_cases": len(thesis),
        "thesis_selection_error": _summed([error for error, _ in thesis], fmean),
        "thesis_speedup_difference": _summed([difference for _, difference in thesis], fmean),
        "group": marks[0].case.query.group,
    }
