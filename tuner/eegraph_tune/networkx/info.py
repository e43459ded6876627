"""What NetworkX reads about the backend as it is imported. This imports nothing else of ours."""

import os
from typing import Any

NAME = "eegraph"

FUNCTIONS = """
    connected_components number_connected_components is_connected node_connected_component
    weakly_connected_components number_weakly_connected_components is_weakly_connected
    is_strongly_connected has_path descendants ancestors bfs_layers descendants_at_distance

    shortest_path shortest_path_length bidirectional_shortest_path
    single_source_shortest_path single_source_shortest_path_length
    single_target_shortest_path single_target_shortest_path_length
    all_pairs_shortest_path all_pairs_shortest_path_length

    dijkstra_path dijkstra_path_length bidirectional_dijkstra
    single_source_dijkstra single_source_dijkstra_path single_source_dijkstra_path_length
    multi_source_dijkstra multi_source_dijkstra_path multi_source_dijkstra_path_length
    all_pairs_dijkstra all_pairs_dijkstra_path all_pairs_dijkstra_path_length
    bellman_ford_path bellman_ford_path_length single_source_bellman_ford
    single_source_bellman_ford_path single_source_bellman_ford_path_length
    all_pairs_bellman_ford_path all_pairs_bellman_ford_path_length
    johnson floyd_warshall floyd_warshall_numpy

    eccentricity diameter radius center periphery barycenter centroid harmonic_diameter
    average_shortest_path_length wiener_index global_efficiency
    betweenness_centrality edge_betweenness_centrality closeness_centrality harmonic_centrality
    pagerank katz_centrality eigenvector_centrality hits
    triangles clustering average_clustering transitivity ego_graph
    minimum_spanning_tree maximum_spanning_tree minimum_spanning_edges maximum_spanning_edges
"""

DEVICE_SETTINGS = ("profile", "backend", "device_memory")


def backend_info() -> dict[str, Any]:
    """The settings become `nx.config.backends.eegraph`. The environment gives their defaults."""
    settings: dict[str, Any] = {name: _from_environment(name) or None for name in DEVICE_SETTINGS}
    settings["trust_cache"] = _from_environment("trust_cache").lower() in ("1", "true")
    return {
        "backend_name": NAME,
        "project": "eegraph-tune",
        "package": "eegraph_tune",
        "short_summary": "Tuned kernels on an NVIDIA GPU or on all CPU cores.",
        "default_config": settings,
        "functions": {name: {} for name in FUNCTIONS.split()},
    }


def _from_environment(setting: str) -> str:
    return os.environ.get(f"NETWORKX_EEGRAPH_{setting.upper()}", "")
