import pytest

from eegraph_tune.graph import build, csr, parallel, scratch, traversal
from eegraph_tune.support import host


@pytest.fixture
def as_if_huge(monkeypatch):
    """Small graphs take a huge one's paths: many blocks, temporary files and 64-bit offsets."""
    monkeypatch.setattr(parallel, "BLOCK", 50)
    monkeypatch.setattr(build, "_FENCE_STEP", 4)
    monkeypatch.setattr(build, "_LEAST_READ", 4)
    monkeypatch.setattr(traversal, "_PULL_SPAN", 64)
    monkeypatch.setattr(scratch, "PRIVATE_BYTES", 64)
    monkeypatch.setattr(csr, "WIDE_OFFSETS_FROM", 0)
    monkeypatch.setattr(host, "cores", lambda: 5)


@pytest.fixture(params=["small", "as-if-huge"])
def either_size(request):
    if request.param == "as-if-huge":
        request.getfixturevalue("as_if_huge")
