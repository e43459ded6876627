import shutil

import pytest

from characterize.clocked import ClockedDevice
from eegraph_tune.characterize import timing
from eegraph_tune.engines.cuda import probe
from eegraph_tune.measure.timing import TimingEffort


@pytest.fixture
def one_pass(monkeypatch):
    monkeypatch.setattr(timing, "EFFORT", TimingEffort(0, 0, 1))


@pytest.fixture
def emulated(monkeypatch, one_pass):
    """Makes the cuda backend run on the emulator, in one pass."""
    if not shutil.which("g++"):
        pytest.skip("the GPU emulator needs g++")
    device = ClockedDevice()
    monkeypatch.setattr(timing, "open_gpu", lambda _: device)
    monkeypatch.setattr(probe, "probe", lambda: probe.Probe(1, "emulated", None))
    return device
