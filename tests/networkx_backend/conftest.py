import networkx as nx
import pytest


@pytest.fixture(autouse=True)
def settings():
    """Those of the backend, on the CPU engine. All NetworkX's settings are restored afterwards."""
    with (
        nx.config(warnings_to_ignore={"cache"}, cache_converted_graphs=True),
        nx.config.backend_priority(algos=[]),
        nx.config.backends.eegraph(backend="cpu", profile=None) as settings,
    ):
        yield settings
