"""The chart of power over time: every metered window, in the order in which they were taken."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report.canvas import FAINT, MUTED, ORANGE, PHASE_COLOURS, Canvas, Panel
from eegraph_tune.report.exports import phrases
from eegraph_tune.support.text import counted, printable

_LONGEST_GAP_SECONDS = 3.0
"""Windows from the store can be days older than the others."""
_LEAST_LABELLED_SHARE = 0.06


def power(profile: Profile) -> Panel:
    windows = sorted(profile["power_windows"], key=lambda window: window["began"])
    chosen = [(one["algorithm"], one["config"]["name"]) for one in profile["recommendations"]]
    placed = list(zip(windows, _edges(windows), strict=True))
    canvas, end = Canvas(12.6, 0.7), placed[-1][1][-1]
    axes = canvas.axes
    for window, edges in placed:
        colour, on_full = PHASE_COLOURS[window["phase"]], window["on"] == "full"
        if window["phase"] == "query" and (window["algorithm"], window["config"]) in chosen:
            colour = ORANGE
        watts = [float(reading) for reading in window["watts"][: len(edges) - 1]]
        bars = axes.stairs(watts, edges, fill=True, color=colour, alpha=1 if on_full else 0.45)
        where = "full graph" if on_full else "sample"
        mean = f"{sum(watts) / len(watts):.0f} W"
        canvas.tip([bars], f"{window['config']}, {window['phase']} on the {where}: {mean}")
    top = 1.18 * max(1, *(max(window["watts"]) for window in windows))
    for algorithm, run in groupby(placed, lambda pair: pair[0]["algorithm"]):
        moments = [moment for _, edges in run for moment in edges]
        if moments[-1] - moments[0] > _LEAST_LABELLED_SHARE * end:
            axes.plot([moments[0], moments[-1]], [0.9 * top] * 2, color=FAINT, lw=1)
            middle, title = (moments[0] + moments[-1]) / 2, printable(phrases.title(algorithm))
            axes.text(middle, 0.92 * top, title, ha="center", color=MUTED)
    axes.set(xlabel="seconds", ylabel="watts", xlim=(0, end), ylim=(0, top))
    axes.xaxis.grid(False)
    caption = (
        f"{counted(len(windows), 'window')}. A pause of over {_LONGEST_GAP_SECONDS:g} s between "
        f"two is drawn as {_LONGEST_GAP_SECONDS:g} s."
    )
    title = f"Sensor: {profile['device']['energy_sensor'] or 'failed part-way'}"
    return Panel(title, "measured", caption, canvas.svg("Power over time"))


def _edges(windows: Sequence[Json]) -> Iterator[list[float]]:
    """Where each window's intervals begin and end on the chart."""
    drawn_to, ended = 0.0, windows[0]["began"]
    for window in windows:
        gap = min(max(0, window["began"] - ended), _LONGEST_GAP_SECONDS)
        lengths = window["seconds"][: len(window["watts"])]
        edges = list(accumulate(lengths, initial=drawn_to + gap))
        drawn_to, ended = edges[-1], window["began"] + sum(lengths)
        yield edges
