"""Markdown: the recommendations, and the thesis's tables of costs relative to `async-dd`."""

from collections.abc import Callable, Iterator
from functools import partial

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.space import BASELINE, aliases
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.report import choices, schedule_table
from eegraph_tune.report.charts import UNKNOWN
from eegraph_tune.report.document import Document, Panel, Section, as_markdown, filled
from eegraph_tune.report.phrases import BASES
from eegraph_tune.report.rows import costed

_CHOICE = "recommended"
_LEGEND = (
    f"As in the EEGraph thesis, a figure below is the cost of {BASELINE} over that of the column's "
    "configuration, so higher is better. < marks a bound from a query that was cut off, and "
    f"{UNKNOWN} a figure that was not obtained."
)


def render(profile: Profile) -> str:
    sensor = f" Energy sensor: {profile['device']['energy_sensor'] or 'none'}."
    sections = [
        choices.recommendation(profile),
        choices.own_code(profile),
        Section("thesis", "The thesis's tables", _LEGEND, [*_thesis_tables(profile)]),
        schedule_table.section(profile),
    ]
    heading = f"Tuning of {profile['graph']['name']}"
    return as_markdown(Document(heading, choices.summary(profile) + sensor, sections))


def _thesis_tables(profile: Profile) -> Iterator[Panel]:
    cells: dict[str, Callable[[Json, Json], str]] = {
        f"Performance relative to {BASELINE}": partial(_ratio, "seconds"),
        f"Energy relative to {BASELINE}": partial(_ratio, "joules"),
        "Rounds and peak share of active vertices": _shape,
    }
    for basis, where in BASES.items():
        variants = dict(_variants(profile, basis))
        columns = sorted({alias for own in variants.values() for alias in own}, key=_column_order)
        for heading, cell in cells.items():
            lines = [
                [title, *(cell(own.get(alias, {}), own.get(BASELINE, {})) for alias in columns)]
                for title, own in variants.items()
            ]
            if len((table := filled([["", *columns], *lines]))[0]) > 1:
                yield Panel(f"{heading}, {where}", table=table)


def _variants(profile: Profile, basis: str) -> Iterator[tuple[str, dict[str, Json]]]:
    """Each algorithm's title, and its rows under the thesis's names."""
    for name, chosen in profile.choices.items():
        algorithm, found = ALGORITHMS.get(name), costed(profile, name, basis)
        if algorithm and (known := aliases(profile["device"]["backend"], algorithm)):
            by_name = {config.name: alias for alias, config in known.items()}
            named = [*by_name.items(), (chosen, _CHOICE)]
            yield algorithm.title, {alias: found[one] for one, alias in named if one in found}


def _column_order(alias: str) -> tuple[bool, bool, str]:
    return alias == _CHOICE, not alias.startswith(("async", "sync")), alias


def _ratio(key: str, row: Json, baseline: Json) -> str:
    if not (row.get(key) and baseline.get(key)) or baseline["obtained"] == "bound":
        return UNKNOWN
    ratio = baseline[key] / row[key]
    return "< " * (row["obtained"] == "bound") + format(ratio, ".2f" if ratio >= 0.01 else ".1g")


def _shape(row: Json, _: Json) -> str:
    rounds, share = row.get("rounds"), row.get("peak_active_share")
    if rounds is None or share is None or row["obtained"] != "measured":
        return UNKNOWN
    return f"{rounds:,}, {share:.1%}"
