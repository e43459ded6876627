"""One chart: matplotlib's axes in the report's style, turned into SVG that can stand in a page."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib import style, ticker
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from eegraph_tune.support.text import printable, quantity

INK, MUTED, FAINT = "#1c2530", "#5b6774", "#b9c2cc"
BLUE, ORANGE, GREEN, ROSE = "#2a6fbb", "#e0761c", "#1f9273", "#cf4f7f"
PHASE_COLOURS = {"setup": "#d4b13f", "query": BLUE, "download": GREEN}

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
}
_LINEAR_RANGE = 8


@dataclass(frozen=True)
class Panel:
    """A chart or a table, or the sentence that stands in its place."""

    title: str
    obtained: str = ""
    """`measured`, `predicted`, `replayed` or `computed`."""
    caption: str = ""
    svg: Markup | None = None
    table: Sequence[Sequence[str]] = ()
    """With its header first."""
    style: str = ""
    """Classes in page.css."""


@dataclass(frozen=True)
class PageSection:
    key: str
    title: str
    lead: str
    panels: Sequence[Panel]
    absence: str
    """Stands for the whole section if no panel has a chart or a table."""
    table: Sequence[Sequence[str]] = ()
    hints: Sequence[tuple[str, str]] = ()
    """Sentences, each with the command that it ends in."""


@contextmanager
def styled() -> Iterator[None]:
    """Charts are drawn inside this, whatever the user's own matplotlib settings are."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        yield


class Canvas:
    def __init__(
        self, width_inches: float = 3.9, left_inches: float = 0.78, height_inches: float = 2.6
    ) -> None:
        self._figure = Figure((width_inches, height_inches))
        left, bottom = left_inches / width_inches, 0.44 / height_inches
        width, height = 1 - left - 0.22 / width_inches, 1 - bottom - 0.1 / height_inches
        self.axes = self._figure.add_axes((left, bottom, width, height))
        self._tips: dict[str, str] = {}

    def tip(self, artists: Iterable[Artist], text: str) -> None:
        """Show this text while the pointer rests on them."""
        for artist in artists:
            key = f"tip{len(self._tips)}"
            artist.set_gid(key)
            self._tips[key] = printable(text)

    def scale(self, which: Literal["x", "y"], label: str, unit: str, values: list[float]) -> None:
        """Fit an axis around positive values. It is logarithmic if they lie far apart."""
        axis = self.axes.xaxis if which == "x" else self.axes.yaxis
        low, high = min(values), max(values)
        if high / low > _LINEAR_RANGE:
            room = (high / low) ** 0.07
            self.axes.set(**{f"{which}scale": "log", f"{which}lim": (low / room, high * room)})
            steps = (1, 2, 5) if high / low < 30 else (1, 3) if high / low < 200 else (1,)
            axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=6))
            axis.set_minor_locator(ticker.NullLocator())
            label += " (log scale)"
        else:
            room = max(0.09 * (high - low), 0.03 * high)
            self.axes.set(**{f"{which}lim": (max(0, low - room), high + room)})
            axis.set_major_locator(ticker.MaxNLocator(4))
        axis.set_major_formatter(lambda value, _: quantity(value, unit) if value else "0")
        axis.set_label_text(label)

    def svg(self, description: str) -> Markup:
        """Written out again by an XML library, which escapes every text."""
        drawn = io.BytesIO()
        self._figure.savefig(drawn, format="svg", transparent=True)
        root = ElementTree.fromstring(drawn.getvalue())
        for element in list(root.iter()):
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
            element[:] = [part for part in element if not part.tag.endswith(("metadata", "style"))]
            if element.tag == "g" and (tip := self._tips.get(element.attrib.pop("id", ""))):
                ElementTree.SubElement(element, "title").text = tip
        root.attrib = {
            "viewBox": root.attrib["viewBox"],
            "role": "img",
            "aria-label": printable(description),
        }
        return Markup(ElementTree.tostring(root, encoding="unicode"))
