"""Compares a card's energy counter with its power reading, once for each card and driver.

On some cards each read of the counter loses energy, and on GH200 it covers the Grace CPU too.
"""

import re
from contextlib import suppress
from pathlib import Path

from eegraph_tune.errors import TuneError
from eegraph_tune.measure.energy.nvml import Card, EnergyCounter, PowerSampler
from eegraph_tune.measure.energy.window import Sensor, SensorError, mean_power
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing

_TOLERANCE = 0.1
_WINDOW_SECONDS = 0.3, 1.0
"""The second is taken only if the first disagrees, as it may while the power is still falling."""


def remembered(card: Card) -> str | None:
    """The name of the sensor that an earlier comparison chose."""
    with suppress(OSError, ValueError):
        if (path := _path(card)) and (name := path.read_text()) in (
            EnergyCounter.name,
            PowerSampler.name,
        ):
            return name
    return None


def choose(card: Card, counter: Sensor) -> tuple[Sensor, str | None]:
    """The sensor to use, and what is wrong with the counter if that is another."""
    try:
        sampler = card.power_sampler()
    except SensorError:  # there is nothing to compare it with
        return counter, None
    fault = _fault(counter, sampler)
    chosen = sampler if fault else counter
    with suppress(OSError, TuneError):  # it is then compared again next time
        if path := _path(card):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as partial:
                partial.write_text(chosen.name)
    return chosen, fault


def _fault(counter: Sensor, sampler: PowerSampler) -> str | None:
    """The counter is polled just as it is in a trial, since polling may be what spoils it."""
    for seconds in _WINDOW_SECONDS:
        sampler.settle()
        try:
            power = mean_power(counter, seconds, sampler)
        except SensorError as error:
            return str(error)
        if not power.host_watts or abs(power.watts / power.host_watts - 1) <= _TOLERANCE:
            return None
    return f"the energy counter gave {power.watts:.0f} W while the card drew {power.host_watts:.0f}"


def _path(card: Card) -> Path | None:
    if (uuid := card.uuid()) is None:
        return None
    return host.data_folder() / "sensors" / re.sub(r"\W", "-", f"{uuid} {card.driver_version()}")
