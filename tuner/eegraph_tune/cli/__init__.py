"""The command line's entry. It imports next to nothing until `main` can catch Ctrl-C."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Literal, TextIO

from eegraph_tune.errors import TuneError


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Always ends in SystemExit."""
    if arguments is None:  # the process is ours; collecting costs 0.1 s in imports, and at exit
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    output_closed = sys.stdout is None
    _prepare_streams()
    # Being told to stop unwinds like Ctrl-C, so that partial files are removed.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        try:
            _run(arguments)
        finally:
            signal.signal(signal.SIGTERM, previous)
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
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
        _drop_unwritable()


def _run(arguments: list[str] | None) -> None:
    from eegraph_tune.cli.commands import app
    from eegraph_tune.support import progress
    from eegraph_tune.support.progress_bars import ProgressBars

    with progress.shown_by(ProgressBars().step):
        app(arguments, prog_name="eegraph-tune")


def _fail(message: str, status: int) -> None:
    with suppress(OSError):
        print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)


def _prepare_streams() -> None:
    """Give a closed stream's descriptor to the null device, before a file of ours can take it.

    Input is then empty and notes are dropped. Writing results still fails, as they would be lost.
    """
    if sys.stdin is None:
        sys.stdin = _null(os.O_RDONLY, "r")
    if sys.stdout is None:
        sys.stdout = _null(os.O_RDONLY, "w")
    if sys.stderr is None:
        sys.stderr = _null(os.O_WRONLY, "w")
    for stream in (sys.stdout, sys.stderr):  # a vertex's or a file's name may be in any script
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _drop_unwritable() -> None:
    """Keep Python's last flush from reporting a failure again, and changing the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _null(access: int, mode: Literal["r", "w"]) -> TextIO:
    descriptor = os.open(os.devnull, access)  # the lowest that is free
    os.set_inheritable(descriptor, True)
    return os.fdopen(descriptor, mode)
