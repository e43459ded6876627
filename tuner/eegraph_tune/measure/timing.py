"""Repeats a piece of work until its time is known well enough."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import TypeVar

from eegraph_tune.measure.records import Phase

Result = TypeVar("Result")
Timed = Callable[[], float]
"""Does the work once and returns the seconds that count."""

_BLOCKS = 10
_SPREAD_PER_DEVIATION = 2 * 1.253 * 1.483
"""Two standard errors of a median, in median absolute deviations, for normal noise."""


@dataclass(frozen=True)
class TimingEffort:
    """How long to go on repeating: until the spread is small, within these limits."""

    least_seconds: float
    most_seconds: float
    relative_spread: float


ONCE = TimingEffort(0, 0.004, 0.02)
"""Work of over 10 ms is done once."""
QUICK = TimingEffort(0.002, 0.02, 0.02)
FINAL = TimingEffort(0.04, 0.12, 0.01)


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """The seconds that one call takes, and its result."""
    began = perf_counter()
    result = work()
    return perf_counter() - began, result


def summarise(times: Sequence[float]) -> Phase:
    """The median, and its spread.

    Neighbouring repeats drift together, so a long series is judged by the medians of its blocks.
    """
    size = max(1, len(times) // _BLOCKS)
    blocks = [median(times[at : at + size]) for at in range(0, len(times) - size + 1, size)]
    middle = median(blocks)
    deviation = median(abs(block - middle) for block in blocks)
    spread = _SPREAD_PER_DEVIATION * deviation / math.sqrt(len(blocks))
    return Phase(median(times), spread if len(times) > 1 else None, len(times))


def repeat(
    work: Timed, effort: TimingEffort, earlier: Sequence[float] = (), parts: int = 1
) -> Phase:
    """Time `work`, which has been warmed up. `earlier` are repeats already made.

    If a repeat's figure is the mean of several `parts`, the repeat took so many times as long.
    """
    times = list(earlier)
    began = perf_counter() - parts * sum(times)
    next_look = 5
    while True:
        spent = perf_counter() - began
        # Three repeats give a median and a spread; only very slow work makes do with fewer.
        if times and spent >= effort.most_seconds * (1 if len(times) >= 3 else 2.5):
            return summarise(times)
        if len(times) >= next_look and spent >= effort.least_seconds:
            phase = summarise(times)
            if (phase.spread or 0) <= effort.relative_spread * phase.seconds:
                return phase
            next_look = 2 * len(times)
        times.append(work())
