"""The product of the graph's matrix and a vector, in float64.

A vertex's value is the sum, over its out-arcs, of the arc's weight times the vector's entry at the
arc's end.
"""

from functools import lru_cache
from types import MappingProxyType

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier, compared_with
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays
from eegraph_tune.support.jit import cached_jit

_CUDA = (
    "product-sync-topology-edge-host-threads1024",
    "product-sync-topology-thread-host",
    "product-sync-topology-lanes2-host",
    "product-sync-topology-lanes4-host",
    "product-sync-topology-lanes8-host",
    "product-sync-topology-warp-host",
    "product-sync-topology-degree-persistent",
    "product-sync-topology-edge-persistent-coo",
    "product-sync-topology-thread-persistent-ell",
    "product-sync-topology-thread-persistent-hyb",
    "zero-copy-product-sync-topology-edge-host",
)
_CPU = ("product-sync-topology-thread-host", "product-sync-topology-edge-host")

_ROUNDING = 1e-9
"""Of the sum of a row's terms without their signs."""


class Product(Algorithm):
    name = "spmv"
    title = "SpMV"
    methods = ("product",)
    usual_type = np.float64
    proposals = MappingProxyType({"cuda": _CUDA, "cpu": _CPU})
    takes_vector = True
    uses_weights = True

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        sums, sizes = _product(frozen_rows(problem.graph, weighted=True), vector_of(problem))
        return compared_with(problem, sums, _ROUNDING * sizes)


def vector_of(problem: Problem) -> np.ndarray:
    """With none given, its entries all differ, so that reading the wrong one shows."""
    return _seeded(problem.graph.vertices) if problem.vector is None else problem.vector


@lru_cache(maxsize=1)  # so that setup does not time the drawing
def _seeded(count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(0.5, 1.5, count)


@cached_jit
def _product(rows: Arrays, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets, targets, weights = rows
    sums, sizes = np.zeros(len(vector)), np.zeros(len(vector))
    for vertex in range(len(vector)):
        for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
            term = vector[targets[arc]] * (np.float64(weights[arc]) if len(weights) else 1.0)
            sums[vertex] += term
            sizes[vertex] += abs(term)
    return sums, sizes
