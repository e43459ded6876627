"""Runs a configuration, and measures how its time divides between host, transfer and kernels."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple, dataclass
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.characterize.record import Split, Time
from eegraph_tune.characterize.timed_device import Spans, TimedDevice
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import Engine, EngineOptions, QueryStats
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.device import DeviceWithEvents, Grid

_MOST_PASSES = 7
_SECONDS_OF_PASSES = 3.0


@dataclass(frozen=True)
class TimedEngine:
    engine: Engine
    device: TimedDevice | None = None
    """None on the CPU."""
    stream: int = 0


@dataclass(frozen=True)
class Pass:
    """Setup, a query and a download."""

    phases: dict[str, Split]
    stats: QueryStats
    grid: Grid | None
    """The query's, if it launched a kernel."""

    @property
    def total(self) -> Split:
        columns = zip(*map(astuple, self.phases.values()), strict=True)
        sums: list[Any] = [None if None in column else sum(column) for column in columns]
        return Split(*sums)


def open_gpu(number: int) -> DeviceWithEvents:
    from eegraph_tune.engines.cuda.cupy_device import CupyDevice

    return CupyDevice(number)


@contextmanager
def open_timed_engine(options: EngineOptions) -> Iterator[TimedEngine]:
    if not options.on_gpu:
        with open_engine(options) as engine:
            yield TimedEngine(engine)
        return
    from eegraph_tune.engines.cuda.opening import engines_on

    device = TimedDevice(open_gpu(options.device))
    with closing(device), engines_on(options, device) as cuda:
        yield TimedEngine(cuda, device, cuda.context.stream)


def measure(
    timed: TimedEngine, problem: Problem, config: Config, source: int | None
) -> tuple[Time, Pass]:
    """After a warm-up, an odd number of passes, of which the median one is kept whole."""
    warm_up = _one_pass(timed, problem, config, source).total.seconds
    count = min(_MOST_PASSES, int(_SECONDS_OF_PASSES / warm_up)) | 1
    passes, plain = [], []
    for _ in range(count):
        passes.append(_one_pass(timed, problem, config, source))
        if timed.device:
            plain.append(
                _one_pass(TimedEngine(timed.engine), problem, config, source).total.seconds
            )
    passes.sort(key=lambda one: one.total.seconds)
    middle = passes[count // 2]
    time = Time(
        total=middle.total,
        phases=middle.phases,
        clock="cuda-events" if timed.device else "host",
        passes=count,
        least_seconds=passes[0].total.seconds,
        most_seconds=passes[-1].total.seconds,
        seconds_without_events=median(plain) if plain else None,
    )
    return time, middle


def split_of(seconds: float, spans: Spans) -> Split:
    """A moment belongs to the kernels if one runs, else to transfer if a copy does."""
    kernels, copies = covered(spans.kernels), covered(spans.copies)
    transfer = min(copies, max(0.0, covered(np.concatenate(spans)) - kernels))
    host = max(0.0, seconds - kernels - transfer)  # the two clocks may differ by a tick
    return Split(host + transfer + kernels, host, transfer, kernels, copies - transfer)


def covered(spans: np.ndarray) -> float:
    """The length of the union of these intervals."""
    begins, ends = spans[np.argsort(spans[:, 0])].T
    reached = np.maximum.accumulate(np.concatenate([[-np.inf], ends]))[:-1]
    return float(np.maximum(0, ends - np.maximum(begins, reached)).sum())


def _one_pass(timed: TimedEngine, problem: Problem, config: Config, source: int | None) -> Pass:
    phases, device = {}, timed.device

    def split(phase: str, work: Callable[[], Any]) -> Any:
        if device:
            device.start(timed.stream)
        began = perf_counter()
        result = work()
        seconds = perf_counter() - began
        if device:
            phases[phase] = split_of(seconds, device.stop())
        else:
            kernels = seconds if phase == "query" else 0.0
            phases[phase] = Split(seconds, seconds - kernels, None, kernels, None)
        return result

    with ExitStack() as stack:
        hold = stack.enter_context
        runner = split(
            "setup", lambda: hold(hold(timed.engine.place(problem, config)).bind(config))
        )
        if device:
            device.last_grid = None
        stats = split("query", lambda: runner.query(source))
        split("download", runner.download)
    return Pass(phases, stats, device.last_grid if device else None)
