"""Every command. Each imports what it needs when it runs, so `--help` stays quick."""

from typing import Annotated

import typer

from eegraph_tune import __version__
from eegraph_tune.cli import (
    characterize,
    check,
    graphs,
    learning,
    listings,
    recommend,
    run,
    sharing,
    sweep,
)

app = typer.Typer(
    name="eegraph-tune",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"eegraph-tune {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the fastest or least energy-hungry way to run graph algorithms on your graph."""


app.command()(recommend.recommend)
app.command()(run.run)
app.command()(check.check)
app.command()(sweep.sweep)
app.command()(characterize.characterize)
app.command()(sharing.report)
app.command()(sharing.export)
app.command()(sharing.compare)
app.command("import")(sharing.import_)
graphs.register(app)
app.command()(listings.configs)
app.command()(listings.history)
app.command()(listings.doctor)
app.command()(learning.train)
app.command()(learning.evaluate)
