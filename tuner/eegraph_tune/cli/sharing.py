"""The commands that pass a profile on: `export`, `report` and `import`."""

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
        str, typer.Option(metavar="csv|markdown|t4|shell", help="t4 is Kernel Tuner's format.")
    ],
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="The file; - is standard output.", allow_dash=True)
    ] = Path("-"),
) -> None:
    """Write a profile in a format that other programs read."""
    from eegraph_tune.profiles.profile import load_whole
    from eegraph_tune.report import exports

    _deliver(exports.export(load_whole(profile), format), output, profile)


def import_(
    profiles: Annotated[
        list[Path], typer.Argument(metavar="PROFILE...", help="Profiles from any machine.")
    ],
) -> None:
    """Add profiles to `history`, and their validated runs to what `train` learns from."""
    from eegraph_tune.support.text import counted, printable
    from eegraph_tune.training.importing import import_profiles

    for done in import_profiles(profiles):
        path, device = printable(str(done.path)), printable(done.device)
        if done.note:
            note(printable(done.note))
        examples = f", with {counted(done.examples, 'validated run')}" if done.examples else ""
        print(f"{'Imported' if done.new else 'Already had'} {path} from {device}{examples}")


def _deliver(content: bytes, output: Path, profile: Path) -> None:
    from eegraph_tune.support.files import replacing

    if str(output) == "-":
        sys.stdout.buffer.write(content)
        return
    with replacing(output, [profile]) as partial:
        partial.write_bytes(content)
    print(f"Wrote {output}")
