"""Reads and writes the small files that the tuner keeps, with one wording for their faults."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from gzip import BadGzipFile
from pathlib import Path

from eegraph_tune.errors import InputError
from eegraph_tune.support.files import replacing

WRONG_SHAPE = (ValueError, LookupError, TypeError, OverflowError, RecursionError)
"""What JSON of the wrong shape raises."""


@contextmanager
def reading(path: Path, kind: str, remedy: str = "") -> Iterator[None]:
    """Whatever goes wrong with the file in this block becomes an InputError that names it."""
    try:
        yield
    except (*WRONG_SHAPE, EOFError, BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a {kind}, or is damaged{remedy}") from error
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error.strerror or error}") from error


def write_file(path: Path, content: bytes, inputs: Sequence[Path] = ()) -> None:
    """Whole or not at all, and never over one of the `inputs`."""
    with replacing(path, inputs) as partial:
        partial.write_bytes(content)
