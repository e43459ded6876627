"""What colouring and the independent set share: vertices choose one by one, in a fixed order.

The order is by degree, then by a scramble of the vertex's number. It makes the answer unique, so
no configuration can win by giving a worse one, and it keeps the chains of waiting vertices short.
A result is right exactly when each vertex has what it would choose, given the values of its earlier
neighbours. So all vertices are verified at once.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier
from eegraph_tune.algorithms.row_passes import certifying, over_rows
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Graph


class GreedyAlgorithm(Algorithm):
    largest_first: bool
    wrong_choice: Callable[..., int]
    """A kernel for `over_rows`: a vertex whose value breaks the rule, or -1."""
    ignores_directions = True

    def order(self, graph: Graph) -> np.ndarray:
        """The vertices, in the order in which they choose."""
        return self._turns(graph).argsort()

    def _turns(self, graph: Graph) -> np.ndarray:
        """A distinct number for each vertex. Smaller ones choose first."""
        degrees = graph.degrees().astype(np.int64)
        scrambled = _scrambled(np.arange(graph.vertices, dtype=np.uint32))
        return (-degrees if self.largest_first else degrees) << 32 | scrambled

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        graph = problem.graph
        fault = partial(over_rows, frozen_rows(graph), self.wrong_choice, self._turns(graph))
        return certifying(graph, self.value_type(graph), fault)


def _scrambled(words: np.ndarray) -> np.ndarray:
    """MurmurHash3's 32-bit finaliser, which is one to one."""
    words ^= words >> 16
    words *= 0x85EBCA6B
    words ^= words >> 13
    words *= 0xC2B2AE35
    return words ^ words >> 16
