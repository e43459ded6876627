"""CSV: a row for each trial and each prediction. An empty cell was not measured."""

import csv
import io

from eegraph_tune.profiles.profile import Json, Profile, queries_of
from eegraph_tune.report.exports import phrases
from eegraph_tune.report.exports.phrases import PHASES, ExportRow, rows

COLUMNS = (
    *("graph", "device", "algorithm", "config", "recommended", "on", "sample_index"),
    *("obtained", "status", "queries", "seconds", "seconds_low", "seconds_high"),
    *("joules", "joules_low", "joules_high", "energy_sensor", "host_joules"),
    *(f"{phase}_{unit}" for unit in ("seconds", "joules") for phase in PHASES),
    *("rounds", "peak_active_share", "reason", "parameters"),
)

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def render(profile: Profile) -> str:
    chosen = [(one["algorithm"], one["config"]["name"]) for one in profile["recommendations"]]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for row in rows(profile):
        cells = _cells(profile, row)
        cells["recommended"] = "true" if (row.algorithm, row.config) in chosen else "false"
        writer.writerow(inert(cells.get(column)) for column in COLUMNS)
    return text.getvalue()


def _cells(profile: Profile, row: ExportRow) -> Json:
    parameters = phrases.parameters(profile, row.algorithm)
    cells = row.entry | {
        "graph": profile["graph"]["name"],
        "device": profile["device"]["name"],
        "on": row.on,
        "obtained": row.obtained,
        "queries": queries_of(profile, row.algorithm),
        "seconds": row.seconds,
        "parameters": " ".join(f"{name}={value}" for name, value in parameters.items()),
    }
    for key, ends in (("seconds", row.seconds_interval), ("joules", row.joules_interval)):
        cells[f"{key}_low"], cells[f"{key}_high"] = ends or (None, None)
    if row.obtained != "predicted":
        for name in PHASES:
            if (phase := row.entry["phases"][name]) and phase["joules"] is not None:
                cells[f"{name}_joules"] = phase["joules"]
                cells["energy_sensor"] = profile["device"]["energy_sensor"]
    return cells


def inert(cell: object) -> object:
    """Text that a spreadsheet shows and does not run."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
