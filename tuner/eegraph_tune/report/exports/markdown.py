"""Markdown: the recommendations, and the thesis's tables of costs relative to `async-dd`."""

import re
from collections.abc import Callable, Iterator, Sequence

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.space import BASELINE, aliases
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import schedule_table
from eegraph_tune.report.exports import phrases
from eegraph_tune.report.exports.phrases import ExportRow, rows, select
from eegraph_tune.support.text import MEASURES, printable, quantity

Variants = dict[str, dict[str, ExportRow]]
"""For each algorithm's title, its rows under the thesis's names."""

_CHOICE = "recommended"
_UNKNOWN = "-"
_LEGEND = (
    f"As in the EEGraph thesis, a figure below is the cost of {BASELINE} over that of the column's "
    "configuration, so higher is better. \\< marks a bound from a query that was cut off, and "
    f"{_UNKNOWN} a figure that was not obtained."
)


def render(profile: Profile) -> str:
    graph, device = profile["graph"], profile["device"]
    sensor = device["energy_sensor"]
    blocks = [
        f"# Tuning of {inline(graph['name'])}",
        f"{phrases.size(graph)}, on {inline(device['name'])}. "
        f"Tuned for {inline(phrases.workload(profile))}. "
        + (f"The energy sensor is {inline(sensor)}." if sensor else "There was no energy sensor."),
        _recommendations(profile),
    ]
    if tables := list(_thesis_tables(profile)):
        blocks += [_LEGEND, *tables]
    if divided := list(_schedules(profile)):
        blocks += ["## CPU+GPU schedules", schedule_table.LEGEND, *divided]
    if profile["notes"]:
        blocks += ["## Notes", "\n".join(f"- Note: {inline(note)}" for note in profile["notes"])]
    return "\n\n".join(blocks) + "\n"


def _recommendations(profile: Profile) -> str:
    def figure(entry: Json, key: str, unit: str) -> str:
        if entry[key] is None:
            return _UNKNOWN
        return f"{quantity(entry[key], unit)} ({phrases.margin(entry, key, unit)})"

    lines = [
        [
            inline(phrases.full_title(profile, entry["algorithm"])),
            inline(entry["config"]["name"]),
            f"{MEASURES[entry['ranked_by']]}, {phrases.BASES[entry['basis']]}",
            figure(entry, "seconds", "s"),
            figure(entry, "joules", "J"),
            ", ".join(filter(None, phrases.selection_error(profile, entry))),
        ]
        for entry in profile["recommendations"]
    ]
    header = "Algorithm", "Configuration", "Ranked by", "Time", "Energy", "Selection error"
    return table(header, lines)


def _schedules(profile: Profile) -> Iterator[str]:
    for one in schedule_table.shown(profile):
        yield from (f"### {inline(one.title)}", one.text, table(schedule_table.HEADER, one.rows))


def _thesis_tables(profile: Profile) -> Iterator[str]:
    found = rows(profile)
    for basis, where in phrases.BASES.items():
        variants = _variants(profile, found, basis)
        cells: dict[str, Callable[[ExportRow, ExportRow | None], str | None]] = {
            f"Performance relative to {BASELINE}": lambda row, base: _ratio(row, base, "time"),
            f"Energy relative to {BASELINE}": lambda row, base: _ratio(row, base, "energy"),
            "Rounds and peak share of active vertices": lambda row, _: _shape(row),
        }
        for heading, cell in cells.items():
            if grid := _grid(variants, cell):
                yield f"## {heading}, {where}\n\n{grid}"


def _variants(profile: Profile, found: Sequence[ExportRow], basis: str) -> Variants:
    backend, variants = profile["device"]["backend"], {}
    for entry in profile["recommendations"]:
        if (algorithm := ALGORITHMS.get(entry["algorithm"])) and aliases(backend, algorithm):
            own = select(found, algorithm.name, basis)
            by_name = {config.name: alias for alias, config in aliases(backend, algorithm).items()}
            named = [*by_name.items(), (entry["config"]["name"], _CHOICE)]
            variants[algorithm.title] = {alias: own[name] for name, alias in named if name in own}
    return variants


def _grid(
    variants: Variants, cell: Callable[[ExportRow, ExportRow | None], str | None]
) -> str | None:
    """Without the columns that would be empty; None if all would."""
    cells = {
        (title, alias): text
        for title, named in variants.items()
        for alias, row in named.items()
        if (text := cell(row, named.get(BASELINE)))
    }
    columns = sorted({alias for _, alias in cells}, key=_column_order)
    lines = [
        [title, *(cells.get((title, alias), _UNKNOWN) for alias in columns)] for title in variants
    ]
    return table(["", *columns], lines) if columns else None


def _column_order(alias: str) -> tuple[bool, bool, str]:
    return alias == _CHOICE, not alias.startswith(("async", "sync")), alias


def _ratio(row: ExportRow, baseline: ExportRow | None, objective: str) -> str | None:
    cost = row.cost(objective)
    standard = baseline.cost(objective) if baseline and baseline.obtained != "bound" else None
    if not (cost and standard):
        return None
    ratio = standard / cost
    text = f"{ratio:.2f}" if ratio >= 0.01 else f"{ratio:.1g}"
    return f"\\< {text}" if row.obtained == "bound" else text


def _shape(row: ExportRow) -> str | None:
    rounds, share = row.entry.get("rounds"), row.entry.get("peak_active_share")
    if row.obtained != "measured" or rounds is None or share is None:
        return None
    return f"{rounds:,}, {share:.1%}"


def table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *lines))


def inline(name: str) -> str:
    """Inline text with no markup, mathematics, emoji or link in it."""
    return re.sub(r"[\\`*_\[\]<>|&~$#!@:]|(?<=www)\.", r"\\\g<0>", printable(name))
