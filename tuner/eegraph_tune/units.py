"""Quantities as people read and type them."""

import re

from eegraph_tune.errors import InputError

_PREFIXES = "kmgt"


def parse_bytes(text: str) -> int:
    """Read a size such as `8GB` (powers of 1000), `512MiB` (powers of 1024) or `4096`."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a size; write it like 8GB, 512MiB or 4096")
    number, prefix, binary = match.groups()
    power = _PREFIXES.index(prefix) + 1 if prefix else 0
    return int(float(number) * (1024 if binary else 1000) ** power)


def format_bytes(count: float) -> str:
    """A size in decimal units, to three significant digits."""
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"
