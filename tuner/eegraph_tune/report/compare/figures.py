"""The rows of a comparison: one for each workload and side, and summaries across graphs.

A row's keys are the CSV's columns. An unknown figure is None, and `bounds` lists the figures
whose true value is higher.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import phrases
from eegraph_tune.report.compare.sides import Side
from eegraph_tune.report.rows import costed
from eegraph_tune.report.shareable import file_name
from eegraph_tune.support.text import counted, joined

FIGURES = {
    "seconds": "Time",
    "joules": "Energy",
    "speed_up": "Speed-up",
    "energy_gain": "Energy gain",
    "selection_error": "Selection error",
    "time_ratio": "Time / A",
    "energy_ratio": "Energy / A",
    "cost": "Cost",
}
"""With their headings. The gains are the baseline's cost over the choice's."""

Prices = dict[str, dict[str, float]]
"""The rates by unit, and by a part of a card's name, which is empty for any card."""
_PRICE = re.compile(r"(?:(?P<card>.+)=)?(?P<rate>\d{1,15}\.?\d*|\.\d+)(?:/(?P<unit>h|kwh))?", re.I)
_ADD_UP = ("seconds", "joules", "cost")


def workload_rows(sides: Sequence[Side], rates: Prices) -> Iterator[Json]:
    names = _graph_names(sides)
    workloads = dict.fromkeys(workload for side in sides for workload in side.choices)
    for workload in sorted(workloads, key=lambda one: names[one.fingerprint]):
        for side in (side for side in sides if workload in side.choices):
            profile, entry = side.choices[workload]
            first = sides[0].choices[workload][1] if workload in sides[0].choices else {}
            first = {} if side is sides[0] else first
            seconds, joules = entry["seconds"], entry["joules"]
            row = side.setting | workload._asdict() | _gains(profile, entry)
            yield row | {
                "side": side.label,
                "graph": file_name(profile["graph"]["name"]),
                "distinct_name": names[workload.fingerprint],
                "config": entry["config"]["name"],
                "obtained": phrases.OBTAINED[entry["basis"]],
                "seconds": seconds,
                "joules": joules,
                "time_ratio": _over(seconds, first.get("seconds")),
                "energy_ratio": _over(joules, first.get("joules")),
                "cost": _cost(rates, side.setting["card"], seconds, joules),
            }


def summary_rows(sides: Sequence[Side], rows: Sequence[Json]) -> Iterator[Json]:
    """For each algorithm and for all, where a side has several workloads of it.

    `counts` says how many of the workloads have each figure.
    """
    algorithms = list(dict.fromkeys(row["algorithm"] for row in rows))
    for algorithm in [*algorithms, None] if len(algorithms) > 1 else algorithms:
        for side in sides:
            own = [row for row in rows if row["side"] == side.label]
            own = [row for row in own if algorithm in (row["algorithm"], None)]
            if len(own) > 1:
                about = {"side": side.label, "algorithm": algorithm, "workloads": len(own)}
                yield from (side.setting | about | summary for summary in _summaries(own))


def notes(sides: Sequence[Side], rows: Sequence[Json], priced: bool) -> Iterator[str]:
    first, *others = sides
    for side in others:
        if alone := len(side.choices.keys() - first.choices.keys()):
            yield (
                f"{first.label} lacks {counted(alone, 'workload')} of {side.label}; a ratio "
                "needs the same graph, algorithm, options and number of queries"
            )
    profiles = [(side.label, one) for side in sides for one, _ in side.choices.values()]
    if busy := dict.fromkeys(label for label, one in profiles if one["device"]["shared"]):
        yield f"another process disturbed the tuning of {joined(busy)}"
    if priced and (unknown := sum(row["cost"] is None for row in rows)):
        yield f"the cost of {counted(unknown, 'row')} is unknown, for lack of a price or figure"


def prices(texts: Sequence[str], cards: Sequence[str]) -> Prices:
    """Parse `--price`. Each price must apply to one of the cards."""
    rates: Prices = {}
    for text in texts:
        if not (found := _PRICE.fullmatch(text.strip())):
            examples = "2.5/h, 0.15/kWh or H200=3.5/h"
            raise InputError(f"{text!r} is not a price; write it like {examples}")
        part = (found["card"] or "").casefold()
        if not any(part in card.casefold() for card in cards):
            known = ", ".join(dict.fromkeys(cards))
            raise InputError(f"--price names {found['card']!r}, and the cards are {known}")
        rates.setdefault((found["unit"] or "h").lower(), {})[part] = float(found["rate"])
    return rates


def _cost(rates: Prices, card: str, seconds: float | None, joules: float | None) -> float | None:
    """A workload's cost in money. None unless each unit has both a price and a figure."""
    total = 0.0
    for unit, by_card in rates.items():
        parts = [part for part in reversed(by_card) if part in card.casefold()]
        used, in_one = (seconds, 3600) if unit == "h" else (joules, 3.6e6)
        if not parts or used is None:
            return None
        total += by_card[max(parts, key=len)] * used / in_one
    return total if rates else None


def _graph_names(sides: Sequence[Side]) -> dict[str, str]:
    """By fingerprint, which also tells apart two graphs of one name."""
    graphs = [profile["graph"] for side in sides for profile, _ in side.choices.values()]
    names = {graph["fingerprint"]: file_name(graph["name"]) for graph in reversed(graphs)}
    uses = Counter(names.values())
    return {key: f"{name} ({key[:6]})" if uses[name] > 1 else name for key, name in names.items()}


def _gains(profile: Profile, entry: Json) -> Json:
    """The gains over the baseline and the selection error, where they are known."""
    found: Json = {"bounds": []}
    if entry["basis"] != "sample" and (bound := entry.get("baseline_time_bound")):
        found = {"speed_up": bound, "bounds": ["speed_up"]}
    elif entry["baseline"]:
        rivals = costed(profile, entry["algorithm"], entry["basis"])
        baseline = rivals.get(entry["baseline"]["config"], {})
        found["speed_up"] = _over(baseline.get("seconds"), entry["seconds"])
        found["energy_gain"] = _over(baseline.get("joules"), entry["joules"])
    if phrases.selection_error(profile, entry)[0]:
        found["selection_error"] = entry["validation"]["selection_error"]
        found["bounds"] += ["selection_error"] * entry["validation"].get("cut_off", False)
    return found


def _over(value: float | None, other: float | None) -> float | None:
    return value / other if value and other else None


def _summaries(rows: Sequence[Json]) -> Iterator[Json]:
    columns = {key: [row[key] for row in rows if row.get(key) is not None] for key in FIGURES}
    columns = {key: values for key, values in columns.items() if values}
    statistics = {
        "geometric mean": {key: _mean(key, values) for key, values in columns.items()},
        "maximum": {key: max(values) for key, values in columns.items()},
    }
    if "cost" in columns:
        statistics["total"] = {key: sum(columns[key]) for key in _ADD_UP if key in columns}
    kinds = {row["obtained"] for row in rows if row["seconds"]} or {rows[0]["obtained"]}
    for statistic, figures in statistics.items():
        yield figures | {
            "statistic": statistic,
            "obtained": "mixed" if len(kinds) > 1 else min(kinds),
            "bounds": [key for key in figures if any(key in row["bounds"] for row in rows)],
            "counts": {key: len(values) for key, values in columns.items()},
        }


def _mean(key: str, values: list[float]) -> float:
    """An error is averaged as the multiple of the best cost that it stands for."""
    if key == "selection_error":
        return max(0.0, geometric_mean(1 + value for value in values) - 1)
    return geometric_mean(values) if all(values) else 0.0
