"""The cards that this process has opened, and stand-ins for others that can only plan memory."""

import ctypes
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from eegraph_tune.engines.cuda.device import Device, Hardware
from eegraph_tune.errors import TuneError

if TYPE_CHECKING:
    from eegraph_tune.engines.cuda.context import Card

opened: "dict[int, Card]" = {}
os.register_at_fork(after_in_child=opened.clear)

_MIB = 1 << 20
_CONTEXT_BYTES = 600 * _MIB

CARDS = {"h100": ("NVIDIA H100 80GB HBM3", 81_000 * _MIB), "h200": ("NVIDIA H200", 143_000 * _MIB)}
"""The name that CUDA gives each, and its memory."""

_HOPPER = Hardware("", "none", None, 132, 1024, maps_host_memory=True, manages_memory=True)
_MULTIPROCESSORS, _INTEGRATED, _MAPS_HOST, _FLOAT64_RATIO, _MANAGES = 16, 18, 19, 87, 89  # cuda.h
_SHARED_BYTES = 97
_SLOW_FLOAT64_RATIO = 16


class _Unopened:
    """As much of a `Device` as it takes to open an engine on an empty card, and to plan."""

    def __init__(self, hardware: Hardware, memory: int) -> None:
        self.hardware, self._memory, self._buffers = hardware, memory, list[np.ndarray]()

    def free_bytes(self) -> int:
        return self._memory - _CONTEXT_BYTES

    def allocate_pinned(self, size: int) -> int:
        self._buffers.append(np.empty(size, np.uint8))
        return self._buffers[-1].ctypes.data

    def create_stream(self) -> int:
        return 0

    def _nothing(self, *_: Any) -> None:
        pass

    activate = destroy_stream = pointer_to = release_pinned = _nothing


def unopened(card: str | None, number: int) -> Device:
    """`card` is one of `CARDS`, or None for this machine's device of that number."""
    if card is None:
        return cast(Device, _own_card(number))
    name, memory = CARDS[card]
    return cast(Device, _Unopened(replace(_HOPPER, name=name), memory))


def _own_card(number: int) -> _Unopened:
    """The driver tells all this at once, where CuPy and a context take a second."""
    driver = ctypes.CDLL("libcuda.so.1")
    card, version, memory = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
    name = ctypes.create_string_buffer(256)
    status = (
        driver.cuInit(0)
        or driver.cuDriverGetVersion(ctypes.byref(version))
        or driver.cuDeviceGet(ctypes.byref(card), number)
        or driver.cuDeviceGetName(name, len(name), card)
        or driver.cuDeviceTotalMem_v2(ctypes.byref(memory), card)
    )
    if status:
        raise TuneError(f"the driver does not describe the GPU (CUDA error {status}); try --for")

    def attribute(which: int) -> int:
        value = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), which, card)
        return value.value

    hardware = replace(
        _HOPPER,
        name=name.value.decode(),
        driver=f"CUDA {version.value // 1000}.{version.value % 1000 // 10}",
        multiprocessors=attribute(_MULTIPROCESSORS),
        maps_host_memory=bool(attribute(_MAPS_HOST)),
        manages_memory=bool(attribute(_MANAGES)),
        slow_float64=attribute(_FLOAT64_RATIO) >= _SLOW_FLOAT64_RATIO,
        integrated=bool(attribute(_INTEGRATED)),
        max_shared_bytes=attribute(_SHARED_BYTES),
    )
    return _Unopened(hardware, memory.value)
