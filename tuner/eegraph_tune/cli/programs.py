"""`recommend --program` and `--candidate`: the options, and a program's result as text."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli.display import print_facts
from eegraph_tune.support.text import MEASURES, at_least

if TYPE_CHECKING:
    from eegraph_tune.engines.program.program import Program
    from eegraph_tune.profiles.profile import Json, Profile

ProgramOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Tune your own program, which this TOML file describes."),
]
CandidateOption = Annotated[
    list[str] | None,
    typer.Option(
        "--candidate",
        metavar="FILE.py:NAME",
        help="Your own function for the algorithm. Repeatable.",
    ),
]


def show(profile: "Profile", program: "Program") -> None:
    sample, (entry,) = profile["sample"], profile["recommendations"]
    drawn = f"{sample['sampler']}, {sample['vertices']:,} vertices and {sample['edges']:,} arcs"
    overview = [
        ("device", profile["device"]["name"]),
        ("sample", "none: the whole graph was profiled" if sample["sampler"] == "whole" else drawn),
        ("limits", f"no learned model applies, and the program's {program.on_answers}"),
    ]
    print_facts(f"Tuned {program.path} for {MEASURES[profile['objective']]}", overview)
    print()
    chosen = next(one for one in program.settings if one.name == entry["config"]["name"])
    command = shlex.join(program.arguments(chosen, "GRAPH", "SOURCE"))
    facts = [*_cost(profile, entry, program.pattern is not None), *_comparisons(profile, entry)]
    print_facts(f"Best: {chosen.name}", [*facts, ("command", command)])


def _cost(profile: "Profile", entry: "Json", reported: bool) -> Iterator[tuple[str, str]]:
    from eegraph_tune.cli.summary import cost_of, figure_text, on_gpu

    cost = cost_of(profile, entry)
    where = "on the sample" if entry["basis"] == "sample" else "on the full graph"
    if profile["queries"] > 1:
        where = f"for {profile['queries']:,} runs {where}"
    if cost["seconds"] is not None:
        origin = "as the program reports it" if reported else "the whole process"
        yield (
            "time",
            f"{figure_text(cost['seconds'], cost['seconds_spread'], 's')} {where}, {origin}",
        )
    if cost["joules"] is not None:
        gpu_only = ", GPU only" if on_gpu(profile) else ""
        origin = f"the whole process ({profile['device']['energy_sensor']}{gpu_only})"
        yield (
            "energy",
            f"{figure_text(cost['joules'], cost['joules_spread'], 'J')} {where}, {origin}",
        )
    if entry["ranked_by"] != profile["objective"]:
        yield "energy", "not measured; ranked by time as its proxy"


def _comparisons(profile: "Profile", entry: "Json") -> Iterator[tuple[str, str]]:
    from eegraph_tune.cli import summary

    if entry["baseline"]:
        yield "baseline", summary.rival_text(entry["baseline"])
    elif bound := entry["baseline_time_bound"]:
        yield "baseline", f"takes {at_least(bound)} the time; it was cut off"
    yield from summary.runners_up(entry)
    yield from summary.validation(profile, entry)
