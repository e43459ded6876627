"""A limit on the time spent measuring."""

import math
from time import monotonic

_LEAST_DEADLINE_SECONDS = 0.0005


class Budget:
    """Runs from the moment it is made. With no seconds given it never ends."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - monotonic())

    def part(self, share: float) -> "Budget":
        """A share of what is left. What the part does not use stays with the whole."""
        return Budget(self.left * share)

    def deadline(self, seconds: float) -> float:
        """As much of `seconds` as the budget can afford, but long enough to mean something."""
        return max(min(seconds, self.left), _LEAST_DEADLINE_SECONDS)
