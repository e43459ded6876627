"""The engines under contract. Each is opened once, when a test first asks for it."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import pytest

from contract.sweep import ENGINES, Subject
from contract.time_limit import NoLimit
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cuda import runner
from eegraph_tune.engines.cuda.memory import Arena
from eegraph_tune.engines.cuda.opening import engines_on
from emulator import cards, emulated_engine


def _open(name, options):
    if name == "cpu":
        return open_engine(EngineOptions("cpu"))
    if name in ("emulated", "display"):
        device = cards.DisplayCard() if name == "display" else None
        return _with_separate_arrays(emulated_engine(EngineOptions("cuda"), device))
    from eegraph_tune.engines.cuda.cupy_device import CupyDevice

    engine = engines_on(EngineOptions("cuda", managed=name == "gpu-managed"), CupyDevice(0))
    device = engine.context.device
    if 0 < (options.multiprocessors or 0) < device.hardware.multiprocessors:
        device.hardware = replace(device.hardware, multiprocessors=options.multiprocessors)
    return _with_separate_arrays(engine) if options.separate_arrays else engine


def _with_separate_arrays(engine):
    """Give each array its own allocation, so that running past one cannot land in the next."""
    device, allocator = engine.context.device, engine.context.allocator

    def separately(allocate, release):
        def arena(sizes):
            pointers = {
                name: allocate(max(16, -(-size // 16) * 16)) for name, size in sizes.items()
            }
            return Arena(pointers, lambda: list(map(release, pointers.values())))

        return arena

    allocator.on_device = separately(device.allocate, device.release)
    allocator.pinned = separately(device.allocate_pinned, device.release_pinned)
    return engine


@pytest.fixture(scope="session")
def subject_named(pytestconfig):
    with ExitStack() as opened:

        @cache
        def subject(name):
            engine = opened.enter_context(_open(name, pytestconfig.option))
            limit = pytestconfig.pluginmanager.get_plugin("time-limit") or NoLimit()
            return Subject(engine, ("unified",) if name == "gpu-managed" else None, limit)

        yield subject


@pytest.fixture
def display(subject_named, monkeypatch):
    """The emulated card that has a watchdog, little shared memory and slow float64."""
    monkeypatch.setattr(runner, "WATCHED_LAUNCH_SECONDS", cards.LAUNCH_TICKS * cards.TICK_SECONDS)
    return subject_named("display")


@pytest.fixture(params=ENGINES)
def subject(request, subject_named):
    if request.param == "emulated" and request.config.option.display:
        return request.getfixturevalue("display")
    return subject_named(request.param)
