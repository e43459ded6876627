"""What colouring and the independent set share: vertices choose one by one, in a fixed order.

The order is by degree, then by a scramble of the vertex's number. It makes the answer unique, so
no configuration can win by giving a worse one, and it keeps the chains of waiting vertices short.
"""

import numpy as np

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.graph.csr import Graph


class GreedyAlgorithm(Algorithm):
    largest_first: bool
    ignores_directions = True

    def value_type(self, graph: Graph) -> np.dtype:
        return np.dtype(np.uint32)

    def order(self, graph: Graph) -> np.ndarray:
        """The vertices, in the order in which they choose."""
        degrees = graph.degrees().astype(np.int64)
        scrambled = _scrambled(np.arange(graph.vertices, dtype=np.uint32))
        return np.lexsort((scrambled, -degrees if self.largest_first else degrees))


def _scrambled(words: np.ndarray) -> np.ndarray:
    """MurmurHash3's 32-bit finaliser, which is one to one."""
    words ^= words >> 16
    words *= 0x85EBCA6B
    words ^= words >> 13
    words *= 0xC2B2AE35
    return words ^ words >> 16
