"""Emulated cards with the limits of those that are not a data centre's newest."""

import ctypes
from dataclasses import replace

from emulator import EmulatedDevice

SHARED_KIB = {"t4": 64, "v100": 96, "sm_86": 99, "a100": 163}
"""What a block may ask for. sm_89 and sm_120 have sm_86's."""

TICK_SECONDS = 1e-6
LAUNCH_TICKS, _WATCHDOG_TICKS = 8, 24


def card(name, **traits):
    device = EmulatedDevice()
    limits = {"max_shared_bytes": SHARED_KIB[name] << 10, "slow_float64": name in ("t4", "sm_86")}
    device.hardware = replace(device.hardware, **limits | traits)
    return device


class DisplayCard(EmulatedDevice):
    """A T4 with a watchdog. Its clock ticks about once a phase, so launches end at the same places.

    The engine's `WATCHED_LAUNCH_SECONDS` must be shortened to `LAUNCH_TICKS`.
    """

    hardware = replace(card("t4").hardware, watchdog=True)

    def __init__(self):
        super().__init__()
        self.ticks = ctypes.pointer(ctypes.c_uint64())
        self._looping = set()

    def kernel(self, module, name):
        address = super().kernel(module, name)
        self._looping |= {address} if name == "blockwise" else set()
        return address

    def launch(self, kernel, grid, args, stream):
        began = self.ticks[0]
        super().launch(kernel, grid, args, stream)
        one_phase = not (args.persistent or kernel in self._looping)
        assert one_phase or self.ticks[0] - began <= _WATCHDOG_TICKS, "the watchdog ended a kernel"
