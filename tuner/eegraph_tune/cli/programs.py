"""`recommend --program`: the option, and its result as text."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli.display import print_facts
from eegraph_tune.support.text import MEASURES, quantity

if TYPE_CHECKING:
    from eegraph_tune.profiles.profile import Json, Profile
    from eegraph_tune.programs.tuner import ProgramTuner
    from eegraph_tune.tune.request import Request

ProgramOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Tune your own program, which this TOML file describes."),
]


def read(path: Path, request: "Request") -> "ProgramTuner":
    """Make every check that needs no graph."""
    from eegraph_tune.programs.reading import read_program
    from eegraph_tune.programs.tuner import ProgramTuner

    tuner = ProgramTuner(read_program(path))
    tuner.check(request)
    return tuner


def show(profile: "Profile", tuner: "ProgramTuner") -> None:
    program, sample, (entry,) = tuner.program, profile["sample"], profile["recommendations"]
    drawn = f"{sample['sampler']}, {sample['vertices']:,} vertices and {sample['edges']:,} arcs"
    overview = [
        ("device", profile["device"]["name"]),
        ("sample", "none: the whole graph was profiled" if sample["sampler"] == "whole" else drawn),
        ("limits", "no learned model applies, and the program's answers are not verified"),
    ]
    print_facts(f"Tuned {program.path} for {MEASURES[profile['objective']]}", overview)
    print()
    chosen = next(one for one in program.settings if one.name == entry["config"]["name"])
    command = shlex.join(program.arguments(chosen, "GRAPH", "SOURCE"))
    facts = [*_cost(profile, entry, program.pattern is not None), *_comparisons(profile, entry)]
    print_facts(f"Best: {chosen.name}", [*facts, ("command", command)])


def _cost(profile: "Profile", entry: "Json", reported: bool) -> Iterator[tuple[str, str]]:
    from eegraph_tune.cli.summary import cost_of

    cost = cost_of(profile, entry)
    where = "on the sample" if entry["basis"] == "sample" else "on the full graph"
    if profile["queries"] > 1:
        where = f"for {profile['queries']:,} runs {where}"
    if cost["seconds"] is not None:
        origin = "as the program reports it" if reported else "the whole process"
        yield "time", f"{_figure(cost['seconds'], cost['seconds_spread'], 's')} {where}, {origin}"
    if cost["joules"] is not None:
        gpu_only = ", GPU only" if profile["device"]["backend"] == "cuda" else ""
        origin = f"the whole process ({profile['device']['energy_sensor']}{gpu_only})"
        yield "energy", f"{_figure(cost['joules'], cost['joules_spread'], 'J')} {where}, {origin}"
    if entry["ranked_by"] != profile["objective"]:
        yield "energy", "not measured; ranked by time as its proxy"


def _figure(value: float, spread: float | None, unit: str) -> str:
    return quantity(value, unit) + ("" if spread is None else f" +/- {spread / value:.1%}")


def _comparisons(profile: "Profile", entry: "Json") -> Iterator[tuple[str, str]]:
    rivals = [("baseline", entry["baseline"])] if entry["baseline"] else []
    rivals += (("" if at else "runners-up", one) for at, one in enumerate(entry["runners_up"]))
    for label, rival in rivals:
        yield label, f"{rival['relative_cost']:.2f}x {rival['config']}" + " (tie)" * rival["tie"]
    found = entry["validation"]
    if entry["basis"] == "sample":
        yield "basis", "the sample's ranking; --validate measures on the full graph"
    elif found and profile["sample"]["sampler"] != "whole":
        error = "unknown" if found["selection_error"] is None else f"{found['selection_error']:.1%}"
        bound = " or more" * (found["scope"] != "all" and found["selection_error"] is not None)
        yield "prediction", f"{found['predicted']}; selection error {error}{bound}"
