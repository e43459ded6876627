"""CuPy's arrays on one card, in a pool of plain device memory whatever allocator the caller set."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cupy
import numpy as np

from eegraph_tune.engines.cuda.context import Card

_PADDING = 256
"""Kernels read 16 bytes at a time up to an array's end."""


def is_exclusive(number: int) -> bool:
    """Whether only one process at a time may open the card. Asking does not open it."""
    runtime = cupy.cuda.runtime
    return bool(runtime.deviceGetAttribute(runtime.cudaDevAttrComputeMode, number))


class CupyArrays:
    def __init__(self, card: Card, number: int) -> None:
        self.card, self._number, self._pool = card, number, cupy.cuda.MemoryPool()

    @contextmanager
    def entered(self, limit: int | None) -> Iterator[None]:
        """Work goes on the caller's current stream, and so after what made the caller's arrays."""
        with cupy.cuda.Device(self._number), cupy.cuda.using_allocator(self._pool.malloc):
            self._pool.set_limit(limit or 0)
            try:
                yield
            finally:
                cupy.cuda.get_current_stream().synchronize()

    def empty(self, count: int, dtype: np.dtype) -> Any:
        return cupy.empty(count, dtype)

    def lasting(self, array: Any) -> Any:
        """Outside the pool, so that its memory goes back to the driver with it."""
        with cupy.cuda.using_allocator(None):
            copy = cupy.empty(len(array) + _PADDING, array.dtype)[: len(array)]
        copy[:] = array
        return copy

    def spare_bytes(self) -> int:
        return self._pool.free_bytes()

    def free_spare(self) -> None:
        with cupy.cuda.Device(self._number):
            self._pool.free_all_blocks()
