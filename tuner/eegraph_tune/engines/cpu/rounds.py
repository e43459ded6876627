"""The loop that every schedule runs in: work through a round's items, then advance to the next.

Threads meet on an array of *counters*. One thread runs thin rounds back to back inside the kernel,
and returns to Python only when a round is wide enough to share or it is time to look at the clock.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from eegraph_tune.engines.cpu.atomics import fetch_add
from eegraph_tune.engines.cpu.compiler import Array, compiled

# The counters. These describe the coming round:
ITEMS = 0  # how many things it works through; 0 when the query is over
EFFORT = 1  # roughly how many vertices and arcs it touches
PHASE = 2  # which of the schedule's kinds of round it is
CHUNK = 3  # the items that a thread claims at a time when the round is shared
# These are tallied during a round, and cleared after it:
CURSOR = 4  # items claimed
ACTIVE = 5  # vertices that did something
FOUND = 6  # vertices made active for the next round
FOUND_ARCS = 7  # their arcs
# These last for the query:
ROUNDS = 8
PEAK_ACTIVE = 9
SPENT = 10  # effort since the kernel last returned
WIDE = 11  # the least effort that is shared
OWN = 12  # the first slot that is a schedule's to name
SLOTS = 20

BUFFER = 512
"""Vertices that a thread gathers in each of its two buffers before it claims room in a list."""

_SLICE = 1 << 21
"""Effort between two looks at the clock: some milliseconds."""

_ROUND_EFFORT = 16
"""What even an empty round costs, so that a long run of them still ends a slice."""


def kernel_of(work: Callable[..., None], advance: Callable[..., None], rule: Any) -> Callable:
    """The kernel's source. Every thread calls it with `shared` set; then one calls it without."""

    def kernel(state: Any, counters: Array, buffers: Array, shared: bool) -> None:
        while True:
            chunk = counters[CHUNK] if shared else counters[ITEMS]
            begin = fetch_add(counters, CURSOR, chunk, shared)
            if begin < counters[ITEMS]:
                end = min(begin + chunk, counters[ITEMS])
                work(rule, state, counters, begin, end, buffers, shared)
                continue
            if shared:
                return
            counters[SPENT] += counters[EFFORT] + _ROUND_EFFORT
            counters[PEAK_ACTIVE] = max(counters[PEAK_ACTIVE], counters[ACTIVE])
            counters[ROUNDS] += 1
            advance(rule, state, counters)
            counters[CURSOR] = counters[ACTIVE] = counters[FOUND] = counters[FOUND_ARCS] = 0
            is_wide = counters[EFFORT] >= counters[WIDE]
            if counters[ITEMS] == 0 or is_wide or counters[SPENT] >= _SLICE:
                counters[SPENT] = 0
                return

    return kernel


def traced(kernel: Callable, counts: list[int]) -> Callable:
    """The kernel, made to return after every round and to add its active vertices to `counts`."""

    def stepped(state: Any, counters: Array, buffers: Array, shared: bool) -> None:
        if not shared:
            counters[SPENT] = _SLICE
        kernel(state, counters, buffers, shared)
        if not shared and counters[ROUNDS] > len(counts):
            counts.append(int(counters[PEAK_ACTIVE]))
            counters[PEAK_ACTIVE] = 0

    return stepped


def buffers_of(thread: int) -> Array:
    """A thread's two buffers, above a row that holds its number in the thread pool."""
    return np.full((3, BUFFER), thread, np.uint32)


@compiled
def thread_of(buffers: Array) -> np.uint32:
    """Which row is this thread's, in an array that has one for each."""
    return buffers[2, 0]


@compiled
def flush(buffer: Array, count: Any, into: Array, counters: Array, slot: int, shared: bool) -> None:
    """Append a buffer's first `count` vertices to the list whose length is in a counter."""
    start = fetch_add(counters, slot, count, shared)
    for place in range(count):
        into[np.uint64(start + place)] = buffer[place]
