"""Repeats a piece of work until its time is known well enough."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median, stdev
from time import perf_counter

from eegraph_tune.measure.records import Phase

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


QUICK = TimingEffort(0.002, 0.04, 0.02)
SHARED = TimingEffort(0.02, 0.2, 0.02)
SECOND_ROUND = TimingEffort(0.03, 0.08, 0.01)
FINAL = TimingEffort(0.15, 0.3, 0.01)
SHORT = TimingEffort(0.08, 0.08, 1)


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


def pooled(short_timings: Sequence[Phase]) -> Phase:
    """The median of timings made some time apart. Its spread covers the drift between them."""
    if len(short_timings) == 1:
        return short_timings[0]
    times = [short_timing.seconds for short_timing in short_timings]
    spread = 2 * 1.253 * stdev(times) / math.sqrt(len(times))
    return Phase(median(times), spread, sum(short_timing.repeats for short_timing in short_timings))


def repeat(work: Timed, effort: TimingEffort, earlier: Sequence[float] = ()) -> Phase:
    """Time `work`, which has been warmed up. `earlier` are repeats already made."""
    times = list(earlier)
    began = perf_counter() - sum(times)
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
