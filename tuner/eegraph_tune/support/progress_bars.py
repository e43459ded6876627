"""Draws the progress of long steps."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from eegraph_tune.support.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBars:
    """One bar for each open step. Draws only on a terminal's standard error, or in a notebook."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    @contextmanager
    def step(self, description: str, total: int | None) -> Iterator[Advance]:
        if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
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
