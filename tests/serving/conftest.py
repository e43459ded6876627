import pytest

from eegraph_tune.serving import batches
from emulator.crowded import as_one_card
from serving.callers import PATIENCE


@pytest.fixture(params=["cpu", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def backend(request, monkeypatch):
    if request.param == "emulated":
        as_one_card(monkeypatch)
    return "cpu" if request.param == "cpu" else "cuda"


@pytest.fixture
def batch_sizes(monkeypatch):
    """The requests in each batch that has been answered. The first waits for its kernels."""

    def together(kind, lane, requests, seconds, real=batches.Kind.together):
        answers = real(kind, lane, requests, seconds)
        sizes.append(len(requests))
        return answers

    sizes = []
    monkeypatch.setattr(batches, "_PATIENCE_SECONDS", PATIENCE)
    monkeypatch.setattr(batches.Kind, "together", together)
    return sizes
