"""Writes files whole or not at all."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import xxhash

from eegraph_tune.errors import InputError, TuneError


def check_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse a destination that cannot be written or is an input. Call it before long work."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is the input; name another file to write")


@contextmanager
def replacing(path: Path, inputs: Sequence[Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block ends without error."""
    check_destination(path, inputs)
    final = path.resolve()
    partial = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        if path.exists() and not path.is_file():  # a pipe or a terminal cannot be replaced
            yield path
            return
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        kind = InputError if isinstance(error, PermissionError) else TuneError
        raise kind(f"cannot write {path}: {error.strerror or error}") from error


def file_digest(path: Path) -> str | None:
    """None for anything but a readable, ordinary file."""
    hasher = xxhash.xxh3_128()
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                hasher.update(block)
    except OSError:
        return None
    return hasher.hexdigest()
