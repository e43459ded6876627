"""Writes files whole or not at all."""

import fcntl
import os
import platform
import re
import secrets
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from eegraph_tune.errors import InputError, TuneError

_PARTIAL = re.compile(r"\..+\.(?P<host>[0-9a-f]{8})?[0-9a-f]{8}\.partial", re.DOTALL)
_NO_PART = re.compile(r"[._].*|.*\.(md|json)")
"""Names that are passed over in a folder of parts."""
_ABANDONED_SECONDS = 24 * 3600


def check_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse a destination that cannot be written or is an input. Call it before long work."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is the input; name another file to write")
    for folder in (source for source in inputs if source.is_dir()):
        check_outside(path, folder)


def check_outside(path: Path, folder: Path) -> None:
    """Refuse to write into a folder of parts what the next run would read as one of them."""
    if path.resolve().is_relative_to(folder.resolve()) and not _NO_PART.fullmatch(path.name):
        raise InputError(f"{path} would be read as a part of {folder}; write it elsewhere")


@contextmanager
def replacing(path: Path, inputs: Sequence[Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block ends without error.

    A file that is replaced keeps its permissions.
    """
    check_destination(path, inputs)
    final = path.resolve()
    try:
        if path.exists() and not path.is_file():  # a pipe or a terminal cannot be replaced
            yield path
            return
        _remove_abandoned(final.parent)
        with _partial_for(final) as partial:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            _copy_permissions(final, partial)
            partial.replace(final)
    except BrokenPipeError:
        raise
    except OSError as error:
        kind = InputError if isinstance(error, PermissionError) else TuneError
        raise kind(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _partial_for(final: Path) -> Iterator[Path]:
    """A new hidden file beside `final`, with a lock that shows that its writer is alive.

    The lock is a file of its own, since over SMB a lock bars writing through other descriptors.
    """
    stem = final.name[:50]  # at four bytes a letter, the whole name is still within 255
    partial = final.with_name(f".{stem}.{_host_tag()}{secrets.token_hex(4)}.partial")
    try:
        with partial.with_suffix(".lock").open("xb") as lock:
            with suppress(OSError):  # where nothing can be locked, nothing is taken for abandoned
                fcntl.flock(lock, fcntl.LOCK_EX)
            partial.touch(0o600 if final.exists() else 0o666, exist_ok=False)
            yield partial
    finally:
        _remove(partial)


def _remove_abandoned(folder: Path) -> None:
    """Remove the partial files of writers that were killed.

    A shared file system may not show another host's locks, so that host's files must also be old.
    """
    for partial in folder.glob(".*.partial"):
        with suppress(OSError):
            named, age = _PARTIAL.fullmatch(partial.name), time.time() - partial.lstat().st_mtime
            if named and (named["host"] == _host_tag() or age > _ABANDONED_SECONDS):
                with suppress(FileNotFoundError), partial.with_suffix(".lock").open("rb+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(partial)


def _remove(partial: Path) -> None:
    partial.unlink(missing_ok=True)
    partial.with_suffix(".lock").unlink(missing_ok=True)


def _host_tag() -> str:
    return xxhash.xxh32_hexdigest(os.fsencode(platform.node()))


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    before = old.stat()
    for owner in ((-1, before.st_gid), (before.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, *owner)
    mode = before.st_mode & 0o777
    if new.stat().st_gid != before.st_gid:  # this group gets no more than everyone had
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(OSError):  # some file systems have no modes
        new.chmod(mode)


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
