"""Makes our own runs take turns on a device, so that none spoils another's measurements."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.support import host, progress


@contextmanager
def device_lock(options: EngineOptions) -> Iterator[None]:
    """Wait for the device and hold it. The system frees it if this process dies."""
    name = "cpu" if options.backend == "cpu" else f"gpu-{_slot(options.device)}"
    path = host.data_folder() / "locks" / f"{name}.lock"
    lock = FileLock(path)
    with suppress(OSError):  # a read-only home is no reason to refuse work
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            with progress.step("Waiting for another run to finish with the device"):
                lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _slot(device: int) -> str:
    """The card's PCI address, which CUDA_VISIBLE_DEVICES does not change.

    The driver tells it without a context, which the run in progress would take for a stranger's.
    """
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return str(device)
    handle, address = ctypes.c_int(), ctypes.create_string_buffer(32)
    failed = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(handle), device)
        or driver.cuDeviceGetPCIBusId(address, len(address), handle)
    )
    return str(device) if failed else re.sub(r"\W", "-", address.value.decode())
