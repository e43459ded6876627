"""Draws a chart with matplotlib, as SVG that can stand in a page."""

import io
import warnings
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib import style, ticker
from matplotlib.figure import Figure

from eegraph_tune.report.charts import FAINT, INK, MUTED, Axis, Chart, Mark, amount
from eegraph_tune.support.text import printable

SHAPES: dict[str, tuple[str, dict[str, Any]]] = {
    "line": ("━", {"marker": "o", "ms": 3, "lw": 1.3}),
    "dashes": ("┅", {"ls": "--", "lw": 1.1}),
    "rule": ("─", {"lw": 1}),
    "front": ("◯", {"marker": "o", "ms": 11, "mfc": "none", "lw": 1.2}),
    "dot": ("●", {"marker": "o", "ms": 5, "alpha": 0.8, "zorder": 3}),
    "square": ("■", {"marker": "s", "ms": 6, "zorder": 4}),
    "diamond": ("◆", {"marker": "D", "ms": 6, "zorder": 4}),
    "triangle": ("△", {"marker": "^", "ms": 5, "mfc": "white", "zorder": 3}),
    "star": ("★", {"marker": "*", "ms": 15, "mec": "white", "mew": 0.6, "zorder": 5}),
    "bar": ("■", {"lw": 8, "solid_capstyle": "butt"}),
    "area": ("■", {"lw": 0, "step": "post"}),
    "text": ("", {}),
}
"""Each with its symbol in a legend, and its options for matplotlib."""

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.labelcolor": MUTED,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}
_LINEAR_RANGE = 8
_MARKED_POINTS = 40
_INCHES_A_COLUMN, _INCHES_A_ROW, _INCHES_A_LETTER = 4.1, 0.3, 0.072


def svg(chart: Chart, columns: int, description: str) -> Markup:
    """The user's own matplotlib settings do not apply."""
    drawn = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        _figure(chart, columns).savefig(drawn, format="svg", transparent=True)
    tips = {f"mark{place}": mark.tip or mark.legend for place, mark in enumerate(chart.marks)}
    root = ElementTree.fromstring(drawn.getvalue())  # written out again, every text is escaped
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        element[:] = [part for part in element if not part.tag.endswith(("metadata", "style"))]
        if element.tag == "g" and (tip := tips.get(element.attrib.pop("id", ""))):
            ElementTree.SubElement(element, "title").text = printable(tip)
    label = printable(description)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": label}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def legend(chart: Chart) -> dict[str, tuple[str, str]]:
    """The symbol and colour of each name."""
    return {one.legend: (SHAPES[one.shape][0], one.colour) for one in chart.marks if one.legend}


def _figure(chart: Chart, columns: int) -> Figure:
    rows = [printable(name) for name in chart.y.rows]
    width = _INCHES_A_COLUMN * columns
    height = max(4.2 if columns == 2 else 2.6, 0.6 + _INCHES_A_ROW * len(rows))
    left = 0.2 + _INCHES_A_LETTER * max(map(len, rows)) if rows else 0.8
    figure = Figure((width, height))
    figure.subplots_adjust(left / width, 0.45 / height, 1 - 0.25 / width, 1 - 0.1 / height)
    axes = figure.add_subplot()
    xs, ys = zip(*(point for mark in chart.marks for point in mark.points), strict=True)
    for place, mark in enumerate(chart.marks):
        _draw(axes, mark, f"mark{place}", leftwards=mark.points[0][0] > (min(xs) + max(xs)) / 2)
    _scale(axes, "x", chart.x, xs)
    if rows:
        axes.set(yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.6, -0.8))
        axes.tick_params("y", length=0, grid_alpha=0)
    else:
        _scale(axes, "y", chart.y, ys)
    return figure


def _draw(axes: Any, mark: Mark, key: str, leftwards: bool) -> None:
    options = SHAPES[mark.shape][1] | {"color": mark.colour, "gid": key}
    if len(mark.points) > _MARKED_POINTS:
        options.pop("marker", None)
    draw = axes.fill_between if mark.shape == "area" else axes.plot
    draw(*zip(*mark.points, strict=True), **options)
    if mark.label:
        offset, side = ((-2, 7), "right") if leftwards else ((2, 7), "left")
        text = {"textcoords": "offset points", "ha": side, "size": 8, "color": INK}
        axes.annotate(printable(mark.label), mark.points[0], offset, **text)


def _scale(axes: Any, which: str, wanted: Axis, values: Sequence[float]) -> None:
    axis, low, high = getattr(axes, f"{which}axis"), min(values), max(values)
    is_log = wanted.fitted and low >= 0 and high > _LINEAR_RANGE * (low or _LINEAR_RANGE)
    if is_log:
        axes.set(**{f"{which}scale": "log" if low else "symlog"})
        steps = (1, 2, 5) if high < 30 * low else (1, 3) if high < 200 * low else (1,)
        axis.get_major_locator().set_params(subs=steps, numticks=6)
        axis.set_minor_locator(ticker.NullLocator())
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5], integer=not wanted.unit))
    if not (wanted.fitted and low):
        axes.set(**{f"{which}lim": (0, 1.05 * high or 1)})
    formats = {"": ticker.EngFormatter(sep=""), "%": lambda share, _: f"{100 * share:g}%"}
    axis.set_major_formatter(formats.get(wanted.unit, lambda value, _: amount(value, wanted.unit)))
    axis.set_label_text(wanted.label + " (log scale)" * is_log)
