"""Plain text for results. Nothing is wrapped or read as markup, so commands can be pasted."""

from collections.abc import Iterable, Sequence

import typer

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


def print_facts(title: str, facts: Iterable[tuple[str, str]]) -> None:
    typer.secho(title, bold=True)
    print_table([("", *fact) for fact in facts])


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
