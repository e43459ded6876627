"""Times the loading of a graph: reading until the last edge is in, and then building."""

from contextvars import ContextVar
from dataclasses import replace
from time import perf_counter
from typing import Self

from eegraph_tune.formats.base import Loaded

_marks: ContextVar[list[float]] = ContextVar("marks")


class Stopwatch:
    def __enter__(self) -> Self:
        self._marks = [perf_counter()]
        self._token = _marks.set(self._marks)
        return self

    def __exit__(self, *_: object) -> None:
        _marks.reset(self._token)

    def stamped(self, loaded: Loaded) -> Loaded:
        """The graph that has just been loaded, with its times."""
        began, building, *_ = *self._marks, (ended := perf_counter())
        return replace(loaded, read_seconds=building - began, build_seconds=ended - building)


def begin_building() -> None:
    """Only the first call counts."""
    _marks.get([]).append(perf_counter())
