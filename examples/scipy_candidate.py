"""SciPy's shortest paths as a candidate.

eegraph-tune recommend graph.bin --algorithm sssp --candidate examples/scipy_candidate.py:dijkstra
"""

from scipy.sparse import csgraph


def dijkstra(matrix):
    """The setup. SciPy searches float64 weights, and would otherwise convert them in each query."""
    weights = matrix.astype(float)

    def query(source):
        return csgraph.dijkstra(weights, indices=source)

    return query
