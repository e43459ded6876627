"""Finds out whether CUDA can run here, by asking the driver. Imports nothing heavy."""

import ctypes
import sys
from dataclasses import dataclass
from importlib.util import find_spec


@dataclass(frozen=True)
class Probe:
    devices: int
    cuda_major: int | None
    """The newest major CUDA version that the driver supports."""
    obstacle: str | None
    """What keeps the CUDA engine from running, and how to get it; None if nothing does."""


def probe() -> Probe:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Probe(0, None, "no NVIDIA driver was found; use --backend cpu, or install one")
    version, count = ctypes.c_int(), ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    major = version.value // 1000
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        return Probe(0, major, "the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES")
    if major < 12:
        return Probe(count.value, major, f"the driver supports CUDA {major}; 12 or newer is needed")
    if find_spec("cupy") is None:
        extra = f"eegraph-tune[cuda{min(major, 13)}]"
        return Probe(count.value, major, f"CuPy is not installed; run: pip install '{extra}'")
    return Probe(count.value, major, None)
