"""Finds out whether CUDA can run here, by asking the driver. Imports nothing heavy.

Run as a script, it prints the extra that suits this machine, if any. The Makefile does that before
anything is installed, so this module needs only the standard library.
"""

import ctypes
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec

_OLDEST_FOR_CUDA_13 = 75
_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR

_STUB_LIBRARY, _NO_DEVICE = 34, 100
_INIT_FAULTS = {  # CUresult, in cuda.h
    _STUB_LIBRARY: "the libcuda that was loaded is the toolkit's stub and no driver; "
    "take its `stubs` folder out of LD_LIBRARY_PATH",
    _NO_DEVICE: "the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES",
    802: "the GPUs are not ready; on a machine with NVSwitch, start nvidia-fabricmanager",
    803: "the NVIDIA driver's library and its kernel module differ in version; "
    "reboot if the driver was just upgraded",
    804: "this GPU does not support CUDA's forward compatibility package; "
    "take `cuda/compat` out of the library path, or upgrade the driver",
}


@dataclass(frozen=True)
class Probe:
    devices: int
    cuda_major: int | None
    """The newest major CUDA version that the driver supports."""
    obstacle: str | None
    """What keeps the CUDA engine from running, and how to get it; None if nothing does."""
    capabilities: tuple[int, ...] = ()
    """Of each device: 86 for compute capability 8.6."""
    driver_failed: bool = False
    """It did not start, for another reason than that it has no GPU."""

    @property
    def suggests_gpu(self) -> bool:
        return self.devices > 0 or self.driver_failed

    @property
    def extra(self) -> str | None:
        """The package's extra that suits the driver and all its cards."""
        if (self.cuda_major or 0) < 12:
            return None
        old_card = any(each < _OLDEST_FOR_CUDA_13 for each in self.capabilities)
        return "cuda12" if self.cuda_major == 12 or old_card else "cuda13"


def probe() -> Probe:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Probe(0, None, "no NVIDIA driver was found; use --backend cpu, or install one")
    version, count = ctypes.c_int(), ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    major = version.value // 1000
    status = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    if status or not count.value:
        unknown = f"the NVIDIA driver did not start (CUDA error {status}); see nvidia-smi"
        fault = _INIT_FAULTS.get(status or _NO_DEVICE, unknown)
        return Probe(0, major, fault, driver_failed=status not in (0, _NO_DEVICE))
    capabilities = tuple(_capability(driver, number) for number in range(count.value))
    obstacle = _software_obstacle(Probe(count.value, major, None, capabilities))
    return Probe(count.value, major, obstacle, capabilities)


def switch_to_cuda_12() -> str:
    """Two CuPys overwrite each other's files, and either loads NVRTC 13 if that is installed."""
    unwanted = "cupy-cuda13x cupy-cuda12x nvidia-cuda-nvrtc nvidia-cuda-runtime"
    return f"run: pip uninstall -y {unwanted} && pip install 'eegraph-tune[cuda12]'"


def _capability(driver: ctypes.CDLL, number: int) -> int:
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    driver.cuDeviceGet(ctypes.byref(device), number)
    for value, attribute in zip((major, minor), _CAPABILITY_ATTRIBUTES, strict=True):
        driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, device)
    return 10 * major.value + minor.value


def _software_obstacle(found: Probe) -> str | None:
    if found.extra is None:
        return f"the driver supports CUDA {found.cuda_major}; 12 or newer is needed"
    if find_spec("cupy") is None:
        return f"CuPy is not installed; run: pip install 'eegraph-tune[{found.extra}]'"
    if found.cuda_major == 12:
        lacking = "the driver supports only CUDA 12"
    elif max(found.capabilities) < _OLDEST_FOR_CUDA_13:
        lacking = f"that cannot compile for compute capability {max(found.capabilities) / 10}"
    else:
        return None
    if _is_installed("cupy-cuda13x"):
        return f"CuPy is installed for CUDA 13, and {lacking}; {switch_to_cuda_12()}"
    return None


def _is_installed(distribution: str) -> bool:
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        return bool(metadata.version(distribution))
    return False


if __name__ == "__main__":
    print(probe().extra or "")
