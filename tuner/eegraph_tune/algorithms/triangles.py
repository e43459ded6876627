"""The number of triangles that each vertex is a corner of. Directions and loops are ignored.

Engines keep each edge only at its *earlier* end: the one of smaller degree, or else of smaller
number. No list is then longer than the square root of the arcs, and each triangle is found once, by
intersecting the lists of its two earliest corners. The methods differ in how they intersect.
"""

from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier, compared_with
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "bisect-sync-topology-edge-host-coo",
    "bisect-sync-topology-degree-persistent",
    "merge-sync-topology-degree-persistent",
    "merge-sync-topology-edge-host-coo",
    "merge-sync-topology-thread-host",
    "zero-copy-bisect-sync-topology-degree-persistent",
)
_CPU = tuple(f"{method}-sync-topology-thread-host" for method in ("marks", "merge", "bisect"))


class Triangles(Algorithm):
    name = "triangles"
    title = "Triangles"
    methods = ("bisect", "merge", "marks")
    usual_type = np.uint64
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    ignores_directions = True

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        return compared_with(problem, _corners(problem.graph.offsets, problem.graph.targets))


@cached_jit
def _corners(offsets: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Counts each edge's triangles on the whole rows. Two of a triangle's edges touch a corner."""
    vertices = len(offsets) - 1
    touching, beside = np.zeros(vertices, np.int64), np.full(vertices, -1)
    for vertex in range(vertices):
        neighbours = targets[offsets[vertex] : offsets[vertex + 1]]
        for neighbour in neighbours:
            beside[neighbour] = vertex
        for neighbour in neighbours:
            thirds = targets[offsets[neighbour] : offsets[neighbour + 1]]
            if (len(thirds), np.int64(neighbour)) < (len(neighbours), vertex):
                common = 0
                for third in thirds:
                    common += beside[third] == vertex
                touching[vertex] += common
                touching[neighbour] += common
    return (touching // 2).astype(np.uint64)
