"""Opens the engines of the cuda backend."""

import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from eegraph_tune.engines.base import DeviceInfo, Engine, EngineOptions
from eegraph_tune.engines.combined import Combined
from eegraph_tune.engines.cpu.beside import CpuBeside
from eegraph_tune.engines.cuda import cards
from eegraph_tune.engines.cuda.context import Card
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.engine import CudaEngine
from eegraph_tune.engines.hybrid.engine import HybridEngine
from eegraph_tune.errors import TuneError

if TYPE_CHECKING:
    from eegraph_tune.engines.cuda.cupy_arrays import CupyArrays

_opening = threading.Lock()


def import_libraries() -> None:
    try:
        import eegraph_tune.engines.cuda.cupy_device  # noqa: F401
    except ImportError as error:
        raise TuneError(f"CuPy cannot be imported: {error}") from error


def open_engine(options: EngineOptions) -> Engine:
    return engines_on(options, open_card(options.device))


def open_card(number: int) -> Card:
    """A process opens each card once, and keeps it."""
    import_libraries()
    from eegraph_tune.engines.cuda.cupy_device import CupyDevice

    with _opening:
        if number not in cards.opened:
            cards.opened[number] = Card(CupyDevice(number))
        return cards.opened[number]


def arrays_on(number: int, beside_others: bool) -> "CupyArrays":
    """With `beside_others`, it refuses to open a card that a tuning worker then could not."""
    import_libraries()
    from eegraph_tune.engines.cuda import cupy_arrays

    if beside_others and number not in cards.opened and cupy_arrays.is_exclusive(number):
        raise TuneError("the GPU is in exclusive mode")
    card = open_card(number)
    card.arrays = card.arrays or cupy_arrays.CupyArrays(card, number)
    return card.arrays


def planning_engine(options: EngineOptions, card: str | None) -> Engine:
    engines = engines_on(replace(options, cpu_too=False), cards.unopened(card, options.device))
    if card:  # its host is not this one
        engines.context.allocator.host_room = None
    return engines


class CudaEngines(Combined):
    """The GPU's own engine and that of CPU+GPU schedules, which share one context, and the CPU."""

    def __init__(self, alone: CudaEngine, cpu_too: bool) -> None:
        super().__init__([alone, HybridEngine(alone), CpuBeside()])
        self.context, self._cpu_too = alone.context, cpu_too

    def info(self) -> DeviceInfo:
        return replace(super().info(), cpu_too=self._cpu_too)


def engines_on(options: EngineOptions, device: Card | Device) -> CudaEngines:
    return CudaEngines(CudaEngine(options, device), options.cpu_too)
