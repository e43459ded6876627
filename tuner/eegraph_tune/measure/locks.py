"""Makes our own runs take turns on a device, so that none spoils another's measurements."""

import ctypes
import platform
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.support import host, progress


@contextmanager
def device_lock(options: EngineOptions) -> Iterator[None]:
    """Wait for the device and hold it. The system frees it if this process dies."""
    path = host.data_folder() / "locks" / f"{device_name(options)}.lock"
    lock = FileLock(path, is_singleton=True)  # so that a thread that holds it can take it again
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


def device_name(options: EngineOptions) -> str:
    """A name that no other device has, even on another host that shares our home folder."""
    node = re.sub(r"\W", "-", platform.node())
    if not options.on_gpu:
        return f"cpu-{node}"
    return f"gpu-{_uuid(options.device) or f'{node}-{options.device}'}"


def _uuid(device: int) -> uuid.UUID | None:
    """The card's or, under MIG, the slice's. The driver tells it without making a context."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
        ask = driver.cuDeviceGetUuid_v2
    except (OSError, AttributeError):
        return None
    handle, found = ctypes.c_int(), ctypes.create_string_buffer(16)
    failed = (
        driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(handle), device) or ask(found, handle)
    )
    return None if failed else uuid.UUID(bytes=found.raw)
