"""The command line. Commands import what they need when they run, so `--help` stays quick."""

import atexit
import errno
import gc
import signal
import sys
from contextlib import suppress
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
    streams,
    sweep,
)
from eegraph_tune.errors import TuneError
from eegraph_tune.support import progress
from eegraph_tune.support.progress_bars import ProgressBars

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
sharing.register(app)
graphs.register(app)
app.command()(listings.configs)
app.command()(listings.history)
app.command()(listings.doctor)
app.command()(learning.train)
app.command()(learning.evaluate)


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Always ends in SystemExit."""
    if arguments is None:  # the process is ours; collecting costs 0.1 s in imports, and at exit
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    output_closed = sys.stdout is None
    streams.prepare()
    # Being told to stop unwinds like Ctrl-C, so that partial files are removed.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        try:
            with progress.shown_by(ProgressBars().step):
                app(arguments, prog_name="eegraph-tune")
        finally:
            signal.signal(signal.SIGTERM, previous)
            sys.stdout.flush()
    except TuneError as error:
        _fail(str(error), error.exit_status)
    except BrokenPipeError:  # the reader has all it wants
        sys.exit(1)
    except MemoryError:
        _fail("this machine ran out of memory", 1)
    except OSError as error:
        unwritten = output_closed and error.errno == errno.EBADF
        _fail("cannot write to standard output: it is closed" if unwritten else str(error), 1)
    finally:
        streams.drop_unwritable()


def _fail(message: str, status: int) -> None:
    with suppress(OSError):
        print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
