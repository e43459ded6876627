"""CSV: a row for each trial and each prediction. An empty cell was not measured."""

import csv
import io
from collections.abc import Iterable, Sequence

from eegraph_tune.measure.records import PHASES
from eegraph_tune.profiles.profile import Json, Profile, queries_of
from eegraph_tune.report.exports import phrases
from eegraph_tune.report.rows import interval, phase_cost, rows

COLUMNS = (
    *("graph", "device", "algorithm", "config", "recommended", "on", "sample_index"),
    *("obtained", "status", "queries", "seconds", "seconds_low", "seconds_high"),
    *("joules", "joules_low", "joules_high", "energy_sensor", "host_joules"),
    *(f"{phase}_{unit}" for unit in ("seconds", "joules") for phase in PHASES),
    *("rounds", "peak_active_share", "reason", "parameters"),
)

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def render(profile: Profile) -> str:
    return as_csv(COLUMNS, (_cells(profile, row) for row in rows(profile)))


def as_csv(columns: Sequence[str], lines: Iterable[Json]) -> str:
    def inert(cell: object) -> object:
        """Text that a spreadsheet shows and does not run."""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([inert(line.get(column)) for column in columns] for line in lines)
    return text.getvalue()


def _cells(profile: Profile, row: Json) -> Json:
    algorithm = row["algorithm"]
    parameters = phrases.parameters(profile, algorithm)
    cells = row | {
        "graph": profile["graph"]["name"],
        "device": profile["device"]["name"],
        "recommended": "true" if profile.choices.get(algorithm) == row["config"] else "false",
        "queries": queries_of(profile, algorithm),
        "parameters": " ".join(f"{name}={value}" for name, value in parameters.items()),
    }
    for key in ("seconds", "joules"):
        cells[f"{key}_low"], cells[f"{key}_high"] = interval(row, key) or (None, None)
    for phase in PHASES:
        if (joules := phase_cost(row, phase, "joules")) is not None:
            cells[f"{phase}_joules"] = joules
            cells["energy_sensor"] = profile["device"]["energy_sensor"]
    return cells
