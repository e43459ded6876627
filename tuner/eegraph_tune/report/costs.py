"""Charts of one algorithm's costs: time against energy, by phase, and as predicted."""

import math
from collections.abc import Container, Mapping, Sequence
from statistics import median
from typing import Any

from matplotlib import ticker

from eegraph_tune.profiles.profile import Json
from eegraph_tune.report.canvas import BLUE, FAINT, INK, MUTED, ORANGE, PHASE_COLOURS, Canvas, Panel
from eegraph_tune.report.exports import phrases
from eegraph_tune.report.exports.phrases import PHASES, ExportRow, select
from eegraph_tune.support.text import counted, printable, quantity

_BARS = 5
_LONGEST_LABEL = 52


def tradeoff(entry: Json, found: Sequence[ExportRow], sharing: Container[str]) -> Panel:
    """The energy of the configurations in `sharing` is not comparable, so they are left out."""
    title, basis = phrases.title(entry["algorithm"]), entry["basis"]
    points = {
        name: (row.seconds, row.joules)
        for name, row in select(found, entry["algorithm"], basis).items()
        if row.seconds and row.joules and name not in sharing
    }
    if not points:
        return Panel(title, caption="No configuration has a comparable figure for energy.")
    canvas = Canvas()
    front = [(one["seconds"], one["joules"]) for one in entry["pareto"]] or _front(points)
    chosen = points.get(entry["config"]["name"])
    ringed = [point != chosen for point in front]
    line = zip(*front, strict=True)
    canvas.axes.plot(*line, "o-", color=ORANGE, ms=10, mfc="none", lw=1.2, markevery=ringed)
    for name, (seconds, joules) in points.items():
        marks = canvas.axes.plot(seconds, joules, **_marker(entry, name, basis == "model"))
        canvas.tip(marks, f"{name}: {quantity(seconds, 's')}, {quantity(joules, 'J')}")
    canvas.scale("x", "time", "s", [seconds for seconds, _ in points.values()])
    canvas.scale("y", "energy", "J", [joules for _, joules in points.values()])
    caption = (
        f"{counted(len(points), 'configuration')}, {phrases.BASES[basis]}; "
        f"{len(front)} on the front."
    )
    return Panel(title, _obtained(basis), caption, canvas.svg(f"{title}: time against energy"))


def phases(entry: Json, found: Sequence[ExportRow], queries: int, unit: str) -> Panel:
    """Of the choice, its closest rivals and the baseline. `unit` is `s` or `J`."""
    measure = "time" if unit == "s" else "energy"
    title, basis = f"{phrases.title(entry['algorithm'])}: {measure}", entry["basis"]
    own = select(found, entry["algorithm"], basis)
    rivals = [*entry["runners_up"][: _BARS - 2], entry["baseline"]]
    names = [entry["config"]["name"], *(rival["config"] for rival in rivals if rival)]
    bars = {name: _parts(own[name], queries, unit) for name in names if name in own}
    bars = {name: parts for name, parts in bars.items() if sum(parts)}
    if not bars:
        return Panel(title, caption=f"The {measure} of each phase was not measured.")
    canvas = Canvas(left_inches=0.12)
    axes, longest = canvas.axes, max(map(sum, bars.values()))
    for place, (name, parts) in enumerate(bars.items()):
        for index, (phase, part) in enumerate(zip(PHASES, parts, strict=True)):
            bar = axes.barh(place, part, 0.34, sum(parts[:index]), color=PHASE_COLOURS[phase])
            canvas.tip(bar, f"{phase}: {quantity(part, unit)}")
        chosen, label = name == names[0], _label(entry, name)
        axes.text(0, place - 0.27, label, size=8.5, weight="bold" if chosen else "normal")
        total = quantity(sum(parts), unit)
        axes.text(sum(parts) + 0.015 * longest, place, total, va="center", size=8.5, color=MUTED)
    axes.set(
        ylim=(max(len(bars), 3) - 0.6, -0.6), xlim=(0, 1.17 * longest), yticks=[], xlabel=measure
    )
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(4))
    axes.xaxis.set_major_formatter(lambda value, _: quantity(value, unit) if value else "0")
    caption = f"{phrases.BASES[basis].capitalize()}."
    return Panel(title, _obtained(basis), caption, canvas.svg(f"{title} by phase"))


def accuracy(entry: Json, found: Sequence[ExportRow], objective: str) -> Panel:
    """`objective` is `time` or `energy`."""
    title = f"{phrases.title(entry['algorithm'])}: {objective}"
    unit = "s" if objective == "time" else "J"
    predicted, measured = (select(found, entry["algorithm"], b) for b in ("model", "measured"))
    pairs = [
        (predicted[name], guess, row, truth)
        for name, row in measured.items()
        if name in predicted
        if (guess := predicted[name].cost(objective)) and (truth := row.cost(objective))
    ]
    if not pairs:
        return Panel(title, caption=f"No {objective} was both predicted and measured.")
    canvas, misses, held = Canvas(), [], 0
    values = [value for _, guess, _, truth in pairs for value in (guess, truth)]
    for forecast, guess, row, truth in pairs:
        marker, bound = _marker(entry, row.config, False), row.obtained == "bound"
        ends = forecast.seconds_interval if objective == "time" else forecast.joules_interval
        if bound:
            marker |= {"marker": "^", "color": MUTED, "mfc": "white"}
        else:
            misses.append(abs(guess / truth - 1))
            held += bool(ends and ends[0] <= truth <= ends[1])
        if ends and not bound:
            canvas.axes.plot(ends, [truth, truth], color=FAINT, lw=0.8, alpha=0.7)
        figures = f"predicted {quantity(guess, unit)}, measured {'over ' if bound else ''}"
        marks = canvas.axes.plot(guess, truth, **marker)
        canvas.tip(marks, f"{row.config}: {figures}{quantity(truth, unit)}")
    canvas.scale("x", f"predicted {objective}", unit, values)
    canvas.scale("y", f"measured {objective}", unit, values)
    diagonal = canvas.axes.get_xlim()
    canvas.axes.plot(diagonal, diagonal, "--", color=MUTED, lw=0.8)
    caption = "Every measurement is a lower bound."
    if misses:
        caption = (
            f"Predictions are {median(misses):.0%} off in the median; "
            f"{held} of {len(misses)} intervals hold the measurement."
        )
    return Panel(title, "", caption, canvas.svg(f"{title}, predicted against measured"))


def _obtained(basis: str) -> str:
    return "predicted" if basis == "model" else "measured"


def _front(points: Mapping[str, tuple[float, float]]) -> list[tuple[float, float]]:
    """A profile gives the front for the full graph only."""
    kept, least = [], math.inf
    for seconds, joules in sorted(points.values()):
        if joules < least:
            kept.append((seconds, joules))
            least = joules
    return kept


def _is_baseline(entry: Json, name: str) -> bool:
    return bool(entry["baseline"]) and name == entry["baseline"]["config"]


def _marker(entry: Json, name: str, hollow: bool) -> dict[str, Any]:
    marker: dict[str, Any] = {"marker": "o", "ms": 5, "color": BLUE, "alpha": 0.8, "zorder": 3}
    if name == entry["config"]["name"]:
        return {"marker": "*", "ms": 15, "color": ORANGE, "mec": "white", "mew": 0.6, "zorder": 5}
    if _is_baseline(entry, name):
        marker = {"marker": "D", "ms": 6, "color": INK, "zorder": 4}
    return marker | ({"mfc": "white"} if hollow else {})


def _label(entry: Json, name: str) -> str:
    text = printable(name) + (" (baseline)" if _is_baseline(entry, name) else "")
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def _parts(row: ExportRow, queries: int, unit: str) -> list[float]:
    """Each phase's share of the workload; nothing where the phases' figures are not all known."""
    if row.obtained == "bound" or (unit == "J" and (row.obtained != "measured" or not row.joules)):
        return []
    once = [
        row.entry[f"{name}_seconds"]
        if unit == "s"
        else (row.entry["phases"][name] or {}).get("joules")
        for name in PHASES
    ]
    return [count * (part or 0) for count, part in zip((1, queries, queries), once, strict=True)]
