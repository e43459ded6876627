"""Host buffers that downloads land in, and that then serve as the results themselves.

Copying a result out of pinned memory takes several times as long as its download. So a buffer whose
result has been dropped is pinned where it lies and used again, and the GPU writes straight into it.
Pinning costs more than one copy, so a buffer is pinned only when it comes round a second time.
"""

import mmap
import os
import weakref
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.errors import TuneError

LEAST_BYTES = 1 << 17
"""A smaller result is copied as quickly as a buffer is found."""
MOST_BYTES = 1 << 29
"""In all. They are kept as long as the card is open."""

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_parent=_count_fork)


@dataclass(eq=False)
class _Buffer:
    pages: np.ndarray
    result: weakref.ref[np.ndarray] | None = None
    """The array of which every view of its result is a view."""
    pinned: bool = False


class LandingBuffers:
    """Buffers for downloads. They are ordinary memory, so results stay valid after `close`."""

    def __init__(self, device: Device, host_room: int | None) -> None:
        self._device, self._buffers, self._forks = device, list[_Buffer](), _forks
        self._room = min(MOST_BYTES, host_room // 16) if host_room else MOST_BYTES

    def take(self, size: int) -> tuple[np.ndarray, bool]:
        """So many bytes for a result to keep, and whether they are pinned until the next call."""
        if not LEAST_BYTES <= size <= self._room:
            return np.empty(size, np.uint8), False
        if self._forks != _forks:  # a child may share the pages, and would see the GPU's writes
            self.close()
        buffer = self._used_again(size) or self._new(size)
        self._buffers.append(buffer)
        result = np.frombuffer(buffer.pages.data, np.uint8, size)
        buffer.result = weakref.ref(result)
        return result, buffer.pinned

    def _used_again(self, size: int) -> _Buffer | None:
        for buffer in reversed(self._buffers):
            if size <= len(buffer.pages) < 2 * size and buffer.result and buffer.result() is None:
                self._buffers.remove(buffer)
                if not buffer.pinned:
                    self._pin(buffer)
                return buffer
        return None

    def _pin(self, buffer: _Buffer) -> None:
        try:
            self._device.pin(buffer.pages.ctypes.data, len(buffer.pages))
            buffer.pinned = True
        except TuneError:  # some platforms pin little or nothing in place
            self._room = 0

    def _new(self, size: int) -> _Buffer:
        """A buffer of whole pages, since two ranges that share a page cannot both be pinned."""
        size += -size % mmap.PAGESIZE
        while self._buffers and size + sum(len(one.pages) for one in self._buffers) > self._room:
            self._unpin(self._buffers.pop(0))
        spare = np.empty(size + mmap.PAGESIZE, np.uint8)
        return _Buffer(spare[-spare.ctypes.data % mmap.PAGESIZE :][:size])

    def _unpin(self, buffer: _Buffer) -> None:
        if buffer.pinned:
            with suppress(TuneError):  # a GPU that has failed may refuse this too
                self._device.unpin(buffer.pages.ctypes.data)

    def close(self) -> None:
        self._forks = _forks
        while self._buffers:
            self._unpin(self._buffers.pop())
