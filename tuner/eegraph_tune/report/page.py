"""Puts the report's parts in order, and fills the template with them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from eegraph_tune import __version__
from eegraph_tune.characterize.comparison import Comparison
from eegraph_tune.characterize.record import Character
from eegraph_tune.profiles.profile import Profile, queries_of
from eegraph_tune.report import character, costs, facts, graphs, schedule_table, workloads
from eegraph_tune.report.canvas import PageSection, Panel, styled
from eegraph_tune.report.compare.figures import ComparedSides
from eegraph_tune.report.compare.tables import tables
from eegraph_tune.report.exports import phrases
from eegraph_tune.report.exports.phrases import rows
from eegraph_tune.report.power import power
from eegraph_tune.support.text import counted, printable


def profile_page(
    profile: Profile, path: str, characters: Mapping[str, Character], comparison: Comparison
) -> str:
    with styled():
        sections = [
            *_sections(profile),
            *_character_sections(profile, path, characters),
            *workloads.sections(comparison),
        ]
    size, device = phrases.size(profile["graph"]), profile["device"]["name"]
    return _filled(
        profile=profile,
        heading=profile["graph"]["name"],
        summary=f"{size}, on {device}. Tuned for {phrases.workload(profile)}.",
        footer=_made("Tuned", profile["tool_version"], profile["created"]),
        choices=[facts.choice(profile, entry, path) for entry in profile["recommendations"]],
        baselines=any(entry["baseline"] for entry in profile["recommendations"]),
        sections=sections,
        lists={"Method": facts.method(profile), "Hardware": facts.hardware(profile)},
    )


def workloads_page(found: Character | None, comparison: Comparison) -> str:
    with styled():
        sections = [*([character.section(found)] if found else []), *workloads.sections(comparison)]
    heading, footer = "Workloads compared", f"Compared by eegraph-tune {__version__}."
    summary = f"{counted(len(comparison.workloads), 'workload')}, each an algorithm on a graph."
    if found:
        heading, summary = found.graph.name, f"{phrases.size(vars(found.graph))}."
        footer = _made("Characterised", found.tool_version, found.created)
    return _filled(profile=None, heading=heading, summary=summary, footer=footer, sections=sections)


def comparison_page(made: ComparedSides) -> str:
    sections: list[PageSection] = []
    for table in tables(made):
        panel = Panel("", "", table.caption, None, table.cells, "dense listed whole")
        sections.append(PageSection(f"compared-{len(sections)}", table.title, "", [panel], ""))
    summary = f"{counted(len(made.rows), 'choice')} on {counted(len(made.sides), 'side')}."
    footer = f"Compared by eegraph-tune {__version__}."
    return _filled(
        profile=None, heading="Profiles compared", summary=summary, footer=footer, sections=sections
    )


def _filled(**values: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(values)


def _made(verb: str, version: str, created: str) -> str:
    return f"{verb} by eegraph-tune {version} on {created[:16].replace('T', ' at ')} UTC."


def _character_sections(
    profile: Profile, path: str, characters: Mapping[str, Character]
) -> Iterator[PageSection]:
    hints = []
    for name in (entry["algorithm"] for entry in profile["recommendations"]):
        if name in characters:
            yield character.section(characters[name])
        elif command := facts.command(profile, name, path, "characterize"):
            hints.append((f"None is stored for {phrases.title(name)}. To get one:", command))
    if hints:
        yield PageSection("character", "Characterisation", "", [], "", hints=hints)


def _sections(profile: Profile) -> Iterator[PageSection]:
    entries, found = profile["recommendations"], rows(profile)
    counted = [(entry, queries_of(profile, entry["algorithm"])) for entry in entries]
    unmetered = "Energy was not measured: the device had no working sensor."
    if any(row.joules for row in found):
        unmetered = "The only energy that was measured leaves out the CPU's work."
    elif profile["device"]["energy_sensor"]:
        unmetered = "Energy was not measured; tuning with --objective energy measures it."

    yield PageSection(
        "tradeoff",
        "Time against energy",
        "Nothing beats a point on the Pareto front in both.",
        [
            costs.tradeoff(e, found, schedule_table.sharing_work(profile, e["algorithm"]))
            for e in entries
        ],
        unmetered,
    )
    by_energy = [costs.phases(entry, found, queries, "J") for entry, queries in counted]
    yield PageSection(
        "phases",
        "Cost by phase",
        "The recommendation, its closest rivals and any baseline, over the whole workload.",
        [costs.phases(entry, found, queries, "s") for entry, queries in counted]
        + [panel for panel in by_energy if panel.svg],
        "The profile holds no time of a phase.",
    )
    by_energy = [costs.accuracy(entry, found, "energy") for entry in entries]
    yield PageSection(
        "accuracy",
        "Predicted against measured",
        "On the full graph. A right prediction lies on the dashed line. Bars are 90% intervals.",
        [costs.accuracy(entry, found, "time") for entry in entries]
        + [panel for panel in by_energy if panel.svg],
        "Nothing was measured on the full graph; tuning with --validate does that."
        if profile["predictions"]
        else "No model predicted a cost, so there is nothing to compare.",
    )
    divided = [
        Panel(
            one.title, "measured", one.text, None, [schedule_table.HEADER, *one.rows], "dense whole"
        )
        for one in schedule_table.shown(profile)
    ]
    if divided:
        yield PageSection("schedules", "CPU+GPU schedules", schedule_table.LEGEND, divided, "")
    unsampled = {
        "whole": "The graph was profiled whole, so there is no sample to compare.",
        "none": "Nothing ran, so there is no sample to compare.",
    }
    yield PageSection(
        "sample",
        "Sample against full graph",
        unsampled.get(profile["sample"]["sampler"])
        or "How far the sample keeps the graph's degrees and depth.",
        [graphs.degrees(profile), graphs.depth(profile)],
        "The profile holds neither degrees nor depth.",
        graphs.comparison(profile),
    )
    yield PageSection(
        "activity",
        "Active vertices a round",
        "One query of the recommended configuration.",
        [graphs.activity(entry) for entry in entries],
        "Active vertices were not counted.",
    )
    yield PageSection(
        "power",
        "Power over time",
        "Each window repeats one phase without pause. Pale windows ran on the sample.",
        [power(profile)] if profile["power_windows"] else [],
        "The profile holds no power readings." if any(row.joules for row in found) else unmetered,
    )
