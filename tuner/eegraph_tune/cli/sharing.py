"""The commands that pass a profile on: `report`, `export`, `compare` and `import`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eegraph_tune.cli.display import note_safely
from eegraph_tune.support.options import check_choice
from eegraph_tune.support.text import counted, printable

ProfileArgument = Annotated[
    Path, typer.Argument(metavar="PROFILE", help="A profile from `recommend --output`.")
]
Output = Annotated[
    Path, typer.Option(metavar="FILE", help="The file; - is standard output.", allow_dash=True)
]

_COMPARE_FORMATS = {".txt": "text", ".csv": "csv", ".md": "markdown", ".html": "html"}


def report(
    profile: ProfileArgument,
    output: Output,
    others: Annotated[
        bool,
        typer.Option(
            "--others/--no-others", help="Compare with this machine's past workloads, by name."
        ),
    ] = False,
) -> None:
    """Write a profile up as one HTML page with charts."""
    from eegraph_tune.profiles.profile import load_whole
    from eegraph_tune.report import contents, page

    document = contents.of_profile(load_whole(profile), others, note_safely)
    _deliver(page.as_html(document).encode(), output, profile)


def export(
    profile: ProfileArgument,
    format: Annotated[
        str,
        typer.Option(
            metavar="csv|markdown|t4|shell|pin",
            help="t4 is Kernel Tuner's format; a pin is a short profile for version control.",
        ),
    ],
    output: Output = Path("-"),
) -> None:
    """Write a profile in a format that other programs read."""
    from eegraph_tune.profiles.profile import load_whole
    from eegraph_tune.report import exports

    _deliver(exports.export(load_whole(profile), format), output, profile)


def compare(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="A B ...", help="Profiles, or folders from `sweep`.")
    ],
    format: Annotated[
        str | None,
        typer.Option(metavar="text|csv|markdown|html", help="By default, as --output's suffix."),
    ] = None,
    price: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[CARD=]X[/h|/kWh]",
            help="Add each workload's cost, as at 2.5/h, 0.15/kWh or H200=3.5/h. Repeatable.",
        ),
    ] = None,
    output: Output = Path("-"),
) -> None:
    """Set profiles or sweeps side by side, with means and maxima across graphs."""
    from eegraph_tune.profiles.profile import name_of
    from eegraph_tune.report import exports
    from eegraph_tune.report.compare import tables
    from eegraph_tune.report.compare.sides import sides_of

    format = format or _COMPARE_FORMATS.get(output.suffix.lower(), "text")
    check_choice("format", format, list(_COMPARE_FORMATS.values()))
    sides = sides_of(inputs, note_safely)
    text = tables.compare(sides, price or (), format, note_safely)
    read = {Path(name_of(profile)) for side in sides for profile, _ in side.choices.values()}
    _deliver(exports.encoded(text), output, *read)


def import_(
    profiles: Annotated[
        list[Path], typer.Argument(metavar="PROFILE...", help="Profiles from any machine.")
    ],
) -> None:
    """Add profiles to `history`, and their validated runs to what `train` learns from."""
    from eegraph_tune.profiles.importing import import_profiles

    for done in import_profiles(profiles):
        path, device = printable(str(done.path)), printable(done.device)
        if done.note:
            note_safely(done.note)
        examples = f", with {counted(done.examples, 'validated run')}" if done.examples else ""
        print(f"{'Imported' if done.new else 'Already had'} {path} from {device}{examples}")


def _deliver(content: bytes, output: Path, *inputs: Path) -> None:
    from eegraph_tune.support.files import replacing

    if str(output) == "-":
        sys.stdout.buffer.write(content)
        return
    with replacing(output, inputs) as partial:
        partial.write_bytes(content)
    print(f"Wrote {output}")
