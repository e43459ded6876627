"""The commands that pass a profile on: `report`, `export`, `compare` and `import`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eegraph_tune.cli.display import note

ProfileArgument = Annotated[
    Path, typer.Argument(metavar="PROFILE", help="A profile from `recommend --output`.")
]


def register(app: typer.Typer) -> None:
    app.command()(report)
    app.command()(export)
    app.command()(compare)
    app.command("import")(import_)


def report(
    profile: ProfileArgument,
    output: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The HTML file; - is standard output.", allow_dash=True),
    ],
    others: Annotated[
        bool,
        typer.Option(
            "--others/--no-others", help="Compare with this machine's past workloads, by name."
        ),
    ] = False,
) -> None:
    """Write a profile up as one HTML page with charts."""
    from eegraph_tune.profiles.profile import load_whole
    from eegraph_tune.report import render
    from eegraph_tune.support.text import printable

    page = render(load_whole(profile), str(profile), others, lambda text: note(printable(text)))
    _deliver(page.encode(), output, profile)


def export(
    profile: ProfileArgument,
    format: Annotated[
        str,
        typer.Option(
            metavar="csv|markdown|t4|shell|pin",
            help="t4 is Kernel Tuner's format; a pin is a short profile for version control.",
        ),
    ],
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="The file; - is standard output.", allow_dash=True)
    ] = Path("-"),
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
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="The file; - is standard output.", allow_dash=True)
    ] = Path("-"),
) -> None:
    """Set profiles or sweeps side by side, with means and maxima across graphs."""
    from eegraph_tune.profiles.profile import name_of
    from eegraph_tune.report import compare as comparing
    from eegraph_tune.report import exports, render_comparison
    from eegraph_tune.report.compare import tables
    from eegraph_tune.support.text import printable

    write = {
        "text": tables.as_text,
        "csv": tables.as_csv,
        "markdown": tables.as_markdown,
        "html": render_comparison,
    }[comparing.format_of(format, output)]
    made = comparing.compare(inputs, price or (), lambda text: note(printable(text)))
    read = {Path(name_of(one)) for side in made.sides for one, _ in side.choices.values()}
    _deliver(exports.encoded(write(made)), output, *read)


def import_(
    profiles: Annotated[
        list[Path], typer.Argument(metavar="PROFILE...", help="Profiles from any machine.")
    ],
) -> None:
    """Add profiles to `history`, and their validated runs to what `train` learns from."""
    from eegraph_tune.profiles.importing import import_profiles
    from eegraph_tune.support.text import counted, printable

    for done in import_profiles(profiles):
        path, device = printable(str(done.path)), printable(done.device)
        if done.note:
            note(printable(done.note))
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
