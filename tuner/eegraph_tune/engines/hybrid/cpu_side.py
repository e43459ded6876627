"""The CPU's share of a round, on every core. It reads the arcs where they lie."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from eegraph_tune.engines.base import Resource
from eegraph_tune.engines.cpu.thread_pool import GRAIN, ThreadPool
from eegraph_tune.engines.hybrid import cpu_kernels
from eegraph_tune.engines.hybrid.methods import SUMS, Method
from eegraph_tune.engines.hybrid.schedule import Segment
from eegraph_tune.engines.hybrid.segments import InArcs, ranges
from eegraph_tune.support import host

_CHUNK_ARCS, _CHUNK_VERTICES = 8192, 2048
_ROW = 16
"""Figures from one thread's sums to the next, which keeps them in different cache lines."""


class CpuSide(Resource):
    def __init__(self, method: Method, arcs: InArcs) -> None:
        self._offsets, self._inputs = arcs.offsets, cpu_kernels.inputs(method, arcs)
        self._kernel = cpu_kernels.kernel_for(method)
        self._pool, self._cursor = ThreadPool(host.cores()), np.zeros(1, np.int64)
        self.assign(())

    def assign(self, segments: Sequence[Segment]) -> None:
        """Work on those of the segments that are the CPU's from now on."""
        parts = [self._chunks_of(first, end) for first, end in ranges(segments, "cpu")]
        self._chunks = np.concatenate([np.empty((0, 2), np.uint32), *parts])
        effort = sum(s.arcs + s.end - s.first for s in segments if s.processor == "cpu")
        self._sums = np.zeros((max(1, min(self._pool.threads, effort // GRAIN)), _ROW))

    def _chunks_of(self, first: int, end: int) -> np.ndarray:
        offsets = self._offsets[first : end + 1]
        marks = np.arange(int(offsets[0]), int(offsets[-1]), _CHUNK_ARCS).astype(offsets.dtype)
        by_vertices = np.append(np.arange(first, end, _CHUNK_VERTICES), end)
        bounds = np.union1d(first + np.searchsorted(offsets, marks), by_vertices)
        return np.column_stack([bounds[:-1], bounds[1:]]).astype(np.uint32)

    def sweep(self, old: np.ndarray, new: np.ndarray, scalar: float, deadline: float) -> np.ndarray:
        """One round's sums. It is left unfinished if `perf_counter` passes the deadline."""
        operands = *self._inputs, old, new, scalar

        def work(sums: np.ndarray) -> None:
            try:
                while self._kernel(self._chunks, self._cursor, operands, sums):
                    if perf_counter() >= deadline:
                        return
            finally:  # after an interruption, the other threads stop too
                self._cursor[0] = len(self._chunks)

        self._cursor[0] = 0
        self._sums.fill(0)
        self._pool.share(work, list(zip(self._sums)))
        return self._sums[:, :SUMS].sum(axis=0)

    def close(self) -> None:
        self._pool.close()
