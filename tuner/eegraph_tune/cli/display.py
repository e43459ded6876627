"""Terminal output. Nothing is wrapped or read as markup, so commands can be pasted."""

import json
import sys
from collections.abc import Iterable
from typing import TextIO

import typer

from eegraph_tune.support.tables import Table, aligned
from eegraph_tune.support.text import printable


def note(*texts: str) -> None:
    """Tell the user what is not a result. It may hold control characters from a file."""
    for text in texts:
        tell(f"Note: {printable(text)}")


def tell(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_facts(title: str, facts: Iterable[Iterable[str]]) -> None:
    """A heading, and an indented table. A command in it keeps its exact text."""
    typer.secho(title, bold=True)
    print(*aligned([("", *fact) for fact in facts]), sep="\n")


def print_table(rows: Table, file: TextIO | None = None) -> None:
    print(*aligned([[printable(cell) for cell in row] for row in rows]), sep="\n", file=file)
