"""Finds the machine code that runs a schedule: in this process, on disk, or by compiling it."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba

from eegraph_tune.engines.cpu import compiler, rounds
from eegraph_tune.engines.cpu.schedules.base import Schedule

STAND_IN_VERTICES = 4096


def stand_in_state(schedule: Schedule) -> tuple:
    """The schedule's state for a small edgeless graph: the real types, and sizes in proportion."""
    arcs = schedule.layout().stand_in(schedule.problem.graph, STAND_IN_VERTICES)
    return schedule.allocate(arcs, STAND_IN_VERTICES)


def kernel_for(schedule: Schedule, state: tuple) -> Callable[..., None]:
    """The kernel for state of these types, and of no others."""
    return _kernel(type(schedule), schedule.rule, numba.typeof(state))


@cache
def _kernel(kind: type[Schedule], rule: Any, state_type: Any) -> Callable[..., None]:
    name = "_".join(part.__name__ for part in (kind, *(rule or ())))
    types = (state_type, numba.int64[::1], numba.uint32[:, ::1], numba.boolean)
    return compiler.entry_point(rounds.kernel_of(kind.work, kind.advance, rule), name, types)
