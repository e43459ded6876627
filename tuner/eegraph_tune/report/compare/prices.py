"""What a workload costs in money, by the card's hour and by the kilowatt-hour."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eegraph_tune.errors import InputError

_FORM = re.compile(r"(?:(?P<card>.+)=)?(?P<rate>\d{1,15}\.?\d*|\.\d+)(?:/(?P<unit>h|kwh))?", re.I)
_IN_ONE = {"h": 3600.0, "kwh": 3.6e6}
"""Seconds, or joules."""


@dataclass(frozen=True)
class Price:
    card: str
    """Part of a device's name. Empty for any."""
    rate: float
    unit: str

    @staticmethod
    def parse(text: str) -> "Price":
        if not (found := _FORM.fullmatch(text.strip())):
            raise InputError(
                f"{text!r} is not a price; write it like 2.5/h, 0.15/kWh or H200=3.5/h"
            )
        return Price(found["card"] or "", float(found["rate"]), (found["unit"] or "h").lower())

    def applies_to(self, card: str) -> bool:
        return self.card.casefold() in card.casefold()


def parse(texts: Sequence[str], cards: Sequence[str]) -> list[Price]:
    """Each must apply to one of the cards."""
    prices = [Price.parse(text) for text in texts]
    for price in prices:
        if not any(map(price.applies_to, cards)):
            known = ", ".join(dict.fromkeys(cards))
            raise InputError(f"--price names {price.card!r}, and the cards are {known}")
    return prices


def cost(
    prices: Sequence[Price], card: str, seconds: float | None, joules: float | None
) -> float | None:
    """None unless the card has a price in each unit that was given, and its figure is known."""
    total = 0.0
    for unit in {price.unit for price in prices}:
        own = [price for price in prices if price.unit == unit and price.applies_to(card)]
        amount = seconds if unit == "h" else joules
        if not own or amount is None:
            return None
        total += max(reversed(own), key=lambda price: len(price.card)).rate * amount / _IN_ONE[unit]
    return total if prices else None
