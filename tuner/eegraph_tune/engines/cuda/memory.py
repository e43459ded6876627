"""Every allocation that the engine makes, and the limits on them.

Arrays are allocated in arenas, one call for many, so a plan's size is exactly what is taken.
"""

import ctypes
import platform
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eegraph_tune.engines import shelf
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.errors import DoesNotFit, InputError
from eegraph_tune.support import host
from eegraph_tune.support.text import format_bytes

Sizes = dict[str, int]
"""Bytes of each array, by the name of its field in the kernels' arguments."""

_ALIGNMENT = 256
"""Also the padding that lets kernels read 16 bytes at a time up to an array's end."""

_PAGE = 2 << 20

_RESERVE_SHARE = 0.02
"""Of the free memory, for kernels that are loaded later."""

_HOST_RESERVE_SHARE = 0.1
"""The same where the device's memory is the host's, which ends a process that takes too much."""


def arena_bytes(sizes: Sizes) -> int:
    return sum(_padded(size) for size in sizes.values())


def footprint(sizes: Sizes) -> int:
    """What an arena takes on the device, where a large allocation is rounded up to whole pages."""
    size = arena_bytes(sizes)
    return size if size <= _PAGE // 2 else -(-size // _PAGE) * _PAGE


def largest_arena(room: int) -> int:
    """The most bytes whose footprint is within `room`."""
    return room // _PAGE * _PAGE or min(room, _PAGE // 2)


def _padded(size: int) -> int:
    return max(1, -(-size // _ALIGNMENT)) * _ALIGNMENT


def host_view(pointer: int, size: int) -> np.ndarray:
    """The bytes at a pinned or managed pointer. The view must not outlive them."""
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(pointer)), np.uint8)


@dataclass
class Arena:
    pointers: dict[str, int]
    _release: Callable[[], None] | None
    uncount: Callable[[], None] = lambda: None

    def close(self) -> None:
        release, self._release = self._release, None
        if release:
            self.uncount()
            release()


class Allocator:
    def __init__(self, device: Device, options: EngineOptions) -> None:
        self._device, self._options = device, options
        shared = options.shelf.size(device, in_use=True) if options.shelf else 0
        free = device.free_bytes() + shelf.idle_bytes(device) + shared
        self._free_at_start = int(free * (1 - _RESERVE_SHARE))
        if device.hardware.integrated and self.host_room is not None:
            # There the driver counts the page cache as used, though it is given up on demand.
            self._free_at_start = self.host_room = int(self.host_room * (1 - _HOST_RESERVE_SHARE))
        self.held = 0
        """Device bytes in use now."""
        self.peak = 0
        self._views: Counter[int] = Counter()

    @cached_property
    def host_room(self) -> int | None:
        """The host bytes that may be pinned, if that is known."""
        return host.available_memory()

    @property
    def capacity(self) -> int:
        """The device bytes that may be in use at once."""
        limit = self._options.memory_limit
        return self._free_at_start if limit is None else min(limit, self._free_at_start)

    def host_room_beside(self, device_bytes: int) -> int | None:
        """What is left of `host_room` while the device holds this much."""
        if self.host_room is None or not self._device.hardware.integrated:
            return self.host_room
        return max(0, self.host_room - device_bytes)

    def on_device(self, sizes: Sizes) -> Arena:
        return self._counted(sizes, self._device.allocate)

    def pinned(self, sizes: Sizes) -> Arena:
        return _arena(sizes, self._device.allocate_pinned, self._device.release_pinned, "pinned")

    def managed(self, sizes: Sizes) -> Arena:
        """The only way to managed memory, behind both guards."""
        if not self._options.managed:
            raise InputError("unified memory is opt-in; add --managed to use it")
        size, free = arena_bytes(sizes), self._device.free_bytes()
        if self._options.oversubscribe:
            return _arena(sizes, self._device.allocate_managed, self._device.release, "managed")
        if size > free:
            raise DoesNotFit(
                f"needs {format_bytes(size)} of managed memory, and the card has "
                f"{format_bytes(free)} free; that can hang a GPU, so it needs --oversubscribe"
            )
        return self._counted(sizes, self._device.allocate_managed)

    def disown(self, arena: Arena) -> Callable[[], None]:
        """Stop counting an arena that becomes a view. Returns what frees it."""
        arena.uncount()
        arena.uncount = lambda: None
        return arena.close

    @contextmanager
    def counting(self, view: shelf.View) -> Iterator[None]:
        """A view counts once, however many of this engine's placements use it."""
        if not self._views[id(view)]:
            self._count(view.size)
        self._views[id(view)] += 1
        try:
            yield
        finally:
            self._views[id(view)] -= 1
            self.held -= 0 if self._views[id(view)] else view.size

    def _count(self, size: int) -> None:
        """Views that nobody uses make way."""
        self.held += size  # before the check, since lanes in other threads count here too
        if size > 0 and (needed := self.held) > self.capacity:
            self.held -= size
            raise DoesNotFit(
                f"needs {format_bytes(needed)} on the device, "
                f"and {format_bytes(self.capacity)} is available"
            )
        self.peak = max(self.peak, self.held)
        if size > 0 and self.held + shelf.idle_bytes(self._device) > self.capacity:
            shelf.drop_idle()

    def _counted(self, sizes: Sizes, allocate: Callable[[int], int]) -> Arena:
        self._count(size := footprint(sizes))
        try:
            arena = _arena(sizes, allocate, self._device.release, "device")
        except BaseException:
            self._count(-size)
            raise
        arena.uncount = lambda: self._count(-size)
        return arena


def _arena(
    sizes: Sizes, allocate: Callable[[int], int], release: Callable[[int], None], kind: str
) -> Arena:
    if not sizes:
        return Arena({}, None)
    try:
        try:
            base = allocate(arena_bytes(sizes))
        except MemoryError:  # someone else has taken memory since it was planned
            shelf.drop_idle()
            base = allocate(arena_bytes(sizes))
    except MemoryError as error:
        wanted = format_bytes(arena_bytes(sizes))
        refusal = f"the driver refused {wanted} of {kind} memory"
        if kind == "pinned" and "microsoft" in platform.release().lower():
            refusal += "; WSL2 lets little be pinned, and --memory staged needs the least"
        raise DoesNotFit(refusal) from error
    pointers, place = {}, base
    for name, size in sizes.items():
        pointers[name] = place
        place += _padded(size)
    return Arena(pointers, lambda: release(base))
