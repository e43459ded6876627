"""Charts of the graph and its sample, and of how a query unfolds in one of them."""

from collections.abc import Iterator
from itertools import accumulate

from matplotlib import ticker

from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report.canvas import BLUE, ROSE, Canvas, Panel
from eegraph_tune.report.exports import phrases
from eegraph_tune.support.text import counted

_COLOURS = {"graph": BLUE, "sample": ROSE}
_NAMES = {"graph": "full graph", "sample": "sample"}
_MARKED_POINTS = 40


def degrees(profile: Profile) -> Panel:
    canvas = Canvas()
    axes = canvas.axes
    for key, structure in _structures(profile):
        counts = structure["degrees"]
        shares = [count / profile[key]["vertices"] or float("nan") for count in counts]
        canvas.tip(axes.plot(shares, "o-", color=_COLOURS[key], ms=3.5, lw=1.4), _NAMES[key])
    if not any(any(structure["degrees"]) for _, structure in _structures(profile)):
        return Panel("Degrees", caption="The profile holds no degrees.")
    axes.set(yscale="log", xlabel="out-degree", ylabel="share of the vertices")
    axes.set_ylim(min(0.05, axes.get_ylim()[0]), 1.3)
    axes.set_xlim(-0.5, max(3, axes.get_xlim()[1]))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(lambda at, _: f"{2 ** (at - 1):,.0f}" if at > 0 else "0")
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.yaxis.set_minor_locator(ticker.NullLocator())
    caption = "A point counts the degrees from its own up to twice that."
    return Panel("Degrees", "measured", caption, canvas.svg("Histograms of the degrees"))


def depth(profile: Profile) -> Panel:
    canvas, caption = Canvas(), "One line for the breadth-first search from each source."
    axes = canvas.axes
    for key, structure in _structures(profile):
        for walk in structure["traits"]["walks"]:
            hops = [end - 1 for end in accumulate(row[0] for row in walk["stretches"])]
            found = accumulate(row[1] / profile[key]["vertices"] for row in walk["stretches"])
            line = "-" if walk["complete"] else ":"
            marks = axes.plot(hops, list(found), f".{line}", color=_COLOURS[key], lw=1.2, ms=4)
            canvas.tip(marks, _NAMES[key])
        if structure["depth_is_bound"]:
            caption = (
                "A line for each source. A dotted search was stopped, so its depth is a bound."
            )
    if not axes.lines:
        return Panel("Depth", caption="The profile holds no search.")
    axes.set(xlabel="hops from the source", ylabel="vertices reached", ylim=(0, 1.03))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    return Panel("Depth", "measured", caption, canvas.svg("Vertices reached by each hop"))


def comparison(profile: Profile) -> list[list[str]]:
    """A table, with its header first."""
    columns = [["", "Vertices", "Arcs", "Mean degree", "Largest degree", "Degree skew", "Depth"]]
    for key, structure in _structures(profile):
        graph, traits = profile[key], structure["traits"]
        columns.append(
            [
                _NAMES[key].capitalize(),
                f"{graph['vertices']:,}",
                f"{graph['edges']:,}",
                f"{graph['edges'] / graph['vertices']:,.1f}",
                f"{traits['max_degree']:,}",
                f"{traits['degree_skew']:.2f}",
                f"{structure['depth']:,}{' or more' if structure['depth_is_bound'] else ''}",
            ]
        )
    return [list(row) for row in zip(*columns, strict=True)] if len(columns) > 1 else []


def activity(entry: Json) -> Panel:
    title, traced = phrases.title(entry["algorithm"]), entry["activity"]
    if not (traced and any(traced["active"])):
        return Panel(title, caption="Its active vertices were not counted.")
    key = "graph" if entry["basis"] == "measured" else "sample"
    counts, stride, canvas = traced["active"], traced["stride"], Canvas()
    rounds = [1.0 + place * stride for place in range(len(counts))]
    axes, heights = canvas.axes, [float(count) for count in counts]
    marker = "o" if len(counts) <= _MARKED_POINTS else ""
    axes.plot(rounds, heights, marker=marker, color=_COLOURS[key], ms=3.5, lw=1.4, clip_on=False)
    axes.fill_between(rounds, heights, color=_COLOURS[key], alpha=0.12, lw=0)
    axes.set(xlabel="round", ylabel="active vertices", ylim=(0, 1.06 * max(heights)))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    caption = f"{counted(traced['rounds'], 'round')} on the {_NAMES[key]}"
    caption += f"; a point is the peak of {stride:,}." if stride > 1 else "."
    if entry["config"].get("activation") == "topology":
        caption += " It is topology-driven, so every vertex is active."
    return Panel(title, "measured", caption, canvas.svg(f"{title}: active vertices a round"))


def _structures(profile: Profile) -> Iterator[tuple[str, Json]]:
    return ((key, profile[key]["structure"]) for key in _NAMES if profile[key]["structure"])
