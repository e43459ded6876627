"""Terminal output. Nothing is wrapped or read as markup, so commands can be pasted."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

import typer

from eegraph_tune.support.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(f"Note: {text}", file=sys.stderr)


class ProgressBars:
    """One bar for each open step. Draws nothing unless standard error is a terminal."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    @contextmanager
    def step(self, description: str, total: int | None) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            yield lambda _: None
            return
        if self._bars is None:
            self._bars = _new_bars()
            self._bars.start()
        bars = self._bars
        task = bars.add_task(description, total=total)
        try:
            yield lambda units: bars.advance(task, units)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()
                self._bars = None


def _new_bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,  # drawing takes processor time from the trials
    )


def print_facts(title: str, facts: Iterable[tuple[str, str]]) -> None:
    typer.secho(title, bold=True)
    print_table([("", *fact) for fact in facts])


def print_table(rows: Sequence[Sequence[str]], file: TextIO | None = None) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip(), file=file)
