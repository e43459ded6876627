"""Figures and names as people read them, in the terminal, the exports and the report."""

import re
from collections.abc import Iterable

from eegraph_tune.errors import InputError

MEASURES = {"time": "time", "energy": "energy", "edp": "energy x time"}
"""What each objective minimises."""

_PREFIXES = ((1e6, "M"), (1e3, "k"), (1.0, ""), (1e-3, "m"), (1e-6, "u"), (1e-9, "n"))


def quantity(value: float, unit: str) -> str:
    """Three significant digits with a metric prefix. Seconds get no prefix above one."""
    rounded = float(f"{value:.3g}")
    if unit == "s" and rounded >= 1000:
        return f"{value:,.0f} s"
    size, prefix = next((entry for entry in _PREFIXES if rounded >= entry[0]), _PREFIXES[-1])
    return f"{rounded / size:g} {prefix}{unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """With control characters, and bytes that are no UTF-8, spelt out as escapes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def joined(words: Iterable[str]) -> str:
    """As a sentence lists them: `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def parse_bytes(text: str) -> int:
    """Read a size such as `8GB` (powers of 1000), `512MiB` (powers of 1024) or `4096`."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a size; write it like 8GB, 512MiB or 4096")
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix) + 1 if prefix else 0
    return int(float(number) * (1024 if binary else 1000) ** power)


def format_bytes(count: float) -> str:
    """A size in decimal units, to three significant digits."""
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"
