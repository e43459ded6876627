"""A comparison as tables for people, and as CSV."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields

from eegraph_tune.report.compare.figures import FIGURES, ComparedSides, Figure, Figures
from eegraph_tune.report.compare.sides import Setting, Side
from eegraph_tune.report.exports import markdown, phrases
from eegraph_tune.report.exports.table import inert
from eegraph_tune.support.text import MEASURES, at_least, format_bytes, printable, quantity

COLUMNS = (
    *("side", "statistic", "workloads", "graph", "fingerprint", "algorithm", "queries"),
    *("parameters", "config", "obtained", *FIGURES, "bounds"),
    *(one.name for one in fields(Setting)),
)

_UNKNOWN = "-"
_HEADINGS = {
    "seconds": "Time",
    "joules": "Energy",
    "speed_up": "Speed-up",
    "energy_gain": "Energy gain",
    "selection_error": "Selection error",
    "time_ratio": "Time / A",
    "energy_ratio": "Energy / A",
    "cost": "Cost",
}


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    cells: list[list[str]]
    """With its header first."""


def tables(made: ComparedSides) -> Iterator[Table]:
    """A column that would be empty is left out."""
    header = "Side", "Device", "Power limit", "Clock", "Memory clock", "Memory cap", "Tuned for"
    several = len({side.setting.kernel_hash for side in made.sides}) > 1
    folders = [path.absolute().parent for side in made.sides for path in side.sources]
    lines = [_side_cells(side, several, os.path.commonpath(folders)) for side in made.sides]
    yield Table("Sides", "", _filled([*header, "Kernels", "From"], lines))
    lines = [
        [r.graph, r.workload.title, r.side.label, r.obtained, *_cells(r.figures), r.config]
        for r in made.rows
    ]
    yield Table(
        "Workloads",
        "Each figure is of the choice, over the whole workload. The speed-up and the energy gain "
        "are the baseline's cost over the choice's.",
        _filled(["Graph", "Algorithm", "Side", "Basis", *_HEADINGS.values(), "Choice"], lines),
    )
    lines = []
    for one in made.summaries:
        title = phrases.title(one.algorithm) if one.algorithm else "All"
        partly = {key: count for key, count in one.counts.items() if count < one.workloads}
        about = [title, one.side.label, one.statistic, f"{one.workloads:,}", one.obtained]
        lines.append([*about, *_cells(one.figures, partly)])
    if lines:
        yield Table(
            "Across graphs",
            "A number in brackets counts the workloads behind a figure that some of them lack.",
            _filled(["Algorithm", "Side", "Statistic", "Of", "Basis", *_HEADINGS.values()], lines),
        )


def as_text(made: ComparedSides) -> str:
    blocks = []
    for table in tables(made):
        rows = [[printable(cell) for cell in row] for row in table.cells]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        blocks.append("\n".join([table.title, *lines]))
    return "\n\n".join(blocks) + "\n"


def as_markdown(made: ComparedSides) -> str:
    blocks = ["# Profiles compared"]
    for table in tables(made):
        header, *lines = ([markdown.inline(cell) for cell in row] for row in table.cells)
        blocks += [f"## {table.title}", table.caption, markdown.table(header, lines)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_csv(made: ComparedSides) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)

    def write(side: Side, figures: Figures, **cells: object) -> None:
        cells |= asdict(side.setting) | {key: one.value for key, one in figures.items()}
        bounds = " ".join(key for key, one in figures.items() if one.bound)
        cells |= {"side": side.label, "bounds": bounds}
        writer.writerow(inert(cells.get(column)) for column in COLUMNS)

    for row in made.rows:
        work = row.workload
        write(
            row.side,
            row.figures,
            graph=work.graph,
            fingerprint=work.fingerprint,
            algorithm=work.algorithm,
            queries=work.queries,
            parameters=work.options,
            config=row.config,
            obtained=row.obtained,
        )
    for one in made.summaries:
        about = {"statistic": one.statistic, "workloads": one.workloads, "obtained": one.obtained}
        write(one.side, one.figures, algorithm=one.algorithm, **about)
    return text.getvalue()


def _side_cells(side: Side, with_kernels: bool, folder: str) -> list[str]:
    """Its files are named from `folder`, which holds those of every side."""
    setting = side.setting
    slowdown = f", within {setting.max_slowdown:g}x the time" if setting.max_slowdown else ""
    return [
        side.label,
        setting.card,
        f"{setting.power_limit_watts:g} W" if setting.power_limit_watts else _UNKNOWN,
        *(f"{f:,} MHz" if f else _UNKNOWN for f in (setting.clock_mhz, setting.memory_clock_mhz)),
        format_bytes(setting.memory_limit) if setting.memory_limit else _UNKNOWN,
        MEASURES[setting.objective] + slowdown,
        setting.kernel_hash[:8] if with_kernels else _UNKNOWN,
        ", ".join(os.path.relpath(path, folder) for path in side.sources),
    ]


def _cells(figures: Figures, counts: dict[str, int] | None = None) -> Iterator[str]:
    for key in _HEADINGS:
        count = f" ({counts[key]:,})" if counts and key in counts else ""
        yield _shown(key, figures[key]) + count if key in figures else _UNKNOWN


def _shown(key: str, figure: Figure) -> str:
    value = figure.value
    if key in ("seconds", "joules"):
        return quantity(value, "s" if key == "seconds" else "J")
    if key == "cost":
        return f"{value:,.2f}" if value >= 1 else f"{value:.3g}"
    if key == "selection_error":
        return f"over {int(100 * value):,}%" if figure.bound else f"{value:.1%}"
    return at_least(value) if figure.bound else f"{value:.2f}x"


def _filled(header: Sequence[str], lines: Sequence[Sequence[str]]) -> list[list[str]]:
    kept = [at for at in range(len(header)) if any(line[at] != _UNKNOWN for line in lines)]
    return [[line[at] for at in kept] for line in (header, *lines)]
