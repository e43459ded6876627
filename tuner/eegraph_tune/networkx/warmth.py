"""What a first call would cost. `should_run` must know that without importing an engine."""

from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import networkx as nx

from eegraph_tune import __version__
from eegraph_tune.networkx.info import NAME

Kernel = tuple[str, str]
"""An algorithm, and whether its query is `plain`, keeps a `tree`, or has `many` sources."""

MANY = 64

IMPORT_SECONDS = 1.5
"""NumPy, SciPy and Numba, and Numba's first look at its cache."""
_CONTEXT_SECONDS = 2.0
"""CuPy, and the CUDA context."""
_LOAD_SECONDS = 0.3
_COMPILE_SECONDS = 15.0

_loaded: set[tuple[str, Kernel]] = set()


def has_started() -> bool:
    return bool(_loaded)


def first_call_seconds(kernel: Kernel) -> float:
    """0 once this process has run the kernel."""
    engine = _engine()
    if (engine, kernel) in _loaded:
        return 0.0
    seconds = _LOAD_SECONDS if _mark(engine, kernel).exists() else _COMPILE_SECONDS
    if all(other != engine for other, _ in _loaded):
        seconds += IMPORT_SECONDS + _CONTEXT_SECONDS * (engine != "cpu" and _has_cupy())
    return seconds


def record(kernel: Kernel) -> None:
    """An empty file beside the compiled code tells later processes that it is there."""
    if (engine := _engine(), kernel) not in _loaded:
        _loaded.add((engine, kernel))
        with suppress(OSError):
            _mark(engine, kernel).parent.mkdir(parents=True, exist_ok=True)
            _mark(engine, kernel).touch()


def _engine() -> str:
    return nx.config.backends[NAME].backend or "auto"


def _mark(engine: str, kernel: Kernel) -> Path:
    from eegraph_tune.support.host import cache_folder

    return cache_folder() / "networkx" / "-".join((__version__, engine, *kernel))


@cache
def _has_cupy() -> bool:
    return find_spec("cupy") is not None
