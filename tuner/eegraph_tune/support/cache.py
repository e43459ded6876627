"""Compiled code on disk. A damaged file is never used, and code that nothing uses is removed."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

import xxhash

from eegraph_tune.errors import TuneError
from eegraph_tune.support.files import replacing

UNUSED_DAYS = 30

_CHECKSUM_BYTES = 8
_VERSION_FOLDER = re.compile(r"[0-9a-f]{16}(-numba.+)?")


def read(path: Path) -> bytes | None:
    """What `write` stored, or None if that is missing, cut or changed."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    return content if checksum == xxhash.xxh3_64_digest(content) else None


def write(path: Path, content: bytes) -> None:
    """A cache that cannot be written costs only time."""
    with suppress(OSError, TuneError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(content + xxhash.xxh3_64_digest(content))


def note_use(folder: Path) -> None:
    """`folder` is named for a digest of the source. Long unused ones beside it are removed."""
    with suppress(OSError):
        os.utime(folder)
        for other in folder.parent.iterdir():
            unused_days = (time.time() - other.stat().st_mtime) / 86_400
            if _VERSION_FOLDER.fullmatch(other.name) and unused_days > UNUSED_DAYS:
                shutil.rmtree(other, ignore_errors=True)
