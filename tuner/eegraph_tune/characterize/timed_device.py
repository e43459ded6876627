"""A GPU that notes, by its own clock, when each copy and each kernel began and ended."""

import threading
from array import array
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from eegraph_tune.engines.cuda.device import DeviceWithEvents, Grid

MOST_PENDING = 4096
"""Operations whose events have not been read. Beyond this many, the oldest are read and reused."""


class TimedDevice:
    """Passes every call on. Between `start` and `stop`, it puts an event on either side of some."""

    def __init__(self, device: DeviceWithEvents) -> None:
        self._device = device
        self._lock = threading.Lock()
        self._events: list[int] = []
        self._spare: list[int] = []
        self._pending: deque[tuple[array, int, int]] = deque()
        self._kernels, self._copies = array("d"), array("d")
        self._origin: int | None = None
        self.stream = 0
        """The engine's, on which `start` marks the origin."""
        self.last_grid: Grid | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._device, name)

    def start(self) -> None:
        self._kernels, self._copies = array("d"), array("d")
        origin = self._event()
        self._device.record(origin, self.stream)
        self._device.await_event(origin)
        self._origin = origin

    def stop(self) -> tuple[np.ndarray, np.ndarray]:
        """The kernels and the copies, as rows of a beginning and an end in seconds."""
        assert self._origin is not None
        while self._pending:
            self._read_oldest(self._origin)
        self._spare.append(self._origin)
        self._origin = None
        return np.reshape(self._kernels, (-1, 2)), np.reshape(self._copies, (-1, 2))

    def close(self) -> None:
        while self._events:
            self._device.destroy_event(self._events.pop())

    def copy(self, into: int, source: int, size: int, stream: int) -> None:
        self._timed(self._copies, self._device.copy, into, source, size, stream)

    def prefetch(self, pointer: int, size: int, stream: int) -> None:
        self._timed(self._copies, self._device.prefetch, pointer, size, stream)

    def clear(self, pointer: int, size: int, stream: int) -> None:
        self._timed(self._kernels, self._device.clear, pointer, size, stream)

    def launch(self, kernel: int, grid: Grid, args: Any, stream: int) -> None:
        self.last_grid = grid
        self._timed(self._kernels, self._device.launch, kernel, grid, args, stream)

    def _timed(self, moments: array, operation: Callable[..., None], *arguments: Any) -> None:
        """The last argument is the stream."""
        if self._origin is None:
            return operation(*arguments)
        with self._lock:
            if len(self._pending) >= MOST_PENDING:
                self._read_oldest(self._origin)
            before, after = self._event(), self._event()
        self._device.record(before, arguments[-1])
        operation(*arguments)
        self._device.record(after, arguments[-1])
        self._pending.append((moments, before, after))

    def _event(self) -> int:
        if self._spare:
            return self._spare.pop()
        self._events.append(self._device.create_event())
        return self._events[-1]

    def _read_oldest(self, origin: int) -> None:
        moments, *events = self._pending.popleft()
        self._device.await_event(events[-1])
        moments.extend(self._device.seconds_between(origin, event) for event in events)
        self._spare += events
