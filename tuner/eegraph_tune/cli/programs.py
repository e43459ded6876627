"""`recommend --program` and `--candidate`: the options, and a program's result as text."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from eegraph_tune.engines.program.program import Program
    from eegraph_tune.profiles.profile import Profile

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
    from eegraph_tune.cli import summary

    chosen = next(one for one in program.settings if one.name == profile.choices["program"])
    summary.show(profile, {}, shlex.join(program.arguments(chosen, "GRAPH", "SOURCE")))
