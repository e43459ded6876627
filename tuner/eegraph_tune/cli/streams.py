"""The standard streams, which the caller may have closed or filled."""

import io
import os
import sys
from typing import Literal, TextIO


def prepare() -> None:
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


def drop_unwritable() -> None:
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
