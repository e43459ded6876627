"""The CPU engine: the engine contract, met by schedules and a thread pool."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from types import ModuleType
from typing import Any

import numba
import numpy as np

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem, result_bytes
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines import space
from eegraph_tune.engines.base import (
    DeviceInfo,
    Engine,
    EngineOptions,
    MemoryPlan,
    Placed,
    QueryStats,
    Runner,
)
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu import compiler, kernels, rounds
from eegraph_tune.engines.cpu.algorithms import schedule_of
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout
from eegraph_tune.engines.cpu.many.base import host_bytes
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

_MODES = ("device",)


class CpuEngine(Engine[Config]):
    """Runs on its share of the cores that the process may use."""

    def __init__(self, options: EngineOptions, thread_pool: ThreadPool | None = None) -> None:
        self._cores = thread_pool.threads if thread_pool else host.cores()
        self._thread_pool = thread_pool or ThreadPool(max(1, int(self._cores * options.share)))

    def info(self) -> DeviceInfo:
        threads = self._cores
        name = f"{host.processor_name()}, {threads} thread{'s' * (threads > 1)}"
        return DeviceInfo("cpu", name, f"Numba {numba.__version__}", _MODES, {})

    def kernel_hash(self, algorithm: str | None = None) -> str:
        return compiler.source_digest()

    def start(self, problem: Problem, configs: Sequence[Config]) -> None:
        for config in configs:
            if problem.ends:
                _many().compile_for(problem, config)
            if not config.together:
                kernels.load(kernels.needed_by(_schedule(problem, config)))

    def precompile(self, problems: Sequence[Problem]) -> None:
        wanted = [
            kernels.needed_by(_schedule(problem, config))
            for problem in problems
            for config in space.candidates("cpu", problem, _MODES)
            if not config.together
        ]
        kernels.fill_cache(wanted, self._thread_pool.threads)

    def needs(self, problem: Problem, config: Config) -> MemoryPlan:
        if config.together:
            wanted = host_bytes(problem, config, self._thread_pool.threads)
        else:
            schedule = _schedule(problem, config, self._thread_pool.threads)
            wanted = schedule.state_bytes() + result_bytes(problem)
            wanted += schedule.layout().host_bytes(problem.graph)
        available, shortfall = host.available_memory(), None
        if available is not None and wanted > available:
            shortfall = (
                f"it needs {format_bytes(wanted)} of host memory beside the graph, "
                f"and {format_bytes(available)} is available"
            )
        return MemoryPlan(0, wanted, 1.0, shortfall)

    def placement(self, problem: Problem, config: Config) -> CpuLayout | None:
        return None if config.together else _schedule(problem, config).layout()

    def place(self, problem: Problem, config: Config) -> Placed:
        with _fitting(config):
            _check(problem, config)
            if shortfall := self.needs(problem, config).shortfall:
                raise MemoryError(shortfall)
            layout = self.placement(problem, config)
            arcs = layout.build(problem.graph) if layout else None
            return _CpuPlaced(problem, arcs, self._thread_pool)

    def close(self) -> None:
        self._thread_pool.close()


class _CpuPlaced(Placed):
    def __init__(self, problem: Problem, arcs: CpuArcs | None, thread_pool: ThreadPool) -> None:
        self._problem, self._arcs, self._thread_pool = problem, arcs, thread_pool

    def bind(self, config: Config, problem: Problem | None = None) -> Runner:
        problem = problem or self._problem
        if self._arcs is None:
            return _many().ThreadsRunner(problem, config, self._thread_pool)
        schedule = _schedule(problem, config, self._thread_pool.threads)
        with _fitting(config):
            state = schedule.allocate(self._arcs, self._problem.graph.vertices)
            schedule.prepare(state)
        return _CpuRunner(schedule, state, self._thread_pool)

    def close(self) -> None:
        vars(self).pop("_arcs", None)


class _CpuRunner(Runner):
    def __init__(self, schedule: Schedule, state: tuple, thread_pool: ThreadPool) -> None:
        self._schedule, self._state, self._thread_pool = schedule, state, thread_pool
        self._kernel = kernels.load(kernels.needed_by(schedule, state))
        self._counters = np.zeros(rounds.SLOTS, np.int64)

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        return self._query(self._kernel, source, seconds)

    def search(self, query: Query, place: int, seconds: float) -> QueryStats:
        starts = query.starts_of(place)
        return self._query(self._kernel, starts if query.nearest else starts.item(), seconds)

    def load(self, vector: np.ndarray) -> None:
        self._schedule.load(self._state, vector)

    def trace(self, source: int | None) -> list[int]:
        counts: list[int] = []
        self._query(rounds.traced(self._kernel, counts), source, LONGEST_QUERY_SECONDS)
        return counts

    def _query(self, kernel: Callable, source: Any, seconds: float) -> QueryStats:
        deadline = time.perf_counter() + seconds
        problem, counters = self._schedule.problem, self._counters
        if not problem.algorithm.takes_source:
            source = None
        elif source is None or not 0 <= np.max(source) < problem.graph.vertices:
            raise ValueError(f"{problem.algorithm.title} needs a vertex as source, not {source}")
        counters.fill(0)
        counters[rounds.WIDE] = self._thread_pool.wide(self._schedule.least_threads())
        self._schedule.reset(self._state, counters, source)
        self._thread_pool.run(kernel, self._state, counters, deadline)
        return QueryStats(int(counters[rounds.ROUNDS]), int(counters[rounds.PEAK_ACTIVE]))

    def download(self) -> np.ndarray:
        return self._schedule.result(self._state, self._counters)

    def close(self) -> None:
        vars(self).pop("_state", None)


def _many() -> ModuleType:
    """Imported only when sources are asked together."""
    from eegraph_tune.engines.cpu.many import runner

    return runner


def _check(problem: Problem, config: Config) -> None:
    algorithm = problem.algorithm
    if reason := space.refusal("cpu", algorithm, config) or space.unsuited(problem, config):
        raise InputError(f"{config.name} cannot run {algorithm.title} on the cpu engine: {reason}")


def _schedule(problem: Problem, config: Config, threads: int = 1) -> Schedule:
    _check(problem, config)
    return replace(schedule_of(problem, config), threads=threads)


@contextmanager
def _fitting(config: Config) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise DoesNotFit(f"{config.name} does not fit: {error}") from error
