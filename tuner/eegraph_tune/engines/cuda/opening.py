"""Opens the engines of the cuda backend."""

import os
import threading

from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.engines.combined import Combined
from eegraph_tune.engines.cuda.context import Card
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.engine import CudaEngine
from eegraph_tune.engines.hybrid.engine import HybridEngine
from eegraph_tune.errors import TuneError

open_cards: dict[int, Card] = {}
_opening = threading.Lock()
os.register_at_fork(after_in_child=open_cards.clear)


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
        if number not in open_cards:
            open_cards[number] = Card(CupyDevice(number))
        return open_cards[number]


def planning_engine(options: EngineOptions, card: str | None) -> Engine:
    from eegraph_tune.engines.cuda import cards

    engines = engines_on(options, cards.unopened(card, options.device))
    if card:  # its host is not this one
        engines.context.allocator.host_room = None
    return engines


class CudaEngines(Combined):
    """The GPU's own engine and that of CPU+GPU schedules, which share one context."""

    def __init__(self, alone: CudaEngine) -> None:
        super().__init__([alone, HybridEngine(alone)])
        self.context = alone.context


def engines_on(options: EngineOptions, device: Card | Device) -> CudaEngines:
    return CudaEngines(CudaEngine(options, device))
