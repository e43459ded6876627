"""The sections on costs: time against energy, by phase, as predicted, and as power."""

from collections.abc import Iterator
from itertools import accumulate
from statistics import fmean, median

from eegraph_tune.algorithms.registry import title
from eegraph_tune.measure.records import PHASES
from eegraph_tune.profiles.profile import Json, Profile, queries_of
from eegraph_tune.report import charts, schedule_table
from eegraph_tune.report.charts import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    Axis,
    Chart,
    Mark,
)
from eegraph_tune.report.document import Panel, Section
from eegraph_tune.report.phrases import BASES
from eegraph_tune.report.rows import KEYS, costed, interval, phase_cost
from eegraph_tune.support.text import counted, quantity

_RIVALS = 3
_LONGEST_GAP_SECONDS = 3.0
"""Windows from the store can be days older than the others."""
_PALE = "73"
"""An opacity, to end a colour."""


def sections(profile: Profile) -> Iterator[Section]:
    entries = profile["recommendations"]
    lead = "Nothing beats a point on the Pareto front in both."
    panels = [panel for entry in entries for panel in _tradeoff(profile, entry)]
    yield Section("tradeoff", "Time against energy", lead, panels)
    lead = "The recommendation, its closest rivals and any baseline, over the whole workload."
    panels = [one for by in KEYS for entry in entries for one in _phases(profile, entry, by)]
    yield Section("phases", "Cost by phase", lead, panels)
    lead = "On the full graph. A right prediction lies on the dashed line."
    panels = [one for by in KEYS for entry in entries for one in _accuracy(profile, entry, by)]
    yield Section("accuracy", "Predicted against measured", lead, panels)


def power(profile: Profile) -> Section:
    """Every metered window, in the order in which they were taken."""
    windows = sorted(profile["power_windows"], key=lambda window: window["began"])
    marks, drawn_to, ended, chosen = [], 0.0, windows[0]["began"] if windows else 0, profile.choices
    for window in windows:
        algorithm, config, phase = window["algorithm"], window["config"], window["phase"]
        lengths, watts = window["seconds"], window["watts"]
        gap = min(max(0, window["began"] - ended), _LONGEST_GAP_SECONDS)
        edges = accumulate(lengths, initial=drawn_to + gap)
        points = list(zip(edges, [*watts, watts[-1]], strict=False))
        drawn_to, ended = points[-1][0], window["began"] + sum(lengths)
        legend, colour = phase, charts.PART_COLOURS[phase]
        if phase == "query" and chosen.get(algorithm) == config:
            legend, colour = "recommended query", ORANGE
        if window["on"] == "sample":
            legend, colour = f"{legend} on the sample", colour + _PALE
        tip = f"{title(algorithm)} as {config}, {legend}: {fmean(watts):.0f} W"
        marks.append(Mark("area", points, colour, legend, tip))
    sensor = f"Sensor: {profile['device']['energy_sensor'] or 'failed part-way'}"
    caption = f"A pause between two windows is drawn as {_LONGEST_GAP_SECONDS:g} s at most."
    chart = Chart(Axis("time", "s"), Axis("power", "W"), marks)
    panels = [Panel(sensor, "measured", caption, chart, columns=3)] if marks else []
    return Section("power", "Power over time", "Each window repeats one phase.", panels)


def _tradeoff(profile: Profile, entry: Json) -> Iterator[Panel]:
    algorithm, basis = entry["algorithm"], entry["basis"]
    sharing = schedule_table.sharing_work(profile, algorithm)  # their energy is not comparable
    points = [
        ((row["seconds"], row["joules"]), row)
        for name, row in costed(profile, algorithm, basis).items()
        if row["joules"] and name not in sharing
    ]
    if not points:
        return
    front: list[charts.Point] = []
    for point in sorted(point for point, _ in points):
        if not front or point[1] < front[-1][1]:
            front.append(point)
    marks = [Mark("front", front, ORANGE, "Pareto front")]
    for point, row in points:
        figures = f"{quantity(point[0], 's')}, {quantity(point[1], 'J')}"
        marks.append(_mark(entry, row, point, figures))
    chart = Chart(Axis("time", "s", fitted=True), Axis("energy", "J", fitted=True), marks)
    caption = f"{counted(len(points), 'configuration')}, {BASES[basis]}."
    yield Panel(title(algorithm), _obtained(basis), caption, chart)


def _phases(profile: Profile, entry: Json, measure: str) -> Iterator[Panel]:
    (key, unit), algorithm, basis = KEYS[measure], entry["algorithm"], entry["basis"]
    found, queries = costed(profile, algorithm, basis), queries_of(profile, algorithm)
    rivals = filter(None, [*entry["runners_up"][:_RIVALS], entry["baseline"]])
    stacks = {}
    for name in (entry["config"]["name"], *(rival["config"] for rival in rivals)):
        if (row := found.get(name)) and row[key] and phase_cost(row, "query", key):
            stacks[name + " (baseline)" * _is_baseline(entry, name)] = {
                phase: (phase_cost(row, phase, key) or 0) * (1 if phase == "setup" else queries)
                for phase in map(str, PHASES)
            }
    if stacks:
        chart, caption = charts.bars(Axis(measure, unit), stacks), f"{BASES[basis].capitalize()}."
        yield Panel(f"{title(algorithm)}: {measure}", _obtained(basis), caption, chart)


def _accuracy(profile: Profile, entry: Json, measure: str) -> Iterator[Panel]:
    (key, unit), algorithm = KEYS[measure], entry["algorithm"]
    predicted, marks, misses, held = costed(profile, algorithm, "model"), [], [], 0
    for name, row in costed(profile, algorithm, "measured").items():
        guess, truth, bound = predicted.get(name, {}).get(key), row[key], row["obtained"] == "bound"
        if not (guess and truth):
            continue
        figures = f"predicted {quantity(guess, unit)}, measured {'over ' * bound}"
        marks.append(_mark(entry, row, (guess, truth), figures + quantity(truth, unit)))
        if not bound and (ends := interval(predicted[name], key)):
            misses.append(abs(guess / truth - 1))
            held += ends[0] <= truth <= ends[1]
            marks.append(Mark("rule", [(end, truth) for end in ends], FAINT, "90% interval"))
    if not marks:
        return
    values = [value for mark in marks for point in mark.points for value in point]
    marks.append(Mark("dashes", [(end, end) for end in (min(values), max(values))], MUTED))
    caption = "Every measurement is a lower bound."
    if misses:
        caption = f"Predictions are {median(misses):.0%} off in the median; "
        caption += f"{held} of {len(misses)} intervals hold the measurement."
    x, y = (Axis(f"{how} {measure}", unit, fitted=True) for how in ("predicted", "measured"))
    yield Panel(f"{title(algorithm)}: {measure}", "", caption, Chart(x, y, marks))


def _mark(entry: Json, row: Json, point: charts.Point, figures: str) -> Mark:
    shape, colour, legend = "dot", BLUE, "other"
    if row["obtained"] == "bound":
        shape, colour, legend = "triangle", MUTED, "lower bound"
    elif row["config"] == entry["config"]["name"]:
        shape, colour, legend = "star", ORANGE, "recommended"
    elif _is_baseline(entry, row["config"]):
        shape, colour, legend = "diamond", INK, "baseline"
    elif row.get("own"):
        shape, colour, legend = "square", GREEN, "your own"
    return Mark(shape, [point], colour, legend, f"{row['config']}: {figures}")


def _obtained(basis: str) -> str:
    return "predicted" if basis == "model" else "measured"


def _is_baseline(entry: Json, name: str) -> bool:
    return bool(entry["baseline"]) and name == entry["baseline"]["config"]
