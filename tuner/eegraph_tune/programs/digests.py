"""A file's identity, by its content."""

from pathlib import Path

import xxhash

_BLOCK = 1 << 20


def file_digest(path: Path) -> str | None:
    """None for anything but a readable, ordinary file."""
    hasher = xxhash.xxh3_128()
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                hasher.update(block)
    except OSError:
        return None
    return hasher.hexdigest()
