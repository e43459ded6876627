"""Plain text for results. Nothing is wrapped or read as markup, so commands can be pasted."""

from collections.abc import Iterable, Sequence
from typing import TextIO

import typer

from eegraph_tune.wording import counted, quantity

__all__ = ["counted", "print_facts", "print_table", "quantity"]


def print_facts(title: str, facts: Iterable[tuple[str, str]]) -> None:
    typer.secho(title, bold=True)
    print_table([("", *fact) for fact in facts])


def print_table(rows: Sequence[Sequence[str]], file: TextIO | None = None) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip(), file=file)
