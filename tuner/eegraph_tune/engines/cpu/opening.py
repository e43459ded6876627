"""Opens the engine of the cpu backend."""

from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.engines.cpu.engine import CpuEngine


def import_libraries() -> None:
    """Importing this module has done that."""


def open_engine(options: EngineOptions) -> Engine:
    return CpuEngine(options)


def planning_engine(options: EngineOptions, card: str | None) -> Engine:
    return CpuEngine(options)
