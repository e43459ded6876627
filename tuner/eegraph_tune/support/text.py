"""Figures and names as people read them, in the terminal, the exports and the report."""

import math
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


def at_least(multiple: float) -> str:
    """A lower bound on a multiple, rounded down so that it still is one."""
    digits = 1 if multiple < 10 else 0
    return f"over {math.floor(multiple * 10**digits) / 10**digits:,.{digits}f}x"


def selection_error_text(
    error: float, spread: float | None, scope: str, cut_off: bool
) -> tuple[str, str]:
    """The figure with its noise, and what it was measured against."""
    field = "all candidates" if scope == "all" else "those raced"
    if cut_off:
        return f"over {math.floor(100 * error):,}%", "as the prediction was cut off"
    if error == 0:
        return "0.0%", f"the best measured of {field}"
    if spread is None:
        return f"{error:.1%}", f"spread unknown, against {field}"
    noise = "within noise, " if error <= spread else ""
    return f"{error:.1%} +/- {spread:.1%}", f"{noise}against {field}"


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
