"""Makes our own runs take turns on a device, so that none spoils another's measurements."""

import ctypes
import platform
import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.support import host, progress


@contextmanager
def device_lock(options: EngineOptions) -> Iterator[None]:
    """Wait for the device and hold it. The system frees it if this process dies."""
    with if_free(options) as is_free, ExitStack() as held:
        if not is_free:
            with progress.step("Waiting for another run to finish with the device"):
                held.enter_context(_lock(options))
        yield


@contextmanager
def if_free(options: EngineOptions) -> Iterator[bool]:
    """Hold the device if no other run does, and say which."""
    lock, is_free = _lock(options), True
    with ExitStack() as held:
        try:
            Path(lock.lock_file).parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(lock.acquire(blocking=False))
        except OSError as error:  # a read-only home is no reason to refuse work
            is_free = not isinstance(error, Timeout)
        yield is_free


def _lock(options: EngineOptions) -> BaseFileLock:
    path = host.data_folder() / "locks" / f"{device_name(options)}.lock"
    return FileLock(path, is_singleton=True)  # so that a thread that holds it can take it again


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
