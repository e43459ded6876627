"""The `doctor` command: what this machine can run, measure and compile, found by trying."""

import platform
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from eegraph_tune import __version__
from eegraph_tune.cli.display import print_facts
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.backends import CPU, GPU
from eegraph_tune.engines.base import DeviceInfo, EngineOptions
from eegraph_tune.engines.cuda import compiler
from eegraph_tune.engines.cuda.modules import every_module
from eegraph_tune.engines.cuda.probe import probe
from eegraph_tune.engines.cuda.sources import Module
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.measure.bench import Bench
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.locks import device_lock
from eegraph_tune.measure.measured_trials import Pace
from eegraph_tune.measure.worker import Worker
from eegraph_tune.profiles.store import open_store, store_path
from eegraph_tune.support import host
from eegraph_tune.support.options import check_choice
from eegraph_tune.support.text import counted, format_bytes


def doctor(architectures: list[str] | None, compile: bool, types: str | None) -> None:
    if compile:
        return _compile_afresh(architectures or (), types or "all")
    if architectures or types:
        raise InputError(f"{'an architecture' if architectures else '--types'} needs --compile")
    print_facts("eegraph-tune", _installation())
    found = probe()
    if found.obstacle:
        print_facts("GPU", [("unavailable", found.obstacle)])
    for device in range(0 if found.obstacle else found.devices):
        facts = *_engine(EngineOptions(GPU, device)), _compiler(found.capabilities[device])
        print_facts(f"GPU {device}", facts)
    print_facts("CPU", _engine(EngineOptions(CPU)))


def _installation() -> Iterator[tuple[str, str]]:
    yield "version", f"{__version__}, on Python {platform.python_version()}"
    if memory := host.available_memory():
        yield "host memory", f"{format_bytes(memory)} available"
    try:
        with open_store():
            yield "store", str(store_path())
    except TuneError as error:
        yield "store", str(error)
    yield "kernel cache", str(host.cache_folder())


def _compiler(capability: int) -> tuple[str, str]:
    """Found by compiling the smallest module that has the kernels' driver."""
    try:
        compiler.compiled(Module("hybrid/sssp.cu", "u32"), capability)
        name = f"NVRTC {compiler.version()}, for {compiler.target_for(capability)}"
    except TuneError as error:
        return "no compiler", str(error)
    return "compiler", f"{name}; --compile tries every module"


def _engine(options: EngineOptions) -> Iterator[tuple[str, str]]:
    try:
        with device_lock(options), Worker(open_engine, options) as worker:
            device, *_ = worker.call(Bench.identify)
            yield "device", device.name
            yield "memory modes", ", ".join(device.memory_modes)
            for mode, reason in device.missing_modes.items():
                yield f"no {mode}", reason
            if device.slow_float64:
                yield "float64", "slow, so PageRank, BC and SpMV are also tried in float32"
            if device.watchdog:
                yield "watchdog", "on, so a long query is launched phase by phase"
            yield from _sensors(device)
    except TuneError as error:
        yield "unavailable", str(error)


def _sensors(device: DeviceInfo) -> Iterator[tuple[str, str]]:
    with Meter(device) as meter:
        yield "driver", meter.driver
        power = meter.window(Pace.window_seconds)
        if meter.sensor and power:
            yield "energy", f"{meter.sensor.name}, reading {power.watts:.0f} W now"
        else:
            yield "energy", f"not measurable, so time stands in for it: {meter.obstacle}"
        if meter.card is None:
            return
        yield "host energy", meter.host_sensor.name if meter.host_sensor else "no, GPU only"
        if limit := meter.card.power_limit_watts():
            yield "power limit", f"{limit:.0f} W"
        listed = meter.card.processes()
        yield "other processes", "unknown" if listed is None else str(max(0, len(listed) - 1))


def _compile_afresh(architectures: Sequence[str], types: str) -> None:
    """Print a line for each module as it finishes, and fail if any did."""
    capabilities, modules = _capabilities(architectures), modules_in(types)
    targets = [compiler.target_for(capability) for capability in capabilities]
    name = f"NVRTC {compiler.version()}"
    print(f"{name}: {counted(len(modules), 'module')} for {', '.join(targets)}", flush=True)
    jobs, failures = list(product(modules, capabilities)), 0
    width = max(len(_title(module)) for module in modules)
    pool = ThreadPoolExecutor(host.cores())  # NVRTC runs without the GIL
    try:
        for (module, capability), (failed, words) in zip(jobs, pool.map(_try, jobs), strict=True):
            print(f"  {_title(module):{width}}  sm_{capability}  {words}", flush=True)
            failures += failed
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise TuneError(f"{failures} of {counted(len(jobs), 'compilation')} failed with {name}")


def modules_in(types: str) -> list[Module]:
    """All, or each file once: in its narrowest types or in its widest."""
    check_choice("--types", types, ("all", "narrow", "wide"))
    modules = every_module()
    if types == "all":
        return modules
    last_of_file = {one.file: one for one in (modules if types == "wide" else modules[::-1])}
    return [module for module in modules if last_of_file[module.file] == module]


def _capabilities(architectures: Sequence[str]) -> list[int]:
    wanted = []
    for name in architectures:
        if not (match := re.fullmatch(r"(?:sm_?)?([1-9][0-9]?)\.?([0-9])", name.lower())):
            raise InputError(f"{name!r} is no architecture; name one as in sm_86")
        wanted.append(int("".join(match.groups())))
    if not (found := wanted or probe().capabilities):
        raise InputError("there is no GPU to compile for; name one, as in --compile sm_86")
    return list(dict.fromkeys(found))


def _title(module: Module) -> str:
    cached = ", cached" * module.cached
    return f"{module.file} (offsets {module.offset}, values {module.value}{cached})"


def _try(job: tuple[Module, int]) -> tuple[bool, str]:
    try:
        _, log = compiler.compile_with_log(*job)
    except TuneError as error:
        return True, f"FAILED: {error}"
    return False, f"ok, with warnings:\n{log}" if log else "ok"
