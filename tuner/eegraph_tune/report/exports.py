"""A profile in the formats that other programs read."""

import csv
import io
import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from eegraph_tune.errors import InputError
from eegraph_tune.measure.records import PHASES
from eegraph_tune.profiles.profile import Json, Profile, queries_of
from eegraph_tune.report import markdown, phrases, pin
from eegraph_tune.report.rows import interval, phase_cost, rows
from eegraph_tune.report.shareable import shareable
from eegraph_tune.support.options import check_choice

_CSV_COLUMNS = (
    *("graph", "device", "algorithm", "config", "recommended", "on", "sample_index"),
    *("obtained", "status", "queries", "seconds", "seconds_low", "seconds_high"),
    *("joules", "joules_low", "joules_high", "energy_sensor", "host_joules"),
    *(f"{phase}_{unit}" for unit in ("seconds", "joules") for phase in PHASES),
    *("rounds", "peak_active_share", "reason", "parameters"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_T4_INVALIDITY = {
    "ok": "correct",
    "cut-off": "timeout",
    "wrong": "correctness",
    "does-not-fit": "constraints",
    "failed": "runtime",
}


def export(profile: Profile, format: str) -> bytes:
    check_choice("format", format, list(FORMATS))
    # A shell's variables are for running on this machine, so they need the path and the source.
    return encoded(FORMATS[format](profile if format == "shell" else shareable(profile)))


def encoded(text: str) -> bytes:
    """UTF-8, but for a file name that was not: that gets its own bytes back."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError("the profile is damaged: a name in it is not Unicode text") from error


def as_csv(columns: Sequence[str], lines: Iterable[Json]) -> str:
    def inert(cell: object) -> object:
        """Text that a spreadsheet shows and does not run."""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([inert(line.get(column)) for column in columns] for line in lines)
    return text.getvalue()


def _csv(profile: Profile) -> str:
    """A row for each trial and each prediction. An empty cell was not measured."""
    return as_csv(_CSV_COLUMNS, (_csv_cells(profile, row) for row in rows(profile)))


def _csv_cells(profile: Profile, row: Json) -> Json:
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


def _t4(profile: Profile) -> str:
    """Kernel Tuner's T4 results. They cannot mark a prediction, so none is written."""
    results = [_t4_result(profile, trial) for trial in profile["trials"]]
    head = {"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds"}}
    return json.dumps(head | {"results": results}, indent=2) + "\n"


def _t4_result(profile: Profile, trial: Json) -> Json:
    figures = [dict(zip(("name", "value", "unit"), one, strict=True)) for one in _t4_figures(trial)]
    ranked_by = {one["algorithm"]: one["ranked_by"] for one in profile["recommendations"]}
    graph = "full" if trial["on"] == "full" else f"sample {trial['sample_index']}"
    configuration = {"algorithm": trial["algorithm"], "graph": graph, "name": trial["config"]}
    return {
        "timestamp": profile["created"],
        "configuration": configuration | phrases.parameters(profile, trial["algorithm"]),
        "times": {
            "compilation_time": 0,  # configurations are arguments to kernels that are compiled once
            "compilation": 0,
            "runtimes": [one["value"] for one in figures if one["name"] == "time"],
        },
        "invalidity": _T4_INVALIDITY[trial["status"]],
        "correctness": int(trial["status"] == "ok"),
        "objectives": [ranked_by.get(trial["algorithm"], profile["objective"])],
        "measurements": figures,
    }


def _t4_figures(trial: Json) -> Iterator[tuple[str, float, str]]:
    seconds, joules = trial["seconds"], trial["joules"]
    if trial["status"] != "ok" or seconds is None:
        return
    yield "time", 1000 * seconds, "ms"
    if joules is not None:
        yield "energy", joules, "J"
        yield "edp", joules * seconds, "J s"
    for phase in PHASES:
        if (once := trial[f"{phase}_seconds"]) is not None:
            yield f"{phase}_time", 1000 * once, "ms"


def _shell(profile: Profile) -> str:
    """Assignments for a POSIX shell to source. A figure that is unknown is the empty string."""
    lines: dict[str, str] = {}
    for key, value in _shell_variables(profile):
        name = "EEGRAPH_TUNE_" + re.sub("[^A-Z0-9]", "_", key.upper())
        text = "" if value is None else str(value)
        if "\0" in text:
            raise InputError(f"{name} would hold a NUL character, which a shell variable cannot")
        if name in lines:
            raise InputError(f"two of the profile's values would both be called {name}")
        lines[name] = f"{name}={shlex.quote(text)}\n"
    return "".join(lines.values())


def _shell_variables(profile: Profile) -> Iterator[tuple[str, object]]:
    entries = profile["recommendations"]
    yield "graph", profile["graph"]["name"]
    yield "fingerprint", profile["graph"]["fingerprint"]
    yield "backend", profile["device"]["backend"]
    yield "objective", profile["objective"]
    yield "queries", profile["queries"]
    yield "source", next(iter(profile["workload"]["sources"]), None)
    yield "algorithms", " ".join(entry["algorithm"] for entry in entries)
    for entry in entries:
        algorithm = entry["algorithm"]
        yield f"{algorithm}_config", entry["config"]["name"]
        for key, value in entry["config"].get("parameters", {}).items():
            yield f"parameter_{key}", str(value).lower() if isinstance(value, bool) else value
        for key, value in phrases.parameters(profile, algorithm).items():
            yield f"{algorithm}_{'assumed_' * (key in phrases.assumed(profile))}{key}", value
        for key in ("basis", "seconds", "joules"):
            yield f"{algorithm}_{key}", entry[key]


FORMATS: dict[str, Callable[[Profile], str]] = {
    "csv": _csv,
    "markdown": markdown.render,
    "t4": _t4,
    "shell": _shell,
    "pin": pin.render,
}
