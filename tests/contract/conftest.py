"""The engines under contract. Each is opened once, when a test first asks for it."""

from contextlib import ExitStack
from functools import cache

import pytest

from contract.sweep import ENGINES, Subject
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions


def _open(name):
    if name == "emulated":
        from emulator import emulated_engine

        return emulated_engine(EngineOptions("cuda"))
    if name == "cpu":
        return open_engine(EngineOptions("cpu"))
    return open_engine(EngineOptions("cuda", managed=name == "gpu-managed"))


@pytest.fixture(scope="session")
def subject_named():
    with ExitStack() as opened:

        @cache
        def subject(name):
            engine = opened.enter_context(_open(name))
            return Subject(engine, ("unified",) if name == "gpu-managed" else None)

        yield subject


@pytest.fixture(params=ENGINES)
def subject(request, subject_named):
    return subject_named(request.param)
