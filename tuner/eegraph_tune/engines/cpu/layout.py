"""The arcs as kernels read them. Building these is the CPU engine's setup."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eegraph_tune.engines.cpu.compiler import compiled
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.parallel import BLOCK, frozen
from eegraph_tune.graph.transform import symmetrised, transposed
from eegraph_tune.support import host

# What reversing costs an arc: its sort key and its place in the result, and the temporary arrays
# of the blocks that are being sorted, one a core.
_REVERSED_BYTES = 12
_SORTING_BYTES = 36


class Rows(NamedTuple):
    """CSR rows of one type, whatever the graph's, so that a kernel is compiled once for all."""

    offsets: np.ndarray
    targets: np.ndarray


class CpuArcs(NamedTuple):
    outward: Rows
    inward: Rows
    """The same as `outward` unless the layout is transposed."""
    weights: np.ndarray
    """Of the inward arcs if transposed, else of the outward. Empty unless weighted."""


@dataclass(frozen=True)
class CpuLayout:
    """What a schedule reads beside the graph's own rows."""

    transposed: bool = False
    symmetrised: bool = False
    weighted: bool = False

    def host_bytes(self, graph: Graph) -> int:
        """About the most that `build` takes beyond the graph itself."""
        rows = 8 * (graph.vertices + 1)
        reversed_arcs = graph.edges * (self.transposed + 2 * self.symmetrised)
        ones = graph.edges if self.weighted and graph.weights is None else 0
        if not reversed_arcs:
            return rows + ones
        sorting = _SORTING_BYTES * min(reversed_arcs, host.cores() * BLOCK)
        return 3 * rows + ones + _REVERSED_BYTES * reversed_arcs + sorting

    def build(self, graph: Graph) -> CpuArcs:
        outward = inward = _rows(symmetrised(_bare(graph)).graph if self.symmetrised else graph)
        if self.transposed:
            inward = _rows(graph := transposed(graph) if self.weighted else _in_arcs(graph))
        return CpuArcs(outward, inward, self._weights(graph, graph.edges))

    def stand_in(self, graph: Graph, vertices: int) -> CpuArcs:
        """Rows without arcs, of the types that `build` would give."""
        rows = Rows(frozen(np.zeros(vertices + 1, np.uint64)), frozen(np.empty(0, np.uint32)))
        return CpuArcs(rows, rows, self._weights(graph, 0))

    def _weights(self, graph: Graph, arcs: int) -> np.ndarray:
        if not self.weighted or (weights := graph.weights) is None:
            return frozen(np.ones(arcs * self.weighted, np.uint8))
        # Numba would add a signed weight to an unsigned distance in float64.
        return frozen(weights.view(np.uint64) if weights.dtype == np.int64 else weights)[:arcs]


def _bare(graph: Graph) -> Graph:
    return replace(graph, weights=None, path=None)


def _in_arcs(graph: Graph) -> Graph:
    """Arcs sort several times faster without weights, but only weights keep parallel ones apart."""
    turned = transposed(_bare(graph))
    return turned if turned.edges == graph.edges else transposed(graph)


def _rows(graph: Graph) -> Rows:
    return Rows(frozen(graph.offsets.astype(np.uint64, copy=False)), frozen(graph.targets))


def signed(weights: np.ndarray) -> np.ndarray:
    """A layout's weights, for an algorithm that takes negative ones."""
    return weights.view(np.int64) if weights.dtype == np.uint64 else weights


@compiled
def degree(rows: Rows, vertex: np.uint32) -> np.int64:
    return np.int64(rows.offsets[vertex + 1] - rows.offsets[vertex])
