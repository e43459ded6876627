"""What an operator says of a service: its rate, its limit on latency, and what energy costs."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from eegraph_tune.errors import InputError
from eegraph_tune.support.options import SERVICE, Values, plain

_AMOUNT = re.compile(r"\s*(\D*?)\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(.*?)\s*", re.I)
_RATES = {"": 1, "/s": 1, "/min": 1 / 60, "/h": 1 / 3600, "/day": 1 / 86400, "/week": 1 / 604800}
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1, "min": 60}
_OCCASIONAL_RATE = 0.1
_SMALLEST, _LARGEST = 1e-9, 1e9


@dataclass(frozen=True)
class Demand:
    rate: float
    """Requests a second."""
    max_latency: float = math.inf
    price: float | None = None
    """The price of a kilowatt-hour, in `currency`."""
    currency: str | None = None
    carbon: float | None = None
    """Grams of CO2 a kilowatt-hour."""
    host_watts: float | None = None

    @property
    def is_occasional(self) -> bool:
        """Whether the process could end between two requests."""
        return self.rate <= _OCCASIONAL_RATE

    @staticmethod
    def of(options: Values) -> "Demand | None":
        """From the values of the `SERVICE` options. None if no rate is given."""
        given = {one.name: one.flag for one in SERVICE if options.get(one.name) is not None}
        if "rate" not in given:
            for flag in given.values():
                raise InputError(f"{flag} describes a service, so it needs --rate")
            return None
        rate = _amount("--rate", options["rate"], _RATES, "100, 5/min or 1/day")
        latency, (price, currency) = options["max_latency"], _price(options["price"])
        for name in given.keys() & {"carbon", "host_watts"}:
            if not 0 <= options[name] <= _LARGEST:
                raise InputError(f"{given[name]} must be from 0 to {_LARGEST:g}")
        if latency is not None:
            latency = _amount("--max-latency", latency, _SECONDS, "20ms or 1.5s")
        costs = price, currency, options["carbon"], options["host_watts"]
        return Demand(rate, latency or math.inf, *costs)


def _amount(flag: str, given: object, units: Mapping[str, float], examples: str) -> float:
    """Text has one of the `units`. A Python number is in the unit that is worth 1."""
    if not isinstance(given, str):
        amount = plain(flag, given, float)
    elif (found := _AMOUNT.fullmatch(given)) and not found[1] and found[3].lower() in units:
        amount = float(found[2]) * units[found[3].lower()]
    else:
        raise InputError(f"{flag} cannot be {given!r}; write it like {examples}")
    if not _SMALLEST <= amount <= _LARGEST:
        raise InputError(f"{flag} must be from {_SMALLEST:g} to {_LARGEST:g}")
    return amount


def _price(given: object) -> tuple[float | None, str | None]:
    if given is None:
        return None, None
    found = _AMOUNT.fullmatch(
        given if isinstance(given, str) else str(plain("--price", given, float))
    )
    currency, _, unit = (found[1] + found[3] if found else "").partition("/")
    is_named = currency.isprintable() and re.fullmatch(r"[^\s\d.,-]{0,4}", currency)
    if not (found and is_named and unit.lower() in ("", "kwh") and float(found[2]) <= _LARGEST):
        raise InputError(f"--price cannot be {given!r}; write it like 0.15/kWh or 0.15EUR/kWh")
    return float(found[2]), currency or None
