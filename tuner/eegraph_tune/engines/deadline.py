"""The time that is left to a query which an engine answers in several steps."""

from time import perf_counter

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS
from eegraph_tune.errors import CutOff


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = perf_counter() + seconds

    def left(self) -> float:
        """The seconds that the next step may take. Raises CutOff if there are none."""
        if (seconds := self._end - perf_counter()) <= 0:
            raise CutOff("the query reached its deadline")
        return min(seconds, LONGEST_QUERY_SECONDS)
