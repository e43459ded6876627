"""Finds the machine code that runs a schedule: in this process, on disk, or by compiling it."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numba
import xxhash

from eegraph_tune.engines.cpu import compiler, rounds
from eegraph_tune.engines.cpu.schedules.base import Schedule

_KERNELS_A_PROCESS = 2  # starting a process costs about as much as compiling one
_HELPER = f"from {__name__} import load_from_input; load_from_input()"


class Kernel(NamedTuple):
    """All that machine code is specialised on."""

    schedule: type[Schedule]
    rule: Any
    state_type: Any

    @property
    def name(self) -> str:
        parts = [part.__name__ for part in (self.schedule, *(self.rule or ()))]
        return "_".join([*parts, xxhash.xxh32_hexdigest(str(self.state_type).encode())])


def needed_by(schedule: Schedule, state: tuple | None = None) -> Kernel:
    return Kernel(type(schedule), schedule.rule, numba.typeof(state or schedule.stand_in_state()))


@cache
def load(kernel: Kernel) -> Callable[..., None]:
    source = rounds.kernel_of(kernel.schedule.work, kernel.schedule.advance, kernel.rule)
    types = (kernel.state_type, numba.int64[::1], numba.uint32[:, ::1], numba.boolean)
    return compiler.entry_point(source, kernel.name, types)


def fill_cache(kernels: Iterable[Kernel], cores: int) -> None:
    """Compile what is not on disk. Numba compiles on one thread, so processes share the work."""
    missing = [kernel for kernel in dict.fromkeys(kernels) if not compiler.is_cached(kernel.name)]
    processes = max(1, min(cores, len(missing) // _KERNELS_A_PROCESS))
    with ThreadPoolExecutor(processes) as waiting:
        for helper in range(1, processes):
            waiting.submit(_load_elsewhere, missing[helper::processes])
        for kernel in missing[::processes]:
            load(kernel)


def _load_elsewhere(kernels: list[Kernel]) -> None:
    """If the helper fails, its kernels are compiled when they are needed, and any error shows."""
    with suppress(OSError):
        command = [sys.executable, "-P", "-c", _HELPER]
        subprocess.run(command, input=pickle.dumps(kernels), capture_output=True, check=False)


def load_from_input() -> None:
    for kernel in pickle.load(sys.stdin.buffer):
        load(kernel)
