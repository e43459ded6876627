"""A comparison as tables for people, and as CSV."""

import os
from collections.abc import Callable, Sequence

from eegraph_tune.algorithms.registry import title
from eegraph_tune.profiles.profile import Json
from eegraph_tune.report import document, facts
from eegraph_tune.report.charts import UNKNOWN
from eegraph_tune.report.compare import figures
from eegraph_tune.report.compare.figures import FIGURES
from eegraph_tune.report.compare.sides import SETTING, Side
from eegraph_tune.report.document import Document, Panel, Section, filled
from eegraph_tune.report.exports import as_csv
from eegraph_tune.support.text import MEASURES, at_least, counted, quantity

COLUMNS = (
    *("side", "statistic", "workloads", "graph", "fingerprint", "algorithm", "queries"),
    *("parameters", "config", "obtained", *FIGURES, "bounds", *SETTING),
)

_WRITERS = {"text": document.as_text, "markdown": document.as_markdown, "html": document.as_html}
_CAPTIONS = {
    "Workloads": "Each figure is of the choice, over the whole workload. The speed-up and the "
    "energy gain are the baseline's cost over the choice's.",
    "Across graphs": "Where some workloads lack a figure, brackets count those that have it.",
}


def compare(
    sides: Sequence[Side], priced_at: Sequence[str], format: str, note: Callable[[str], None]
) -> str:
    rates = figures.prices(priced_at, [side.setting["card"] for side in sides])
    rows = list(figures.workload_rows(sides, rates))
    summaries = list(figures.summary_rows(sides, rows))
    for text in figures.notes(sides, rows, bool(rates)):
        note(text)
    if format == "csv":
        lines = (row | {"bounds": " ".join(row["bounds"])} for row in (*rows, *summaries))
        return as_csv(COLUMNS, lines)
    tables = {
        "Sides": [_side_cells(side, sides) for side in sides],
        "Workloads": list(map(_workload_cells, rows)),
        "Across graphs": list(map(_summary_cells, summaries)),
    }
    sections = [_section(heading, lines) for heading, lines in tables.items() if lines]
    summary = f"{counted(len(rows), 'choice')} on {counted(len(sides), 'side')}."
    return _WRITERS[format](Document("Profiles compared", summary, sections))


def _section(heading: str, lines: Sequence[dict[str, str]]) -> Section:
    """Each line has its cells by their headings."""
    header = list(dict.fromkeys(key for line in lines for key in line))
    table = filled([header, *([line.get(key, UNKNOWN) for key in header] for line in lines)])
    panel = Panel(caption=_CAPTIONS.get(heading, ""), table=table, columns=3)
    return Section(heading.split()[0].lower(), heading, "", [panel])


def _side_cells(side: Side, sides: Sequence[Side]) -> dict[str, str]:
    """Its files are named from the folder that holds those of every side."""
    folder = os.path.commonpath([path.absolute().parent for one in sides for path in one.sources])
    setting, slowdown = side.setting, side.setting["max_slowdown"]
    within = f", within {slowdown:g}x the time" if slowdown else ""
    differ = any(one.setting["kernel_hash"] != setting["kernel_hash"] for one in sides)
    return {
        "Side": side.label,
        "Device": setting["card"],
        **{label.capitalize(): text for label, text in facts.settings(setting).items()},
        "Tuned for": MEASURES[setting["objective"]] + within,
        "Kernels": setting["kernel_hash"][:8] if differ else UNKNOWN,
        "From": ", ".join(os.path.relpath(path, folder) for path in side.sources),
    }


def _workload_cells(row: Json) -> dict[str, str]:
    details = [f"{row['queries']:,} queries"] * (row["queries"] > 1) + row["parameters"].split()
    name = title(row["algorithm"]) + (f" ({', '.join(details)})" if details else "")
    about = {"Graph": row["distinct_name"], "Algorithm": name, "Side": row["side"]}
    return about | _figure_cells(row) | {"Choice": row["config"]}


def _summary_cells(row: Json) -> dict[str, str]:
    about = {"Algorithm": title(row["algorithm"] or "all"), "Side": row["side"]}
    about |= {"Statistic": row["statistic"], "Of": f"{row['workloads']:,}"}
    return about | _figure_cells(row)


def _figure_cells(row: Json) -> dict[str, str]:
    cells = {"Basis": row["obtained"]} | dict.fromkeys(FIGURES.values(), UNKNOWN)
    for key in (key for key in FIGURES if row.get(key) is not None):
        cells[FIGURES[key]] = _shown(key, row[key], key in row["bounds"])
        if "counts" in row and row["counts"][key] < row["workloads"]:
            cells[FIGURES[key]] += f" ({row['counts'][key]:,})"
    return cells


def _shown(key: str, value: float, is_bound: bool) -> str:
    if key in ("seconds", "joules"):
        return quantity(value, "s" if key == "seconds" else "J")
    if key == "cost":
        return f"{value:,.2f}" if value >= 1 else f"{value:.3g}"
    if key == "selection_error":
        return f"over {int(100 * value):,}%" if is_bound else f"{value:.1%}"
    return at_least(value) if is_bound else f"{value:.2f}x"
