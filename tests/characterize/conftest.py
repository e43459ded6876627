import shutil

import pytest

from characterize.clocked import ClockedDevice
from eegraph_tune.characterize import timing
from eegraph_tune.engines.cuda import probe


@pytest.fixture
def emulated(monkeypatch):
    """Makes the cuda backend run on the emulator, in one pass."""
    if not shutil.which("g++"):
        pytest.skip("the GPU emulator needs g++")
    device = ClockedDevice()
    monkeypatch.setattr(timing, "open_gpu", lambda _: device)
    monkeypatch.setattr(timing, "_MOST_PASSES", 1)
    monkeypatch.setattr(probe, "probe", lambda: probe.Probe(1, "emulated", None))
    return device
