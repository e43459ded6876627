"""What every algorithm declares, and the problem that an engine is given.

A result is one value a vertex. In an unsigned integer result the type's largest value is `inf`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eegraph_tune.graph.csr import Graph

DEFAULT_TOLERANCE = 1e-4

Verifier = Callable[[np.ndarray], str | None]
"""Says what is wrong with a result, or None if it is right. Cheap when called again."""


@dataclass(frozen=True)
class Problem:
    """An algorithm on a graph.

    `resident_share` is the share of the edge bytes that a mode which keeps only part of them on
    the device may hold there. A sample borrows it from the full graph; None means what fits.
    """

    graph: Graph
    algorithm: "Algorithm"
    tolerance: float = DEFAULT_TOLERANCE
    iterations: int | None = None
    resident_share: float | None = None


class Algorithm(ABC):
    """An algorithm's definition, apart from any way of running it."""

    name: str
    title: str
    methods: tuple[str, ...]
    """Values of the `method` axis that compute it."""
    takes_source = False
    uses_weights = False
    values_are_vertices = False
    """The result holds vertex numbers, which users see as their own ids."""
    levelled = False
    """The first value to reach a vertex in a synchronous round is final."""

    def refusal(self, graph: Graph) -> str | None:
        """Why the algorithm is not defined on this graph, or None."""
        return None

    @abstractmethod
    def value_type(self, graph: Graph) -> np.dtype:
        """The type of the result's values."""

    @abstractmethod
    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        """A check of results that shares no code with any engine."""


def infinity(value_type: np.dtype) -> np.generic:
    """The value that stands for `inf` in a result of this type."""
    return value_type.type(np.inf if value_type.kind == "f" else np.iinfo(value_type).max)
