"""Runs a configuration, and measures how its time divides between host, transfer and kernels."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.characterize.record import Split, Time
from eegraph_tune.characterize.timed_device import TimedDevice
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import Engine, EngineOptions, QueryStats
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.device import DeviceWithEvents, Grid
from eegraph_tune.measure.timing import TimingEffort, repeat, timed

EFFORT = TimingEffort(least_seconds=0, most_seconds=1, relative_spread=0.1)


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
        if device:
            phases[phase] = split_of(seconds, *device.stop())
        else:
            kernels = seconds if phase == "query" else 0.0
            phases[phase] = Split(seconds, seconds - kernels, None, kernels, None)
        return result

    with ExitStack() as stack:
        hold = stack.enter_context
        runner = split("setup", lambda: hold(hold(engine.place(problem, config)).bind(config)))
        if device:
            device.last_grid = None
        stats = split("query", lambda: runner.query(source))
        split("download", runner.download)
    columns = zip(*map(astuple, phases.values()), strict=True)
    sums: list[Any] = [None if None in column else sum(column) for column in columns]
    return Pass(Split(*sums), phases, stats, device.last_grid if device else None)
