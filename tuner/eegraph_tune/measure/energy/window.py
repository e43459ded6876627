"""Mean power over a window whose ends are aligned to a sensor's own updates.

A GPU's energy counter advances in steps, 100 ms apart on an H100, so two readings around a short
piece of work say nothing. The energy between two steps, over the time between them, does.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from statistics import stdev
from typing import Protocol

from eegraph_tune.errors import TuneError
from eegraph_tune.measure.records import Power, Readings

_INTERVAL_SECONDS = 0.08
"""The shortest interval that is told apart. A load is given as long to settle."""
_SHARP_SECONDS = 0.02
"""A step is used only if the readings before and after it are this close."""
_STUCK_SECONDS = 3.0
_POLL_SECONDS = 0.0005
_SAMPLE_SECONDS = 0.02


class SensorError(TuneError):
    """A sensor is absent or has stopped working. The message says why."""


class Sensor(Protocol):
    name: str
    stepped: bool
    """The count changes only now and then; otherwise it is current whenever it is read."""

    def joules(self) -> float:
        """Energy since some fixed moment. Raises SensorError."""


@dataclass(frozen=True)
class _Mark:
    moment: float
    joules: float


def mean_power(sensor: Sensor, seconds: float, host: Sensor | None = None) -> Power:
    """Watch a steady load that has just begun, for about `seconds` after it has settled.

    `host` is a second sensor, which is read over the same window.
    """
    intervals = _spaced(_steps(sensor) if sensor.stepped else _samples(sensor))
    marks = [next(intervals)]
    host_marks = [_read(host)] if host else []
    while len(marks) < 2 or marks[-1].moment - marks[0].moment < seconds - _SHARP_SECONDS:
        marks.append(next(intervals))
        host_marks += [_read(host)] if host else []  # a sampler knows only what it is asked
    host_watts = _watts(host_marks[0], host_marks[-1]) if host else None
    each = [_watts(*pair) for pair in pairwise(marks)]
    if min(each) <= 0:
        raise SensorError(f"the {sensor.name} sensor does not count upwards")
    spread = 2 * stdev(each) / math.sqrt(len(each)) if len(each) > 1 else None
    length = marks[-1].moment - marks[0].moment
    readings = Readings(
        round(datetime.now(UTC).timestamp() - length, 3),
        [round(last.moment - first.moment, 3) for first, last in pairwise(marks)],
        [round(watts, 2) for watts in each],
    )
    return Power(_watts(marks[0], marks[-1]), spread, length, host_watts, readings)


def _watts(first: _Mark, last: _Mark) -> float:
    return (last.joules - first.joules) / (last.moment - first.moment)


def _read(sensor: Sensor) -> _Mark:
    began = time.perf_counter()
    joules = sensor.joules()
    return _Mark((began + time.perf_counter()) / 2, joules)


def _spaced(marks: Iterator[_Mark]) -> Iterator[_Mark]:
    last = time.perf_counter()
    for mark in marks:
        if mark.moment - last >= _INTERVAL_SECONDS:
            last = mark.moment
            yield mark


def _samples(sensor: Sensor) -> Iterator[_Mark]:
    while True:
        yield _read(sensor)
        time.sleep(_SAMPLE_SECONDS)


def _steps(sensor: Sensor) -> Iterator[_Mark]:
    """The moments at which the count changes. Each reading holds the driver for milliseconds,
    so once the period is known most of it is slept through."""
    before = _read(sensor)
    changed, period, blurred = before.moment, math.inf, 0
    seen_a_step = False
    while True:
        time.sleep(_POLL_SECONDS)
        now = _read(sensor)
        if now.joules != before.joules:
            if seen_a_step:
                period = min(period, now.moment - changed)
            changed, seen_a_step = now.moment, True
            blurred = 0 if now.moment - before.moment <= _SHARP_SECONDS else blurred + 1
            if not 0 < blurred < 3:  # on a machine this busy, a blurred step has to do
                yield _Mark((before.moment + now.moment) / 2, now.joules)
            if not blurred and period < math.inf:
                time.sleep(0.7 * period)
        elif now.moment - changed > _STUCK_SECONDS:
            raise SensorError(f"the {sensor.name} sensor does not advance")
        before = now
