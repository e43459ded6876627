"""Progress of long steps. Silent unless the caller installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
"""Adds finished units to a step. Safe to call from any thread."""

Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)
_reporting: ContextVar[tuple[Display, ...]] = ContextVar("reporting", default=())


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a step of `total` units: `with step("Reading", size) as advance: advance(4096)`."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda _: None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send every step opened in this block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def reporting(display: Display) -> Iterator[None]:
    """The block in which a display calls the user's code. Steps opened there are not its own."""
    token = _reporting.set((*_reporting.get(), display))
    try:
        with shown_by(None):
            yield
    finally:
        _reporting.reset(token)


def waiting_displays() -> tuple[Display, ...]:
    """The displays whose callbacks are running here. Their work waits until those return."""
    return _reporting.get()


def current_display() -> Display | None:
    return _display.get()
