"""The CPU engine: the engine contract, met by schedules and a team of threads."""

import platform
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np

from eegraph_tune import host, space
from eegraph_tune.algorithms.base import Problem, result_bytes
from eegraph_tune.engines.base import (
    LONGEST_QUERY_SECONDS,
    DeviceInfo,
    Engine,
    EngineOptions,
    Needs,
    Placed,
    QueryStats,
    Runner,
)
from eegraph_tune.engines.cpu import compiler, kernels, modelled, rounds
from eegraph_tune.engines.cpu.algorithms import schedule_of
from eegraph_tune.engines.cpu.layout import Arcs
from eegraph_tune.engines.cpu.schedules.base import Schedule
from eegraph_tune.engines.cpu.team import Team
from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.space.config import Config
from eegraph_tune.units import format_bytes

_MODES = ("device",)


class CpuEngine(Engine):
    """Runs on every core that the process may use. The options all concern GPUs."""

    def __init__(self, options: EngineOptions, team: Team | None = None) -> None:
        self._team = team or Team(host.cores())

    def info(self) -> DeviceInfo:
        threads = self._team.threads
        name = f"{_processor()}, {threads} thread{'s' * (threads > 1)}"
        return DeviceInfo("cpu", name, f"Numba {numba.__version__}", _MODES, {})

    def kernel_hash(self) -> str:
        return compiler.source_digest()

    def modelled_hash(self) -> str:
        return modelled.digest()

    def start(self, problem: Problem, configs: Sequence[Config]) -> None:
        for config in configs:
            kernels.load(kernels.needed_by(_schedule(problem, config)))

    def precompile(self, problems: Sequence[Problem]) -> None:
        wanted = [
            kernels.needed_by(_schedule(problem, config))
            for problem in problems
            for config in space.candidates("cpu", problem, _MODES)
        ]
        kernels.fill_cache(wanted, self._team.threads)

    def needs(self, problem: Problem, config: Config) -> Needs:
        schedule = _schedule(problem, config, self._team.threads)
        wanted = schedule.state_bytes() + result_bytes(problem)
        wanted += schedule.layout().host_bytes(problem.graph)
        available, shortfall = host.available_memory(), None
        if available is not None and wanted > available:
            shortfall = (
                f"it needs {format_bytes(wanted)} of host memory beside the graph, "
                f"and {format_bytes(available)} is available"
            )
        return Needs(0, wanted, 1.0, shortfall)

    def placement(self, problem: Problem, config: Config) -> Hashable:
        return _schedule(problem, config).layout()

    def place(self, problem: Problem, config: Config) -> Placed:
        with _fitting(config):
            layout = _schedule(problem, config).layout()
            if shortfall := self.needs(problem, config).shortfall:
                raise MemoryError(shortfall)
            return _CpuPlaced(problem, layout.build(problem.graph), self._team)

    def close(self) -> None:
        self._team.close()


class _CpuPlaced(Placed):
    def __init__(self, problem: Problem, arcs: Arcs, team: Team) -> None:
        self._problem, self._arcs, self._team = problem, arcs, team

    def bind(self, config: Config) -> Runner:
        schedule = _schedule(self._problem, config, self._team.threads)
        with _fitting(config):
            state = schedule.allocate(self._arcs, self._problem.graph.vertices)
            schedule.prepare(state)
        return _CpuRunner(schedule, state, self._team)

    def close(self) -> None:
        vars(self).pop("_arcs", None)


class _CpuRunner(Runner):
    def __init__(self, schedule: Schedule, state: tuple, team: Team) -> None:
        self._schedule, self._state, self._team = schedule, state, team
        self._kernel = kernels.load(kernels.needed_by(schedule, state))
        self._board = np.zeros(rounds.SLOTS, np.int64)

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        return self._query(self._kernel, source, seconds)

    def load(self, vector: np.ndarray) -> None:
        self._schedule.load(self._state, vector)

    def trace(self, source: int | None) -> list[int]:
        counts: list[int] = []
        self._query(rounds.traced(self._kernel, counts), source, LONGEST_QUERY_SECONDS)
        return counts

    def _query(self, kernel: Callable, source: int | None, seconds: float) -> QueryStats:
        deadline = time.perf_counter() + seconds
        problem, board = self._schedule.problem, self._board
        if not problem.algorithm.takes_source:
            source = None
        elif source is None or not 0 <= source < problem.graph.vertices:
            raise ValueError(f"{problem.algorithm.title} needs a vertex as source, not {source}")
        board.fill(0)
        board[rounds.WIDE] = self._team.wide(self._schedule.least_threads())
        self._schedule.reset(self._state, board, source)
        self._team.run(kernel, self._state, board, deadline)
        return QueryStats(int(board[rounds.ROUNDS]), int(board[rounds.PEAK_ACTIVE]))

    def download(self) -> np.ndarray:
        return self._schedule.result(self._state, self._board)

    def close(self) -> None:
        vars(self).pop("_state", None)


def _schedule(problem: Problem, config: Config, threads: int = 1) -> Schedule:
    algorithm = problem.algorithm
    if reason := space.cpu.refusal(algorithm, config) or space.unsuited(problem, config):
        raise InputError(f"{config.name} cannot run {algorithm.title} on the cpu engine: {reason}")
    return replace(schedule_of(problem, config), threads=threads)


@contextmanager
def _fitting(config: Config) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise DoesNotFit(f"{config.name} does not fit: {error}") from error


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
