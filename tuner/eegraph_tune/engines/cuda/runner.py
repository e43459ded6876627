"""Runs queries for one configuration on a placed graph."""

import math
import time
from contextlib import ExitStack
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem
from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.engines.base import QueryStats, Runner
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.admission import Claim
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.cuda.device import Grid
from eegraph_tune.engines.cuda.memory import Arena
from eegraph_tune.engines.cuda.programs import KernelPlan, block_of
from eegraph_tune.engines.cuda.rules import is_cooperative
from eegraph_tune.engines.cuda.transfer import Upload
from eegraph_tune.errors import CutOff, InputError, TuneError

_DONE, _RUNNING = int(abi.Outcome.DONE), int(abi.Outcome.RUNNING)

WATCHED_LAUNCH_SECONDS = 1.0
"""The longest launch on a card that drives a display. Windows allows 2 s by default."""

_WATCHED_PHASES = 32
"""Launched there between two looks at the outcome. Those after the last return at once."""

_OPERANDS = ("vector", "jumps", "pivots")
"""The arrays that `load` replaces. A kernel has one at most."""
_WRITE_IN_PLACE = {*CORE, "coloring", "mis"}


class CudaRunner(Runner):
    def __init__(
        self,
        context: Context,
        problem: Problem,
        config: Config,
        program: KernelPlan,
        graph_args: Any,
    ) -> None:
        self._context, self._problem, self._program = context, problem, program
        self._vertices, self._takes_source = problem.graph.vertices, problem.algorithm.takes_source
        self._value_type = problem.algorithm.value_type(problem.graph)
        self._shape = problem.algorithm.result_shape(problem)
        self._count, self._result_offset = math.prod(self._shape), 0
        self._trace: list[int] | None = None
        self._by_levels, self._rounds = config.direction == "switch", 0
        module = program.module(problem)
        self._is_cached = bool(config.cache)
        self._arc_bytes = 4 + graph_args.weight_bytes if config.memory == "zero-copy" else None
        held_back = config.arcs_on_host and problem.device_share < 1
        self._delay_a_byte = held_back and context.card.link_seconds_a_byte * (
            1 / problem.device_share - 1
        )
        """What a byte would take longer on the problem's share of the link."""
        self._held = ExitStack()
        self._arena = context.allocator.on_device(program.state)
        fields = program.fields | self._arena.pointers | {"report": context.report_pointer}
        self._args = abi.with_fields(graph_args, fields, abi.args_of(module.file))
        try:
            self._use_kernel(program.kernel, config)
            for name, make in program.inputs.items():
                self._upload(name, make())
            for name in program.setup_kernels:
                kernel = context.device.kernel(module, name)
                grid = Grid(self._grid.blocks, self._grid.threads, abi.BLOCK_SHARED_BYTES)
                context.device.launch(kernel, grid, self._args, context.stream)
            self._clear_control()
        except BaseException:
            self._arena.close()
            raise

    def _use_kernel(self, name: str, config: Config) -> None:
        """Queries launch this kernel of the program's module from now on."""
        device = self._context.device
        self._kernel = device.kernel(self._program.module(self._problem), name)
        self._grid = grid = self._choose_grid(config)
        resident = device.resident_blocks(self._kernel, grid.threads, grid.shared_bytes)
        self._claim = Claim(self._kernel, grid, resident) if grid.cooperative else None
        # A staged query is too costly to start twice, so under a watchdog it never loops.
        watchdog, staged = device.hardware.watchdog, config.memory == "staged"
        self._args.persistent = looping = self._grid.cooperative and not (watchdog and staged)
        self._launches, self._watched = 1 if looping else self._program.phases, watchdog and looping

    def _upload(self, name: str, array: np.ndarray) -> None:
        if array.nbytes != self._program.state[name]:
            raise TuneError(f"{len(array):,} entries do not fill the kernel's {name}")
        self._context.transfers.upload([Upload.of(array, getattr(self._open_args(), name))])

    def load(self, vector: Any) -> None:
        name = next((name for name in _OPERANDS if name in self._program.state), None)
        if name is None:
            return super().load(vector)
        if isinstance(vector, np.ndarray):
            return self._upload(name, vector)
        context, into = self._context, getattr(self._open_args(), name)
        context.device.copy(into, vector.data.ptr, self._program.state[name], context.stream)
        context.wait()

    def _choose_grid(self, config: Config) -> Grid:
        """As many blocks as the device holds at once, unless the graph has no use for them."""
        device, graph, program = self._context.device, self._problem.graph, self._program
        threads, shared = block_of(program, config, device.hardware)
        resident = device.resident_blocks(self._kernel, threads, shared)
        useful = -(-(graph.vertices + graph.edges) * program.copies // 128)
        blocks = min(resident * self._context.multiprocessors(self._problem), useful)
        return Grid(blocks, threads, shared, is_cooperative(config))

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        args, report = self._open_args(), self._context.report
        if self._takes_source:
            if source is None or not 0 <= source < self._vertices:
                raise InputError(f"{source} is not a vertex of this graph")
            args.source = source
        if self._watched and seconds > WATCHED_LAUNCH_SECONDS and self._trace is None:
            link_bytes = self._run_watched(seconds)
        else:
            link_bytes = self._run_for(seconds)
        if report.outcome != _DONE:
            self._clear_control()
            if report.outcome == abi.Outcome.STALLED:
                raise TuneError("the kernel's blocks did not all reach a barrier, so it gave up")
            limit = "its deadline" if report.outcome == abi.Outcome.LATE else "its round cap"
            raise CutOff(f"the query reached {limit} after {report.round} rounds")
        if self._program.alternates and not report.epoch & 1:
            self._result_offset = self._count * self._value_type.itemsize
        else:
            self._result_offset = 0
        self._rounds = report.round
        if self._delay_a_byte and link_bytes:
            uncached = 1 - self._is_cached * (self._problem.resident_share or 0)
            _wait_for(self._delay_a_byte * link_bytes * uncached, seconds)
        return QueryStats(report.round, report.peak, None if self._is_cached else link_bytes)

    def _run_for(self, seconds: float) -> int | None:
        """Every cooperative launch is made within this call, and has ended when it returns."""
        self._args.nanoseconds = int(min(max(seconds, 0), 1e9) * 1e9)
        self._args.fresh = 1
        admission, claim = self._context.card.admission, self._claim
        try:
            if claim:
                admission.enter(claim)
            return self._run()
        except BaseException:
            self._clear_control()
            raise
        finally:
            if claim:
                admission.leave(claim)

    def _run_watched(self, seconds: float) -> int | None:
        """Once a query proves too long for one launch, it and all later ones take one a phase."""
        link_bytes = self._run_for(WATCHED_LAUNCH_SECONDS)
        if self._context.report.outcome != abi.Outcome.LATE:
            return link_bytes
        self._clear_control()
        self._watched, self._args.persistent, self._launches = False, False, _WATCHED_PHASES
        return self._run_for(seconds - WATCHED_LAUNCH_SECONDS)

    def _run(self) -> int | None:
        """Take the query to an outcome, and return the edge bytes asked of host memory."""
        context = self._context
        while True:
            for _ in range(self._launches):
                self._launch()
            context.wait()
            if context.report.outcome != _RUNNING:
                return self._link_bytes()

    def _link_bytes(self) -> int | None:
        return None if self._arc_bytes is None else self._context.report.arcs * self._arc_bytes

    def _launch(self) -> None:
        self._context.device.launch(self._kernel, self._grid, self._args, self._context.stream)
        self._args.fresh = 0
        if self._trace is not None:
            self._note_round(self._trace)

    def _clear_control(self) -> None:
        """A query that stops within a phase leaves its counts behind."""
        context, sizes = self._context, self._program.state
        for name in ("control", *self._program.zeroed):
            context.device.clear(getattr(self._args, name), sizes[name], context.stream)
        context.wait()

    def _result_field(self) -> tuple[Any, str]:
        """The arguments of the kernel that writes the result, and the one that says where."""
        return self._open_args(), "values"

    def result_pointer(self) -> int:
        return getattr(*self._result_field()) + self._result_offset

    def download(self) -> np.ndarray:
        values, transfers = self.result_pointer(), self._context.transfers
        return transfers.download(values, self._count, self._value_type).reshape(self._shape)

    def on_device(self) -> Any:
        values, context = self.result_pointer(), self._context
        array, pointer = context.device.new_array(self._count, self._value_type)
        size = self._count * self._value_type.itemsize
        context.device.copy(pointer, values, size, context.stream)
        context.wait()
        return array.reshape(self._shape)

    def query_on_device(self, source: int | None) -> tuple[QueryStats, Any]:
        """Most kernels write straight into the new array, which saves a copy and a wait."""
        if self._problem.algorithm.name not in _WRITE_IN_PLACE:
            return super().query_on_device(source)
        args, name = self._result_field()
        array, pointer = self._context.device.new_array(self._count, self._value_type)
        own = getattr(args, name)
        setattr(args, name, pointer)
        try:
            return self.query(source), array
        finally:
            setattr(args, name, own)

    def hold(self, arena: Arena, fields: dict[str, int]) -> None:
        """Give the kernel these arguments too, and free the arena with the runner's own."""
        self._held.callback(arena.close)
        self._args = abi.with_fields(self._args, dict(fields), type(self._args))

    def trace(self, source: int | None) -> list[int]:
        """Launches each phase by itself. A staged kernel pauses every round as it is."""
        args, self._trace = self._open_args(), []
        persistent = args.persistent
        args.persistent = persistent and args.wanted != 0
        try:
            self.query(source)
            return self._trace
        finally:
            args.persistent, self._trace = persistent, None

    def _note_round(self, trace: list[int]) -> None:
        """Take the peak as the round's count, and clear it in the state that the kernel keeps."""
        context = self._context
        context.wait()
        if (closed := context.report.round - len(trace)) > 0:
            trace += [context.report.peak] + [0] * (closed - 1)
            # The control block opens with the state, each word of which takes 8 bytes there.
            context.device.clear(self._args.control + 2 * abi.State.peak.offset, 4, context.stream)

    def _open_args(self) -> Any:
        if self._args is None:
            raise TuneError("this runner is closed")
        self._context.device.activate()
        return self._args

    @property
    def is_open(self) -> bool:
        return self._args is not None

    def close(self) -> None:
        self._args = None
        self._held.close()
        self._arena.close()


def _wait_for(seconds: float, deadline: float) -> None:
    """Wait by spinning, as the wait for a kernel does, since a sleep is too coarse."""
    if seconds > deadline:
        raise CutOff("the query reached its deadline on its share of the link")
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass
