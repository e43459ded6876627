"""The engines that run configurations. Each is imported only when it is opened."""

from contextlib import suppress
from importlib import import_module
from types import ModuleType

from eegraph_tune.engines.backends import BACKENDS, CPU, GPU
from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.errors import InputError, TuneError


def choose_backend(wanted: str, device: int = 0) -> str:
    """Settle `auto`, and refuse a backend that cannot run here. Makes no CUDA context."""
    if wanted not in ("auto", *BACKENDS):
        raise InputError(f"unknown backend {wanted!r}; choose from auto, {', '.join(BACKENDS)}")
    if wanted == CPU:
        return wanted
    from eegraph_tune.engines.cuda.probe import probe

    found = probe()
    if found.obstacle is None and not 0 <= device < found.devices:
        raise InputError(f"there is no CUDA device {device}; this machine has {found.devices}")
    if found.obstacle and (wanted == GPU or device):
        raise InputError(f"the cuda backend cannot run: {found.obstacle}")
    return CPU if found.obstacle else GPU


def on_fallback() -> tuple[str, ...]:
    """Why `auto` chose the CPU, where the machine seems to have a GPU."""
    from eegraph_tune.engines.cuda.probe import probe

    found = probe()
    if not (found.obstacle and found.suggests_gpu):
        return ()
    return (f"this runs on the CPU, as the GPU cannot be used: {found.obstacle}",)


def open_engine(options: EngineOptions) -> Engine:
    """Open the engine of `options.backend`, which `choose_backend` has settled."""
    return _opening(options).open_engine(options)


def planning_engine(options: EngineOptions, card: str | None = None) -> Engine:
    """An engine that only plans memory, for this machine's device or for a named card."""
    return _opening(options).planning_engine(options, card)


def import_engine(options: EngineOptions) -> None:
    """Do the imports that opening the engine would. If one fails, opening it says why."""
    with suppress(TuneError):
        _opening(options).import_libraries()


def _opening(options: EngineOptions) -> ModuleType:
    return import_module(f"{__name__}.{options.backend}.opening")
