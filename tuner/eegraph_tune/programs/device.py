"""The device on which a program runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.measure.device_session import DeviceSession, MeasurementCache, open_session


@contextmanager
def open_device(
    options: EngineOptions, cache: MeasurementCache, fresh: bool, digest: str
) -> Iterator[DeviceSession]:
    """A session whose measurements are of the program with this `digest`, not of our kernels.

    Its worker only names the device. A context left open would take memory and draw power.
    """
    with open_session(open_engine, options, cache, fresh) as session:
        session.worker.close()
        session.key = replace(session.key, kernel_hash=digest)
        yield session


def environment(options: EngineOptions) -> dict[str, str]:
    """Ours, except that the only GPU to be seen is the one that is held and metered."""
    if options.backend != "cuda":
        return dict(os.environ)
    return os.environ | {"CUDA_VISIBLE_DEVICES": _visible_name(options.device)}


def _visible_name(device: int) -> str:
    """What CUDA_VISIBLE_DEVICES calls the GPU that this process knows by this number."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[device].strip() if listed else str(device)
