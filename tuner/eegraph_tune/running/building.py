"""Offers a GPU to the readers, so that they may build the graph there."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from eegraph_tune.engines.backends import GPU
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.options import engine_of
from eegraph_tune.graph import on_device
from eegraph_tune.support.options import Values

if TYPE_CHECKING:
    from eegraph_tune.graph.on_device import Workshop


@contextmanager
def on(engine: EngineOptions) -> Iterator[None]:
    token = on_device.offered.set(partial(_workshop, engine) if engine.on_gpu else None)
    try:
        yield
    finally:
        on_device.offered.reset(token)


def engine_for(values: Values) -> EngineOptions:
    """From the `BUILDING` options. With none given, the driver is left alone until it is needed."""
    backend, device, size = (values[name] for name in ("backend", "device", "device_memory"))
    if backend == "auto" and not device and size is None:
        return EngineOptions(GPU)
    return engine_of({**values, "managed": False, "oversubscribe": False})


def _workshop(engine: EngineOptions) -> "Workshop":
    from eegraph_tune.engines.cuda.building import CudaWorkshop
    from eegraph_tune.measure.locks import if_free

    return CudaWorkshop(engine, partial(if_free, engine))
