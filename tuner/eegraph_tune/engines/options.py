"""Turns the user's choice of device into an engine's options."""

from collections.abc import Sequence
from dataclasses import replace

from eegraph_tune.engines import choose_backend, on_fallback
from eegraph_tune.engines.backends import CPU
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.config import AXES
from eegraph_tune.errors import InputError
from eegraph_tune.support.options import Values, check_choice, plain
from eegraph_tune.support.text import parse_bytes


def engine_of(options: Values, backend: str | None = None) -> EngineOptions:
    """From the values of the `DEVICE` options. `backend` takes the place of theirs."""
    size = options["device_memory"]
    if not isinstance(size, str | None):
        size = str(plain("device_memory", size, int))
    opt_ins = options["managed"], options["oversubscribe"]
    engine = engine_options(backend or options["backend"], options["device"], size, *opt_ins)
    return replace(engine, cpu_too=options["backend"] == "auto")


def engine_options(
    backend: str, device: int, device_memory: str | None, managed: bool, oversubscribe: bool
) -> EngineOptions:
    """Settle the backend, and refuse options that it would have to ignore."""
    limit = None if device_memory is None else parse_bytes(device_memory)
    if limit == 0:
        raise InputError("--device-memory must be above 0")
    if oversubscribe and not managed:
        raise InputError("--oversubscribe applies to managed memory, so it needs --managed")
    chosen = choose_backend(backend, device)
    if chosen == CPU:
        for flag, given in (
            ("--device", device),
            ("--device-memory", limit),
            ("--managed", managed),
        ):
            if given:
                raise InputError(f"{flag} applies to a GPU, and this run is on the cpu backend")
    notes = on_fallback() if (backend, chosen) == ("auto", CPU) else ()
    return EngineOptions(chosen, device, limit, managed, oversubscribe, notes)


def check_memory_modes(modes: Sequence[str], engine: EngineOptions) -> None:
    for mode in modes:
        check_choice("memory mode", mode, AXES["memory"])
    if set(modes) == {"unified"} and not engine.managed and engine.on_gpu:
        raise InputError("unified memory is opt-in: add --managed")
