"""The little that the engine asks of a GPU. Pointers, streams and kernels are plain integers."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from eegraph_tune.engines.cuda.sources import Module


@dataclass(frozen=True)
class Hardware:
    name: str
    driver: str
    pci_bus_id: str | None
    multiprocessors: int
    max_threads: int
    """In a block."""
    maps_host_memory: bool
    manages_memory: bool
    slow_float64: bool = False
    watchdog: bool = False
    """It drives a display, so a kernel that runs for a few seconds is ended."""
    integrated: bool = False
    """Its memory is the host's."""
    max_shared_bytes: int = 227 << 10
    """The shared memory that a block may ask for. The default is Hopper's."""


@dataclass(frozen=True)
class Grid:
    blocks: int
    threads: int
    shared_bytes: int = 0
    cooperative: bool = False
    """All blocks run at once, or the launch is refused."""


class Device(Protocol):
    """Allocation raises MemoryError when there is no room."""

    hardware: Hardware

    def activate(self) -> None:
        """Make this the calling thread's device."""

    def free_bytes(self) -> int: ...
    def allocate(self, size: int) -> int: ...
    def allocate_managed(self, size: int) -> int: ...
    def advise_read_mostly(self, pointer: int, size: int) -> None: ...
    def prefetch(self, pointer: int, size: int, stream: int) -> None: ...
    def release(self, pointer: int) -> None: ...
    def new_array(self, count: int, dtype: np.dtype) -> tuple[Any, int]:
        """An array that the caller will own, and its pointer."""

    def pointer_to(self, array: Any) -> int | None:
        """Where an array starts, if it is on this device."""

    def allocate_pinned(self, size: int) -> int: ...
    def release_pinned(self, pointer: int) -> None: ...
    def pin(self, pointer: int, size: int) -> None:
        """Pin whole pages of ordinary memory, for copies."""

    def unpin(self, pointer: int) -> None: ...
    def create_stream(self) -> int: ...
    def destroy_stream(self, stream: int) -> None: ...

    def copy(self, into: int, source: int, size: int, stream: int) -> None:
        """Start a copy between device and pinned memory."""

    def clear(self, pointer: int, size: int, stream: int) -> None: ...
    def wait(self, stream: int) -> None: ...

    def wait_asleep(self, stream: int) -> None:
        """As `wait`, but the thread gives up its core."""

    def compiler_version(self) -> str: ...

    def compile(self, module: Module) -> None:
        """Fill the disk cache. May be called from several threads."""

    def kernel(self, module: Module, name: str) -> int: ...

    def resident_blocks(self, kernel: int, threads: int, shared_bytes: int) -> int:
        """How many blocks one multiprocessor can hold at once. Raises DoesNotFit for none."""

    def launch(self, kernel: int, grid: Grid, args: Any, stream: int) -> None: ...


class DeviceWithEvents(Device, Protocol):
    """A device that can tell the time by its own clock."""

    def create_event(self) -> int: ...
    def destroy_event(self, event: int) -> None: ...

    def record(self, event: int, stream: int) -> None:
        """The event happens when the stream has finished all that it has been given so far."""

    def await_event(self, event: int) -> None: ...

    def seconds_between(self, earlier: int, later: int) -> float:
        """Both events must have happened. They may be of different streams."""
