"""Moves data between ordinary host memory and the device, through a fixed ring of pinned buffers.

Pinning a whole graph costs more than uploading it, and one core cannot copy as fast as the link.
So several threads each fill one small pinned buffer while their other one is being sent.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle
from queue import Empty, SimpleQueue
from typing import TypeVar

import numpy as np

from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.landing import LandingBuffers
from eegraph_tune.engines.cuda.memory import Allocator, host_view
from eegraph_tune.support import host

CHUNK_BYTES = 4 << 20
"""Smaller chunks, or more threads, only queue for the interpreter's lock."""
MAX_THREADS = 8

T = TypeVar("T")


@dataclass(frozen=True)
class Upload:
    """`size` bytes for the device. `fill(out, start)` writes those from `start` on into `out`."""

    pointer: int
    size: int
    fill: Callable[[np.ndarray, int], None]

    @staticmethod
    def of(array: np.ndarray, pointer: int) -> "Upload":
        data = np.ascontiguousarray(array).view(np.uint8)
        return Upload(pointer, len(data), lambda out, at: np.copyto(out, data[at : at + len(out)]))


@dataclass(frozen=True)
class _Slot:
    pointer: int
    view: np.ndarray
    stream: int


class Transfers:
    """Callers on several threads take turns."""

    def __init__(self, device: Device, allocator: Allocator) -> None:
        self._device, self._turn = device, threading.Lock()
        threads = min(MAX_THREADS, host.cores())
        self._ring = allocator.pinned({str(slot): CHUNK_BYTES for slot in range(2 * threads)})
        self._slots = [
            _Slot(pointer, host_view(pointer, CHUNK_BYTES), device.create_stream())
            for pointer in self._ring.pointers.values()
        ]
        self._landing = LandingBuffers(device, allocator.host_room)
        self._pool = ThreadPoolExecutor(threads, "transfer", initializer=device.activate)

    def upload(self, uploads: Sequence[Upload]) -> None:
        """Returns when all the data is on the device."""

        def send(chunks: Iterator[tuple[Upload, int]], slots: Sequence[_Slot]) -> None:
            used = {}
            for (upload, start), slot in zip(chunks, cycle(slots)):
                size = min(CHUNK_BYTES, upload.size - start)
                if slot.stream in used:
                    self._device.wait(slot.stream)
                upload.fill(slot.view[:size], start)
                self._device.copy(upload.pointer + start, slot.pointer, size, slot.stream)
                used[slot.stream] = slot
            for stream in used:
                self._device.wait(stream)

        self._share(_chunks(uploads), sum(upload.size for upload in uploads), send)

    def write(self, uploads: Sequence[Upload]) -> None:
        """Like `upload`, for pointers that the host can write to itself."""

        def copy(chunks: Iterator[tuple[Upload, int]], _: Sequence[_Slot]) -> None:
            for upload, start in chunks:
                size = min(CHUNK_BYTES, upload.size - start)
                upload.fill(host_view(upload.pointer + start, size), start)

        self._share(_chunks(uploads), sum(upload.size for upload in uploads), copy)

    def download(self, pointer: int, count: int, dtype: np.dtype) -> np.ndarray:
        """A new array, which the caller may keep."""
        with self._turn:
            data, pinned = self._landing.take(count * np.dtype(dtype).itemsize)
            if pinned:
                self._device.copy(data.ctypes.data, pointer, len(data), self._slots[0].stream)
                self._device.wait(self._slots[0].stream)
                return data.view(dtype)

        def fetch(starts: Iterator[int], slots: Sequence[_Slot]) -> None:
            slot = slots[0]
            for start in starts:
                size = min(CHUNK_BYTES, len(data) - start)
                self._device.copy(slot.pointer, pointer + start, size, slot.stream)
                self._device.wait(slot.stream)
                data[start : start + size] = slot.view[:size]

        self._share(range(0, len(data), CHUNK_BYTES), len(data), fetch)
        return data.view(dtype)

    def _share(
        self, chunks: Sequence[T], size: int, work: Callable[[Iterator[T], Sequence[_Slot]], None]
    ) -> None:
        """Have threads, each with two slots, draw chunks until none is left."""
        threads = min(len(self._slots) // 2, -(-size // CHUNK_BYTES))
        with self._turn:
            if threads <= 1:
                return work(iter(chunks), self._slots)
            waiting: SimpleQueue[T] = SimpleQueue()
            for chunk in chunks:
                waiting.put(chunk)
            jobs = [
                self._pool.submit(work, _drawn(waiting), self._slots[2 * turn : 2 * turn + 2])
                for turn in range(threads)
            ]
            try:
                for job in jobs:
                    job.result()
            finally:  # no thread may touch the memory once the caller is free to release it
                for _ in _drawn(waiting):
                    pass
                for job in jobs:
                    job.exception()

    def close(self) -> None:
        self._pool.shutdown()
        self._landing.close()
        for slot in self._slots:
            self._device.destroy_stream(slot.stream)
        self._slots = []
        self._ring.close()


def _chunks(uploads: Sequence[Upload]) -> list[tuple[Upload, int]]:
    return [(upload, start) for upload in uploads for start in range(0, upload.size, CHUNK_BYTES)]


def _drawn(waiting: SimpleQueue[T]) -> Iterator[T]:
    while True:
        try:
            yield waiting.get_nowait()
        except Empty:
            return
