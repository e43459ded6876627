"""`compare`: profiles and sweeps side by side."""

from collections.abc import Callable, Sequence
from pathlib import Path

from eegraph_tune.errors import InputError
from eegraph_tune.report.compare.figures import ComparedSides, compared
from eegraph_tune.report.compare.prices import Price
from eegraph_tune.report.compare.sides import sides_of
from eegraph_tune.support.options import check_choice

FORMATS = {"text": ".txt", "csv": ".csv", "markdown": ".md", "html": ".html"}
"""Each with the suffix of a file that asks for it."""


def format_of(asked: str | None, output: Path) -> str:
    if asked is None:
        return next((name for name, end in FORMATS.items() if output.suffix.lower() == end), "text")
    check_choice("format", asked, tuple(FORMATS))
    return asked


def compare(
    paths: Sequence[Path], prices: Sequence[str], note: Callable[[str], None]
) -> ComparedSides:
    """Each path is a profile or a sweep's folder."""
    rates = [Price.parse(text) for text in prices]
    sides = sides_of(paths, note)
    cards = list(dict.fromkeys(side.setting.card for side in sides))
    for price in rates:
        if not any(map(price.applies_to, cards)):
            raise InputError(f"--price names {price.card!r}, and the cards are {', '.join(cards)}")
    made = compared(sides, rates)
    for text in made.notes():
        note(text)
    return made
