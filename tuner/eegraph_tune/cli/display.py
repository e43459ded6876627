"""Terminal output. Nothing is wrapped or read as markup, so commands can be pasted."""

import sys
from collections.abc import Iterable
from typing import TextIO

import typer

from eegraph_tune.support.tables import Table, aligned
from eegraph_tune.support.text import printable


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(f"Note: {text}", file=sys.stderr)


def note_safely(text: str) -> None:
    """The same, for text that may hold control characters from a file."""
    note(printable(text))


def print_facts(title: str, facts: Iterable[tuple[str, str]]) -> None:
    typer.secho(title, bold=True)
    print_table([("", *fact) for fact in facts])


def print_table(rows: Table, file: TextIO | None = None) -> None:
    print(*aligned(rows), sep="\n", file=file)
