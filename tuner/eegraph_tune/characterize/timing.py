"""Runs a configuration, and measures how its time divides between host, transfer and kernels."""

import threading
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.characterize.record import Split, Time
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import Engine, EngineOptions, QueryStats
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.device import DeviceWithEvents, Grid
from eegraph_tune.measure.timing import TimingEffort, repeat, timed

EFFORT = TimingEffort(least_seconds=0, most_seconds=1, relative_spread=0.1)
MOST_PENDING = 4096
"""Operations whose events have not been read. Beyond this many, the oldest are read and reused."""


class TimedDevice:
    """Wraps a GPU. Between `start` and `stop`, events time each copy and kernel by its clock."""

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
        self._kernels, self._copies, self.last_grid = array("d"), array("d"), None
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


class Pass(NamedTuple):
    """Setup, a query and a download."""

    total: Split
    phases: dict[str, Split]
    stats: QueryStats
    grid: Grid | None
    """The query's, if it launched a kernel."""


def open_gpu(number: int) -> DeviceWithEvents:
    from eegraph_tune.engines.cuda.cupy_device import CupyDevice

    return CupyDevice(number)


@contextmanager
def open_timed_engine(options: EngineOptions) -> Iterator[tuple[Engine, TimedDevice | None]]:
    """The engine, and on a GPU the device that times its work."""
    if not options.on_gpu:
        with open_engine(options) as engine:
            yield engine, None
        return
    from eegraph_tune.engines.cuda.opening import engines_on

    device = TimedDevice(open_gpu(options.device))
    with closing(device), engines_on(options, device) as cuda:
        device.stream = cuda.context.stream
        yield cuda, device


def measure(
    engine: Engine, device: TimedDevice | None, problem: Problem, config: Config, source: int | None
) -> tuple[Time, Pass]:
    """Repeat a pass after a warm-up, and keep the median one whole."""
    passes: list[Pass] = []

    def another(events: TimedDevice | None) -> float:
        passes.append(_one_pass(engine, events, problem, config, source))
        return passes[-1].total.seconds

    another(device)
    plain = repeat(lambda: another(None), EFFORT).seconds if device else None
    count = repeat(lambda: another(device), EFFORT).repeats
    ranked = sorted(passes[-count:], key=lambda one: one.total.seconds)
    middle, clock = ranked[count // 2], "cuda-events" if device else "host"
    least, most = ranked[0].total.seconds, ranked[-1].total.seconds
    return Time(middle.total, middle.phases, clock, count, least, most, plain), middle


def split_of(seconds: float, kernel_spans: np.ndarray, copy_spans: np.ndarray) -> Split:
    """A moment belongs to the kernels if one runs, else to transfer if a copy does."""
    kernels, copies = covered(kernel_spans), covered(copy_spans)
    transfer = min(copies, max(0.0, covered(np.concatenate([kernel_spans, copy_spans])) - kernels))
    host = max(0.0, seconds - kernels - transfer)  # the two clocks may differ by a tick
    return Split(host + transfer + kernels, host, transfer, kernels, copies - transfer)


def covered(spans: np.ndarray) -> float:
    """The length of the union of these intervals."""
    begins, ends = spans[np.argsort(spans[:, 0])].T
    reached = np.maximum.accumulate(np.concatenate([[-np.inf], ends]))[:-1]
    return float(np.maximum(0, ends - np.maximum(begins, reached)).sum())


def _one_pass(
    engine: Engine, device: TimedDevice | None, problem: Problem, config: Config, source: int | None
) -> Pass:
    phases = {}

    def split(phase: str, work: Callable[[], Any]) -> Any:
        if device:
            device.start()
        seconds, result = timed(work)
        kernels = seconds if phase == "query" else 0.0
        on_cpu = Split(seconds, seconds - kernels, None, kernels, None)
        phases[phase] = split_of(seconds, *device.stop()) if device else on_cpu
        return result

    with ExitStack() as stack:
        hold = stack.enter_context
        runner = split("setup", lambda: hold(hold(engine.place(problem, config)).bind(config)))
        stats = split("query", lambda: runner.query(source))
        grid = device.last_grid if device else None
        split("download", runner.download)
    columns = zip(*map(astuple, phases.values()), strict=True)
    sums: list[Any] = [None if None in column else sum(column) for column in columns]
    return Pass(Split(*sums), phases, stats, grid)
