"""The threads that run a query."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from typing import Any

import numpy as np

from eegraph_tune.engines.cpu.rounds import CHUNK, EFFORT, ITEMS, ROUNDS, WIDE, buffers_of
from eegraph_tune.errors import CutOff
from eegraph_tune.support.threads import ForkSafeExecutor

GRAIN = 25_000
"""The least effort, in vertices and arcs, that repays waking a thread."""

_CHUNKS_A_THREAD = 64  # enough for the others to make up for the one that meets a hub
_LARGEST_CHUNK = 4096
_NEVER = 2**63 - 1


class ThreadPool:
    """The calling thread and its helpers. Runs one query at a time."""

    def __init__(self, threads: int, grain: int = GRAIN) -> None:
        self.threads = threads
        self._grain = grain
        self._buffers = [buffers_of(thread) for thread in range(threads)]
        self._helpers = ForkSafeExecutor(max(1, threads - 1), "eegraph-tune-cpu")

    def wide(self, least_threads: int) -> int:
        """The least effort that is shared, by a schedule that needs this many threads to gain."""
        return least_threads * self._grain if self.threads >= least_threads else _NEVER

    def run(
        self, kernel: Callable[..., None], state: tuple, counters: np.ndarray, deadline: float
    ) -> None:
        """Run rounds to the end, or raise CutOff once `time.perf_counter` passes the deadline."""
        while counters[ITEMS]:
            if time.perf_counter() >= deadline:
                raise CutOff(f"the query reached its deadline after {counters[ROUNDS]} rounds")
            if counters[EFFORT] >= counters[WIDE]:
                self._share(kernel, state, counters)
            kernel(state, counters, self._buffers[0], False)

    def _share(self, kernel: Callable[..., None], state: tuple, counters: np.ndarray) -> None:
        threads = min(self.threads, int(counters[EFFORT]) // self._grain)
        chunk = min(int(counters[ITEMS]) // (threads * _CHUNKS_A_THREAD), _LARGEST_CHUNK)
        counters[CHUNK] = max(chunk, 1)
        self.share(kernel, [(state, counters, own, True) for own in self._buffers[:threads]])

    def share(self, work: Callable[..., None], arguments: Sequence[tuple]) -> None:
        """Call `work` on a thread for each of the arguments. All take items from one list."""
        helping = []
        try:
            for given in arguments[1:]:
                helping.append(self._helpers.submit(work, *given))
            work(*arguments[0])
        finally:
            for helper in helping:
                if not helper.cancel():  # one that has not woken yet would find nothing left
                    helper.result()

    def each(self, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        """The results of at most one job a thread. All have ended when it returns or raises."""
        helping = [self._helpers.submit(job) for job in jobs[1:]]
        try:
            first = jobs[0]()
        finally:
            wait(helping)
        return [first, *(helper.result() for helper in helping)]

    def close(self) -> None:
        self._helpers.shutdown()
