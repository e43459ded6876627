"""Cuts a long list of independent items into rounds, so that the deadline is seen between them."""

from typing import Any

from eegraph_tune.engines.cpu.compiler import Array, compiled
from eegraph_tune.engines.cpu.rounds import EFFORT, ITEMS, OWN

FIRST = OWN  # the place in the list of the round's item 0
_TOTAL, _SIZE, _EACH = range(OWN + 1, OWN + 4)
FREE = OWN + 4  # the first slot that is left to the schedule

_EFFORT_A_THREAD = 1 << 23
_ITEMS_A_THREAD = 4  # with fewer, threads would spend much of a round waiting for the last


@compiled
def open_windows(
    counters: Array, total: int, effort_each: int, threads: int, most: int = _EFFORT_A_THREAD
) -> None:
    """Plan the first round over `total` items. No round has more than `most` for each thread."""
    counters[_SIZE] = threads * min(max(_ITEMS_A_THREAD, _EFFORT_A_THREAD // effort_each), most)
    counters[_TOTAL], counters[_EACH] = total, effort_each
    counters[FIRST] = counters[ITEMS] = 0
    next_window(counters)


@compiled
def next_window(counters: Array) -> None:
    """Plan the next round, which has no items once the list is done."""
    counters[FIRST] += counters[ITEMS]
    counters[ITEMS] = min(counters[_SIZE], counters[_TOTAL] - counters[FIRST])
    counters[EFFORT] = counters[ITEMS] * counters[_EACH]


@compiled
def advance_window(rule: Any, state: Any, counters: Array) -> None:
    """The `advance` of a schedule that has only one list to go through."""
    next_window(counters)
