"""A chart as plain data, which needs no matplotlib until `canvas.py` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eegraph_tune.support.tables import shortened
from eegraph_tune.support.text import quantity

INK, MUTED, FAINT = "#1c2530", "#5b6774", "#b9c2cc"
BLUE, ORANGE, GREEN, ROSE, GOLD = "#2a6fbb", "#e0761c", "#1f9273", "#cf4f7f", "#d4b13f"
PART_COLOURS = {"setup": GOLD, "query": BLUE, "download": GREEN}
PART_COLOURS |= {"host": FAINT, "transfer": ROSE, "kernels": BLUE, "chosen": ORANGE, "other": BLUE}

Point = tuple[float, float]

UNKNOWN = "-"
_LONGEST_LABEL = 52


@dataclass(frozen=True)
class Axis:
    label: str
    unit: str = ""
    """`s`, `J`, `W`, `%` for a share, or none for a plain number."""
    fitted: bool = False
    """It need not start at 0, and is logarithmic if its values lie far apart."""
    rows: Sequence[str] = ()
    """On a vertical axis, the names of the rows at 0, 1, 2... from the top."""


@dataclass(frozen=True)
class Mark:
    shape: str
    """A key of `canvas.SHAPES`."""
    points: Sequence[Point]
    colour: str
    legend: str = ""
    tip: str = ""
    """Shown while the pointer rests on it."""
    label: str = ""
    """Written beside its first point."""


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    marks: Sequence[Mark]


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return UNKNOWN
    if unit == "%":
        return "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"
    return quantity(value, unit) if value else "0"


def bars(axis: Axis, rows: Mapping[str, Mapping[str, float]]) -> Chart:
    """A bar for each row, stacked from parts that `PART_COLOURS` names."""
    marks = []
    for place, (name, parts) in enumerate(rows.items()):
        reached = 0.0
        for part, value in parts.items():
            ends, tip = [(reached, place), (reached + value, place)], amount(value, axis.unit)
            marks.append(Mark("bar", ends, PART_COLOURS[part], part, f"{name}, {part}: {tip}"))
            reached += value
        label = f"{shortened(name, _LONGEST_LABEL)}: {amount(reached, axis.unit)}"
        marks.append(Mark("text", [(0, place)], INK, label=label))
    return Chart(axis, Axis("", rows=[""] * max(3, len(rows))), marks)
