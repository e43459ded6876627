"""Runs a schedule: in each round the GPU's work is started, the CPU does its own, and they meet."""

from collections.abc import Sequence
from contextlib import ExitStack
from time import perf_counter
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS
from eegraph_tune.engines.base import QueryStats, Runner
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cuda.context import Context
from eegraph_tune.engines.hybrid.cpu_side import CpuSide
from eegraph_tune.engines.hybrid.exchange import Exchange
from eegraph_tune.engines.hybrid.gpu_side import DeviceArcs, GpuSide
from eegraph_tune.engines.hybrid.methods import MASS, SUMS, Method
from eegraph_tune.engines.hybrid.plan import HybridPlan
from eegraph_tune.engines.hybrid.schedule import Segment
from eegraph_tune.engines.hybrid.segments import InArcs
from eegraph_tune.errors import CutOff, InputError, TuneError


class HybridRunner(Runner):
    """Both processors and the exchange between them. Without `arcs` there is no CPU side."""

    def __init__(
        self,
        context: Context,
        method: Method,
        config: Config,
        plan: HybridPlan,
        held: DeviceArcs,
        arcs: InArcs | None,
    ) -> None:
        self.context, self.method, self.is_open = context, method, True
        problem = method.problem
        self._result = problem.graph.vertices, problem.algorithm.value_type(problem.graph)
        self._uses_gpu = self._uses_cpu = False
        with ExitStack() as opened:
            self.gpu = opened.enter_context(GpuSide(context, method, held, plan))
            exchange = Exchange(context, method, self.gpu, plan, bool(config.pinned))
            self.exchange = opened.enter_context(exchange)
            self.cpu = opened.enter_context(CpuSide(method, arcs)) if arcs else None
            self._opened = opened.pop_all()

    def assign(self, segments: Sequence[Segment]) -> None:
        self._uses_gpu = any(segment.processor == "gpu" for segment in segments)
        self._uses_cpu = any(segment.processor == "cpu" for segment in segments)
        self.gpu.assign(segments)
        self.exchange.assign(segments)
        if self.cpu:
            self.cpu.assign(segments)

    def reset(self, source: int, seconds: float) -> np.ndarray:
        """Give both processors the first values, and return their sums."""
        first = self.method.array_after(0)
        self.gpu.reset(first, source, seconds)
        if self.cpu:
            self.exchange.publish_all(first)
        self.context.wait()
        return self.gpu.sums

    def round(self, number: int, scalar: float, deadline: float) -> np.ndarray:
        """The stream is idle before and after, and by then the host has the GPU's values."""
        old, new = self.method.array_after(number), self.method.array_after(number + 1)
        gpu, cpu, exchange = self.gpu, self.cpu if self._uses_cpu else None, self.exchange
        mixed, sums = cpu is not None and self._uses_gpu, np.zeros(SUMS)
        if mixed and exchange.overlaps:
            exchange.fetch(old)
        if self._uses_gpu:
            gpu.sweep(old, new, scalar, deadline - perf_counter())
        if mixed and exchange.overlaps:
            exchange.publish(new)
        if cpu:
            sums = cpu.sweep(exchange.values[old], exchange.values[new], scalar, deadline)
        if mixed and not exchange.overlaps:  # the stream puts these after the GPU's sweep
            exchange.fetch(new)
            exchange.publish(new)
        if not self._uses_gpu:
            return sums
        self.context.wait()
        return sums + gpu.sums

    def query(self, source: int | None, seconds: float = LONGEST_QUERY_SECONDS) -> QueryStats:
        self._activate()
        deadline, method, vertices = perf_counter() + seconds, self.method, self._result[0]
        source, rounds = source if method.problem.algorithm.takes_source else 0, 0
        if source is None or not 0 <= source < vertices:
            raise InputError(f"{source} is not a vertex of this graph")
        try:
            sums = self.reset(source, seconds)
            while not method.done(sums, rounds):
                if rounds == method.round_cap:
                    raise CutOff(f"the query reached its round cap after {rounds} rounds")
                sums = self.round(rounds, method.scalar(sums), deadline)
                if perf_counter() >= deadline or not self.gpu.completed:
                    raise CutOff(f"the query reached its deadline after {rounds} rounds")
                rounds += 1
            if self.cpu:
                self.exchange.fetch(method.array_after(rounds))
            if not method.in_place:
                self.gpu.finish(method.array_after(rounds), sums[MASS])
        finally:
            self.context.wait()
        return QueryStats(rounds, vertices)

    def download(self) -> np.ndarray:
        self._activate()
        return self.context.transfers.download(self.gpu.pointers["values"], *self._result)

    def on_device(self) -> Any:
        self._activate()
        context, (count, value_type) = self.context, self._result
        array, pointer = context.device.new_array(count, value_type)
        size = count * value_type.itemsize
        context.device.copy(pointer, self.gpu.pointers["values"], size, context.stream)
        context.wait()
        return array

    def trace(self, source: int | None) -> list[int]:
        """Every round visits every vertex."""
        stats = self.query(source)
        return [stats.peak_active] * stats.rounds

    def _activate(self) -> None:
        if not self.is_open:
            raise TuneError("this runner is closed")
        self.context.device.activate()

    def close(self) -> None:
        self.is_open, self.cpu = False, None
        self._opened.close()
