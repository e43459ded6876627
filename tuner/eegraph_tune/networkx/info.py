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

    eccentricity diameter radius center periphery barycenter harmonic_diameter
    average_shortest_path_length wiener_index global_efficiency
    pagerank betweenness_centrality closeness_centrality harmonic_centrality
    minimum_spanning_tree maximum_spanning_tree minimum_spanning_edges maximum_spanning_edges
"""

_SETTINGS = ("profile", "backend", "device_memory")


def backend_info() -> dict[str, Any]:
    """The settings become `nx.config.backends.eegraph`. The environment gives their defaults."""
    settings = {name: os.environ.get(f"NETWORKX_EEGRAPH_{name.upper()}") for name in _SETTINGS}
    return {
        "backend_name": NAME,
        "project": "eegraph-tune",
        "package": "eegraph_tune",
        "short_summary": "Tuned kernels on an NVIDIA GPU or on all CPU cores.",
        "default_config": {name: value or None for name, value in settings.items()},
        "functions": {name: {} for name in FUNCTIONS.split()},
    }
