"""Weakly connected components, each labelled by its first vertex."""

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.jit import cached_jit


class ConnectedComponents(Algorithm):
    name = "cc"
    title = "CC"
    methods = ("relax", "union-find")
    values_are_vertices = labels_groups = True

    def value_type(self, graph: Graph) -> np.dtype:
        return np.dtype(np.uint32)

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph = problem.graph
        expected = _first_vertices(graph.offsets, graph.targets)

        def verify(values: np.ndarray) -> str | None:
            if values.shape != expected.shape:
                return f"the result is not {graph.vertices} values"
            wrong = np.flatnonzero(values != expected)
            if wrong.size:
                return f"vertex {graph.ids.label(int(wrong[0]))} is in the wrong component"
            return None

        return verify


@cached_jit
def _first_vertices(offsets: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rem's sequential algorithm: a parent is never larger than its child."""
    parent = np.arange(len(offsets) - 1).astype(np.uint32)
    for vertex in range(len(parent)):
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            high, low = np.uint32(vertex), targets[arc]
            while parent[high] != parent[low]:
                if parent[high] < parent[low]:
                    high, low = low, high
                above = parent[high]
                parent[high] = parent[low]
                high = above
    for vertex in range(len(parent)):
        parent[vertex] = parent[parent[vertex]]
    return parent
