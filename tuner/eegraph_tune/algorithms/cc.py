"""Weakly connected components, each labelled by its first vertex."""

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier, compared_with
from eegraph_tune.algorithms.row_passes import over_rows
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays, Graph
from eegraph_tune.support.jit import cached_jit

_FIRST_ARCS = 2
"""Linking this many of each row builds most of a large component (Sutton et al., Afforest)."""


class ConnectedComponents(Algorithm):
    name = "cc"
    title = "CC"
    methods = ("relax", "union-find")
    values_are_vertices = labels_groups = True

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        return compared_with(problem, _first_vertices(problem.graph))


def _first_vertices(graph: Graph) -> np.ndarray:
    """Each vertex's label, by a union-find that threads share with no locks.

    A race may lose a link, but a parent is always in its child's component and never larger.
    So the parents are the labels once a whole pass finds them equal along every arc.
    """
    rows, parent = frozen_rows(graph), np.arange(graph.vertices, dtype=np.uint32)
    over_rows(rows, _link, parent, _FIRST_ARCS)
    while True:
        _flatten(parent)
        if not over_rows(rows, _link, parent, graph.edges):
            return parent


@cached_jit
def _link(rows: Arrays, parent: np.ndarray, most: int, first: int, last: int) -> bool:
    """Rem's algorithm on up to `most` arcs of each row. Returns whether it changed a parent."""
    (offsets, targets, _), changed = rows, False
    for vertex in range(first, last):
        for target in targets[offsets[vertex] : offsets[vertex + 1]][:most]:
            high, low = np.uint32(vertex), target
            above, below = parent[high], parent[low]
            while above != below:
                if above < below:
                    high, low, above, below = low, high, below, above
                parent[high], changed = below, True
                high, above = above, parent[above]
    return changed


@cached_jit
def _flatten(parent: np.ndarray) -> None:
    for vertex in range(len(parent)):
        parent[vertex] = parent[parent[vertex]]
