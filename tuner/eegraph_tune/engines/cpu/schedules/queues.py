"""Rounds over a list of vertices that the round before has gathered."""

from typing import Any

import numpy as np

from eegraph_tune.engines.cpu.atomics import AHEAD, prefetch
from eegraph_tune.engines.cpu.compiler import Array, compiled, inlined
from eegraph_tune.engines.cpu.layout import Rows, degree
from eegraph_tune.engines.cpu.rounds import BUFFER, EFFORT, FOUND, ITEMS, WIDE, flush


@inlined
def gather(
    vertex: np.uint32, buffer: Array, held: Any, into: Array, counters: Array, shared: bool
) -> Any:
    """Add a vertex to those that a buffer holds for the list of FOUND ones. Returns their count."""
    buffer[held] = vertex
    if held + 1 < BUFFER:
        return held + 1
    flush(buffer, held + 1, into, counters, FOUND, shared)
    return 0


@inlined
def look_ahead(rows: Rows, queue: Array, item: int, end: int) -> None:
    """Start loading the rows of the vertices that come soon after this one."""
    if item + 2 * AHEAD < end:
        prefetch(rows.offsets, queue[item + 2 * AHEAD])
        prefetch(rows.targets, rows.offsets[queue[item + AHEAD]])


@compiled
def plan_round(rows: Rows, queue: Array, counters: Array) -> None:
    """Make the next round one over these vertices and their arcs."""
    effort = len(queue)
    for item in range(len(queue)):
        effort += int(degree(rows, queue[item]))
        if effort >= counters[WIDE]:  # it will be shared: an estimate will do for the rest
            effort += (len(queue) - item) * (len(rows.targets) // (len(rows.offsets) - 1))
            break
    counters[ITEMS], counters[EFFORT] = len(queue), effort


_WORD = 2**32 - 1


@compiled
def turn_of(rows: Rows, vertex: int, largest_first: bool) -> int:
    """A number that is smaller for an earlier vertex: its degree, above its scrambled number."""
    word = (vertex ^ vertex >> 16) * 0x85EBCA6B & _WORD
    word = (word ^ word >> 13) * 0xC2B2AE35 & _WORD
    arcs = int(degree(rows, np.uint32(vertex)))
    return (-arcs if largest_first else arcs) << 32 | word ^ word >> 16
