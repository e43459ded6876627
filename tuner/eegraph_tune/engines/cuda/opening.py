"""Opens the engines of the cuda backend."""

from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.engines.combined import Combined
from eegraph_tune.engines.cuda.device import Device
from eegraph_tune.engines.cuda.engine import CudaEngine
from eegraph_tune.engines.hybrid.engine import HybridEngine
from eegraph_tune.errors import TuneError


def import_libraries() -> None:
    try:
        import eegraph_tune.engines.cuda.cupy_device  # noqa: F401
    except ImportError as error:
        raise TuneError(f"CuPy cannot be imported: {error}") from error


def open_engine(options: EngineOptions) -> Engine:
    import_libraries()
    from eegraph_tune.engines.cuda.cupy_device import CupyDevice

    return engines_on(options, CupyDevice(options.device))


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


def engines_on(options: EngineOptions, device: Device) -> CudaEngines:
    return CudaEngines(CudaEngine(options, device))
