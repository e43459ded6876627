"""Figures and names as people read them, in the terminal, the exports and the report."""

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
