"""Spreads the jobs on one host over its devices, whichever workers and threads they come from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import sleep

from filelock import FileLock, Timeout

from eegraph_tune.engines.backends import CPU, GPU
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda.probe import probe
from eegraph_tune.engines.options import engine_options
from eegraph_tune.measure.locks import device_name
from eegraph_tune.support import host
from eegraph_tune.support.text import parse_bytes

_POLL_SECONDS = 0.2


def wanted(backend: str, device_memory: str | None, managed: bool, here: bool) -> EngineOptions:
    """The options of a sweep. Unless it runs `here`, only a worker can tell if there is a GPU."""
    if here or backend not in ("auto", GPU):
        return engine_options(backend, 0, device_memory, managed, False)
    limit = None if device_memory is None else parse_bytes(device_memory)
    return EngineOptions(backend, 0, limit, managed)


def settle(options: EngineOptions) -> EngineOptions:
    """The options with their backend chosen for this host."""
    if options.backend == CPU:  # its notes may say why `auto` chose it
        return options
    limit = None if options.memory_limit is None else str(options.memory_limit)
    return wanted(options.backend, limit, options.managed, here=True)


def count(options: EngineOptions) -> int:
    return probe().devices if options.backend == GPU else 1


@contextmanager
def claim(options: EngineOptions) -> Iterator[EngineOptions]:
    """Wait for a device that no other job has, and hold it until the block or the process ends.

    Tuning still takes its turn on that device, which keeps it apart from every other command.
    """
    folder = host.data_folder() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    names = (device_name(replace(options, device=device)) for device in range(count(options)))
    locks = [FileLock(folder / f"sweep-{name}.lock") for name in names]
    while True:
        for device, lock in enumerate(locks):
            try:
                held = lock.acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield replace(options, device=device)
            return
        sleep(_POLL_SECONDS)
