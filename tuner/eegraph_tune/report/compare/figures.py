"""The figures of a comparison: for each workload and side, and summed up across graphs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report.compare import prices
from eegraph_tune.report.compare.prices import Price
from eegraph_tune.report.compare.sides import Side, Workload
from eegraph_tune.report.exports import phrases
from eegraph_tune.support.text import counted, joined

FIGURES = (
    *("seconds", "joules", "speed_up", "energy_gain", "selection_error"),
    *("time_ratio", "energy_ratio", "cost"),
)
"""The gains are the baseline's over the choice's. The ratios are this side's over the first's."""

_ADD_UP = ("seconds", "joules", "cost")


@dataclass(frozen=True)
class Figure:
    value: float
    bound: bool = False
    """The true figure is higher."""


Figures = dict[str, Figure]
"""Those of `FIGURES` that are known."""


@dataclass(frozen=True)
class Row:
    side: Side
    workload: Workload
    graph: str
    config: str
    obtained: str
    figures: Figures


@dataclass(frozen=True)
class Summary:
    side: Side
    algorithm: str | None
    """None for all of them."""
    statistic: str
    workloads: int
    obtained: str
    figures: Figures
    counts: dict[str, int]
    """How many of the workloads have each figure."""


@dataclass(frozen=True)
class ComparedSides:
    sides: list[Side]
    rows: list[Row]
    summaries: list[Summary]
    priced: bool

    def notes(self) -> Iterator[str]:
        first, *others = self.sides
        for side in others:
            if alone := len(side.choices.keys() - first.choices.keys()):
                yield (
                    f"{first.label} lacks {counted(alone, 'workload')} of {side.label}; a ratio "
                    "needs the same graph, algorithm, options and number of queries"
                )
        profiles = [(side.label, one) for side in self.sides for one, _ in side.choices.values()]
        if busy := dict.fromkeys(label for label, one in profiles if one["device"]["shared"]):
            yield f"another process disturbed the tuning of {joined(busy)}"
        if self.priced and (unknown := sum("cost" not in row.figures for row in self.rows)):
            yield f"the cost of {counted(unknown, 'row')} is unknown, for lack of a price or figure"


def compared(sides: list[Side], rates: Sequence[Price]) -> ComparedSides:
    workloads = list(dict.fromkeys(workload for side in sides for workload in side.choices))
    names, rows = _graph_names(workloads), []
    for workload in sorted(workloads, key=lambda one: names[one.fingerprint]):
        first: Figures = {}
        for side in (side for side in sides if workload in side.choices):
            profile, entry = side.choices[workload]
            cost = prices.cost(rates, side.setting.card, entry["seconds"], entry["joules"])
            figures = _known({key: entry[key] for key in ("seconds", "joules")} | {"cost": cost})
            figures |= _gains(profile, entry) | _selection_error(profile, entry)
            figures |= _ratios(figures, first)
            first = figures if side is sides[0] else first
            choice = entry["config"]["name"], phrases.OBTAINED[entry["basis"]]
            rows.append(Row(side, workload, names[workload.fingerprint], *choice, figures))
    return ComparedSides(sides, rows, list(_summaries(sides, rows)), bool(rates))


def _graph_names(workloads: Sequence[Workload]) -> dict[str, str]:
    """By fingerprint, which also tells apart two graphs of one name."""
    names = {one.fingerprint: one.graph for one in reversed(workloads)}
    uses = Counter(names.values())
    return {key: f"{name} ({key[:6]})" if uses[name] > 1 else name for key, name in names.items()}


def _known(values: dict[str, float | None]) -> Figures:
    return {key: Figure(value) for key, value in values.items() if value is not None}


def _gains(profile: Profile, entry: Json) -> Figures:
    if entry["basis"] == "sample":
        return {}
    if bound := entry.get("baseline_time_bound"):
        return {"speed_up": Figure(bound, bound=True)}
    costed = phrases.select(phrases.rows(profile), entry["algorithm"], entry["basis"])
    if not (baseline := entry["baseline"] and costed.get(entry["baseline"]["config"])):
        return {}
    speed_up = _over(baseline.seconds, entry["seconds"])
    return _known({"speed_up": speed_up, "energy_gain": _over(baseline.joules, entry["joules"])})


def _selection_error(profile: Profile, entry: Json) -> Figures:
    if not phrases.selection_error(profile, entry)[0]:
        return {}
    found = entry["validation"]
    return {"selection_error": Figure(found["selection_error"], found.get("cut_off", False))}


def _ratios(own: Figures, first: Figures) -> Figures:
    keys = {"time_ratio": "seconds", "energy_ratio": "joules"}
    shared = {name: key for name, key in keys.items() if key in own and key in first}
    return {name: Figure(own[key].value / first[key].value) for name, key in shared.items()}


def _over(value: float | None, other: float | None) -> float | None:
    return value / other if value and other else None


def _summaries(sides: Sequence[Side], rows: Sequence[Row]) -> Iterator[Summary]:
    """A group of one row would only repeat it."""
    algorithms = list(dict.fromkeys(row.workload.algorithm for row in rows))
    for algorithm in [*algorithms, None] if len(algorithms) > 1 else algorithms:
        for side in sides:
            own = [r for r in rows if r.side is side and algorithm in (r.workload.algorithm, None)]
            if len(own) > 1:
                yield _summary(side, algorithm, "geometric mean", _mean, own)
                yield _summary(side, algorithm, "maximum", lambda _, values: max(values), own)
                if (total := _summary(side, algorithm, "total", _total, own)).counts.get("cost"):
                    summed = {k: v for k, v in total.figures.items() if k in _ADD_UP}
                    yield replace(total, figures=summed)


def _total(_: str, values: list[float]) -> float:
    return sum(values)


def _mean(key: str, values: list[float]) -> float:
    """An error is averaged as the multiple of the best cost that it stands for."""
    if key == "selection_error":
        return max(0.0, geometric_mean(1 + value for value in values) - 1)
    return geometric_mean(values) if all(values) else 0.0


def _summary(
    side: Side,
    algorithm: str | None,
    statistic: str,
    reduce: Callable[[str, list[float]], float],
    rows: Sequence[Row],
) -> Summary:
    columns = {key: [row.figures[key] for row in rows if key in row.figures] for key in FIGURES}
    figures = {
        key: Figure(reduce(key, [one.value for one in found]), any(one.bound for one in found))
        for key, found in columns.items()
        if found
    }
    kinds = {row.obtained for row in rows if row.figures}
    obtained = "mixed" if len(kinds) > 1 else next(iter(kinds), rows[0].obtained)
    counts = {key: len(columns[key]) for key in figures}
    return Summary(side, algorithm, statistic, len(rows), obtained, figures, counts)
