"""The section on one characterisation: its rounds, its lanes and its time."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib import ticker

from eegraph_tune.algorithms.registry import title
from eegraph_tune.characterize import phrases
from eegraph_tune.characterize.record import Active, Character
from eegraph_tune.report.canvas import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PHASE_COLOURS,
    ROSE,
    Canvas,
    PageSection,
    Panel,
)
from eegraph_tune.support.text import printable, quantity

_MARKED_POINTS = 40
_LEGEND: Any = {"fontsize": 8, "handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 1}
_PART_COLOURS = {"host": FAINT, "transfer": ROSE, "kernels": BLUE}
_SCHEDULE_COLOURS = (BLUE, GREEN, ROSE, MUTED, PHASE_COLOURS["setup"], "#7b5cc4", "#59b8d9", INK)


def section(character: Character) -> PageSection:
    replayed = {one.number: one.replayed for one in character.rounds if one.replayed}
    rounds = Panel(
        "Round by round",
        "replayed",
        "Least to Spread describe the active vertices' degrees; Spread is their standard deviation."
        f" The last column is the configuration's own count. {phrases.on_thinning(character)}",
        table=phrases.rounds_table(character),
        style="dense double",
    )
    time = Panel("Time by phase", "measured", table=phrases.time_table(character), style="dense")
    return PageSection(
        f"character-{character.algorithm}",
        f"Characterisation of {title(character.algorithm)}",
        phrases.what_ran(character),
        [
            _activity(character, replayed),
            _degrees(replayed),
            _time(character),
            rounds,
            time,
            _lanes(character),
            _lanes_by_round(character, replayed),
        ],
        "",
    )


def _by_round(canvas: Canvas, label: str, last: int) -> None:
    axes = canvas.axes
    axes.set(xlabel="round", ylabel=label, xlim=(0.5 - 0.02 * last, 1.02 * last + 0.5))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=8, frameon=False, borderaxespad=0, **_LEGEND
    )
    box = axes.get_position()
    axes.set_position((box.x0, box.y0, box.width, box.height - 0.07))


def _line(
    canvas: Canvas, points: dict[int, float], name: str, colour: str, dashes: str = "-"
) -> None:
    marker = "o" if len(points) <= _MARKED_POINTS else ""
    style: Any = {
        "marker": marker,
        "ms": 3,
        "lw": 1.3,
        "color": colour,
        "ls": dashes,
        "clip_on": False,
    }
    line = canvas.axes.plot(list(points), list(points.values()), label=printable(name), **style)
    canvas.tip(line, name)


def _activity(character: Character, replayed: dict[int, Active]) -> Panel:
    canvas = Canvas()
    _line(canvas, {at: float(one.vertices) for at, one in replayed.items()}, "replayed", BLUE)
    counts = ((one.number, one.measured_active) for one in character.rounds)
    if measured := {at: float(count) for at, count in counts if count is not None}:
        _line(canvas, measured, "measured", ORANGE, "--")
    _by_round(canvas, "active vertices", max(one.number for one in character.rounds))
    canvas.axes.set_ylim(0, 1.03 * canvas.axes.get_ylim()[1])
    canvas.axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    canvas.axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    caption = f"{phrases.on_replay(character)} {phrases.on_measured(character)}"
    return Panel("Active vertices", "replayed", caption, canvas.svg("Active vertices a round"))


def _degrees(replayed: dict[int, Active]) -> Panel:
    canvas, rounds = Canvas(), replayed.items()
    axes = canvas.axes
    _line(canvas, {at: float(one.largest_degree) for at, one in rounds}, "largest", MUTED)
    _line(canvas, {at: one.mean_degree for at, one in rounds}, "mean", ROSE)
    _line(canvas, {at: one.median_degree for at, one in rounds}, "median", BLUE)
    _line(canvas, {at: float(one.least_degree) for at, one in rounds}, "least", FAINT)
    largest, label = float(max(one.largest_degree for one in replayed.values())), "degree"
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    if largest > 100:
        axes.set_yscale("symlog", linthresh=1, linscale=0.4)
        label += " (log scale)"
    axes.set_ylim(0, max(1, 1.1 * largest))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    _by_round(canvas, label, max(replayed))
    caption = "The out-degrees of each round's active vertices."
    return Panel("Their degrees", "replayed", caption, canvas.svg("Active vertices' degrees"))


def _time(character: Character) -> Panel:
    canvas, total = Canvas(), character.time.total
    parts = {name: part for name, part in phrases.parts_of(total).items() if part is not None}
    shares = [part / total.seconds for part in parts.values()]
    texts = [quantity(part, "s") if part else "0" for part in parts.values()]
    _bars(canvas, list(parts), shares, [_PART_COLOURS[name] for name in parts], texts)
    canvas.axes.set_xlabel(f"share of {quantity(total.seconds, 's')}")
    caption = " ".join(["Setup, a query and a download.", *phrases.on_time(character)])
    return Panel("Where the time goes", "measured", caption, canvas.svg("The split of time"))


def _lanes(character: Character) -> Panel:
    lanes, heading = character.lanes, "Lanes doing useful work"
    shares = {name: share for name, share in lanes.shares.items() if share is not None}
    if not any(shares.values()):
        return Panel(heading, caption="No active vertex has an arc.")
    canvas, colours = Canvas(), _colours(character)
    texts = [
        phrases.percent(share) + ", chosen" * (name == lanes.chosen)
        for name, share in shares.items()
    ]
    _bars(canvas, list(shares), list(shares.values()), [colours[name] for name in shares], texts)
    canvas.axes.set_xlabel("useful lanes, over all rounds")
    return Panel(heading, "computed", phrases.on_lanes(character), canvas.svg(heading))


def _lanes_by_round(character: Character, replayed: dict[int, Active]) -> Panel:
    heading = "Useful lanes by round"
    if not any(character.lanes.shares.values()):
        return Panel(heading, caption="No active vertex has an arc.")
    canvas = Canvas(width_inches=8.1)
    for name, colour in _colours(character).items():
        shares = ((at, one.lane_shares[name]) for at, one in replayed.items())
        _line(canvas, {at: math.nan if s is None else s for at, s in shares}, name, colour)
    _by_round(canvas, "useful lanes", max(replayed))
    canvas.axes.set_ylim(0, 1.03)
    canvas.axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    caption = "Of the lanes that a schedule holds, those with an active vertex's arc."
    return Panel(heading, "computed", caption, canvas.svg(heading), style="double")


def _colours(character: Character) -> dict[str, str]:
    lanes = character.lanes
    return {
        name: ORANGE if name == lanes.chosen else colour
        for name, colour in zip(lanes.shares, cycle(_SCHEDULE_COLOURS))
    }


def _bars(
    canvas: Canvas,
    names: Sequence[str],
    shares: Sequence[float],
    colours: Sequence[str],
    texts: Sequence[str],
) -> None:
    axes, places = canvas.axes, range(len(names))
    axes.barh(places, shares, 0.6, color=colours)
    for place, share, text in zip(places, shares, texts, strict=True):
        inside = share > 0.65
        at, side = (share - 0.015, "right") if inside else (share + 0.015, "left")
        colour = "white" if inside and colours[place] != FAINT else INK
        axes.text(at, place, text, ha=side, va="center", size=8.5, color=colour)
    axes.set_yticks(places, [printable(name) for name in names])
    axes.set(xlim=(0, 1), ylim=(max(len(names), 3) - 0.4, -0.6))
    axes.grid(False, axis="y")
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
