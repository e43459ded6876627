"""The engines that run configurations. Each is imported only when it is opened."""

from eegraph_tune.engines.base import Engine, EngineOptions
from eegraph_tune.errors import InputError, TuneError

BACKENDS = ("cuda", "cpu")


def choose_backend(wanted: str, device: int = 0) -> str:
    """Settle `auto`, and refuse a backend that cannot run here. Makes no CUDA context."""
    if wanted not in ("auto", *BACKENDS):
        raise InputError(f"unknown backend {wanted!r}; choose from auto, {', '.join(BACKENDS)}")
    if wanted == "cpu":
        return wanted
    from eegraph_tune.engines.cuda.probe import probe

    found = probe()
    if found.obstacle is None and not 0 <= device < found.devices:
        raise InputError(f"there is no CUDA device {device}; this machine has {found.devices}")
    if found.obstacle and (wanted == "cuda" or device):
        raise InputError(f"the cuda backend cannot run: {found.obstacle}")
    return "cpu" if found.obstacle else "cuda"


def on_fallback() -> tuple[str, ...]:
    """Why `auto` chose the CPU, where the machine seems to have a GPU."""
    from eegraph_tune.engines.cuda.probe import probe

    found = probe()
    if not (found.obstacle and found.suggests_gpu):
        return ()
    return (f"this runs on the CPU, as the GPU cannot be used: {found.obstacle}",)


def open_engine(options: EngineOptions) -> Engine:
    """Open the engine of `options.backend`, which `choose_backend` has settled."""
    if options.backend == "cpu":
        from eegraph_tune.engines.cpu.engine import CpuEngine

        return CpuEngine(options)
    try:
        from eegraph_tune.engines.cuda.cupy_device import CupyDevice
    except ImportError as error:
        raise TuneError(f"CuPy cannot be imported: {error}") from error
    from eegraph_tune.engines.cuda.engine import CudaEngine

    return CudaEngine(options, CupyDevice(options.device))
