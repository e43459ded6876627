"""Terminal output. Nothing is wrapped or read as markup, so commands can be pasted."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

import typer


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(f"Note: {text}", file=sys.stderr)


def print_facts(title: str, facts: Iterable[tuple[str, str]]) -> None:
    typer.secho(title, bold=True)
    print_table([("", *fact) for fact in facts])


def print_table(rows: Sequence[Sequence[str]], file: TextIO | None = None) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip(), file=file)
