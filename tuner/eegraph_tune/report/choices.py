"""The sections on what a profile recommends, and on how the user's own code did."""

import math
import shlex

from eegraph_tune.algorithms.registry import ALGORITHMS, title
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import facts, phrases, rows, schedule_table
from eegraph_tune.report.charts import UNKNOWN
from eegraph_tune.report.document import Panel, Section, filled
from eegraph_tune.running.options import not_held
from eegraph_tune.support.tables import Table


def summary(profile: Profile) -> str:
    size, device = phrases.size(profile["graph"]), profile["device"]["name"]
    return f"{size}, on {device}. Tuned for {phrases.workload(profile)}."


def recommendation(profile: Profile, path: str | None = None) -> Section:
    """Given the profile's `path`, it also has each choice in detail, with its command."""
    panels = [Panel(table=table(profile, with_remarks=True), columns=3, style="choices")]
    if path is not None:
        panels += (_detail(profile, entry, path) for entry in profile["recommendations"])
    if notes := [("Note", note) for note in profile.notes]:
        panels.append(Panel(facts=notes, columns=3, style="notes"))
    return Section("recommendation", "Recommendation", "", panels)


def own_code(profile: Profile) -> Section:
    """A table of each algorithm's trials of the user's functions and program, cheapest first."""
    panels, tried = [], [row for row in rows.rows(profile) if row.get("own")]
    tried.sort(key=lambda row: (row["on"], row["seconds"] or math.inf))
    for name, chosen in profile.choices.items():
        best = {basis: rows.costed(profile, name, basis).get(chosen) for basis in phrases.BASES}
        lines = [_own(row, best[row["basis"]]) for row in tried if row["algorithm"] == name]
        header = ["Candidate", "Graph", "Status", "Time", "Energy", "Time / choice's"]
        if lines:
            panels.append(Panel(title(name), "measured", table=filled([header, *lines]), columns=3))
    return Section("own", "Your own code", "Each cost is the whole workload's.", panels)


def table(profile: Profile, with_remarks: bool) -> Table:
    """A line for each choice. A figure's remark says how sure it is, or what it is of."""
    header = ["Algorithm", "Configuration", "Basis", "Time", "Energy", "Gain over untuned"]
    lines = [[*header, "Baseline takes", "Selection error"]]
    for entry in profile["recommendations"]:
        algorithm, name, caveats = entry["algorithm"], entry["config"]["name"], []
        if entry["joules"] and name in schedule_table.sharing_work(profile, algorithm):
            caveats.append("its energy is GPU only")
        if entry["ranked_by"] != profile["objective"]:
            caveats.append("ranked by time")
        basis = phrases.OBTAINED[entry["basis"]] + (f" ({'; '.join(caveats)})" if caveats else "")
        figures = _figures(entry if with_remarks else facts.cost_of(profile, entry))
        figures.append(phrases.gain(entry))
        for found in (phrases.baseline(entry), phrases.selection_error(profile, entry)):
            figures.append(f"{found[0]} ({found[1]})" if found and found[0] else UNKNOWN)
        shown = (text if with_remarks else text.partition(" (")[0] for text in figures)
        lines.append([phrases.full_title(profile, algorithm), name, basis, *shown])
    return filled(lines)


def _own(row: Json, chosen: Json | None) -> list[str]:
    """A failure's reason is left out, since what a user's code prints may hold ids."""
    over, (time, energy) = "over " * (row["obtained"] == "bound"), _figures(row)
    ratio = UNKNOWN
    if chosen and row["seconds"] and not row["sample_index"]:
        ratio = f"{over}{row['seconds'] / chosen['seconds']:.2f}x"
    return [row["config"], row["on"], row["status"], over + time, energy, ratio]


def _figures(row: Json) -> list[str]:
    keys = rows.KEYS.values()
    return [phrases.figure(row, key, unit) if row[key] else UNKNOWN for key, unit in keys]


def _detail(profile: Profile, entry: Json, path: str) -> Panel:
    name, config, found = entry["algorithm"], entry["config"], [*facts.of_choice(profile, entry)]
    if name in ALGORITHMS and "parameters" not in config:  # a program runs by its own command
        words = [*facts.run_words(profile, name), "--profile", path]
        words += ["--candidate", "FILE.py:NAME"] if config.get("function") else []
        for lacking in not_held(profile, ALGORITHMS[name]):
            words += ["--sources" if lacking == "source" else f"--{lacking}", "FILE"]
        found.append(("run", shlex.join([*words, "--output", f"{name}.csv"])))
        if profile["reading"] is None:
            found.append(("", "Add the options with which you read the graph."))
    return Panel(f"{title(name)} in detail", facts=found, columns=3, style="folded")
