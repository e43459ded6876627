import networkx as nx
import pytest


@pytest.fixture(autouse=True)
def settings():
    """Those of the backend, on the CPU engine. All NetworkX's settings are restored afterwards."""
    with (
        nx.config(cache_converted_graphs=True),
        nx.config.backend_priority(algos=[]),
        nx.config.backends.eegraph(backend="cpu", profile=None, trust_cache=False) as settings,
    ):
        yield settings


@pytest.fixture
def always_preferred(monkeypatch):
    """Plain NetworkX code under priority dispatch, on graphs that are too small to be accepted."""
    from eegraph_tune.networkx.interface import interface

    monkeypatch.setattr(interface, "should_run", lambda *_: True, raising=False)
    nx.config.backend_priority.algos = ["eegraph"]
