import networkx as nx
import numpy as np
import pytest

import eegraph_tune


@pytest.fixture(scope="session")
def network():
    """Directed and weighted, with ids that skip, several components and a vertex with no edge."""
    graph = nx.gnm_random_graph(60, 110, seed=3, directed=True)
    graph = nx.relabel_nodes(graph, {vertex: 7 * vertex - 20 for vertex in graph})
    graph.add_edges_from([(1000, 1001), (1002, 1001)])
    weights = np.random.default_rng(0).integers(1, 100, len(graph.edges)).tolist()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    graph.add_node(2000)
    return nx.freeze(graph)


@pytest.fixture(scope="session")
def hub(network):
    return max(sorted(network), key=network.out_degree)


@pytest.fixture(scope="session")
def profile(network, hub, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEGRAPH_TUNE_HOME", str(tmp_path_factory.mktemp("store")))
        return eegraph_tune.recommend(
            network,
            algorithms=["bfs", "pr"],
            sources=[hub],
            queries=np.int64(100),
            tolerance=1e-6,
            backend="cpu",
            budget=0.3,
        )
