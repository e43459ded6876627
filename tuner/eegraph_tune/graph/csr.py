"""A graph as compressed sparse rows."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.support.host import on_host

MAX_VERTICES = 2**31 - 1

WIDE_OFFSETS_FROM = 2**32 - 2**20
"""The number of arcs from which offsets take 64 bits."""

WEIGHT_TYPES = (np.uint8, np.uint32, np.int64, np.float32, np.float64)
"""Weights are held in the first of these that keeps every value exactly."""


@dataclass(frozen=True)
class WeightRange:
    """The smallest, largest and mean weight. Integer weights give exact Python integers."""

    low: int | float
    high: int | float
    mean: float


class Arrays(NamedTuple):
    """A graph's arrays where they lie, which may be a GPU."""

    offsets: Any
    targets: Any
    weights: Any


@dataclass(frozen=True, eq=False)
class Graph:
    """Vertex v's out-arcs are `targets[offsets[v]:offsets[v + 1]]`, sorted by target, then weight.

    `offsets` is uint32, or uint64 from 2^32 - 2^20 arcs on (which leaves kernels room to step past
    a row's end); `targets` is uint32. An undirected graph stores each edge as two arcs of one
    weight, and a self-loop as one. The arrays may be read-only maps of the `graph.bin` at `path`.
    """

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    directed: bool
    ids: VertexIds
    path: Path | None = None
    multigraph: bool = False
    """Whether parallel arcs were kept on purpose, so that each counts whatever its weight."""
    weight_fault: str | None = None
    """Why the input's weights were left out. It is the refusal of whatever needs them."""

    @cached_property
    def arrays(self) -> Arrays:
        """For sizes and types. Unlike the fields, it downloads nothing: see `DeviceGraph`."""
        return Arrays(self.offsets, self.targets, self.weights)

    @property
    def weighted(self) -> bool:
        return self.arrays.weights is not None

    def described(self, **changes: Any) -> Self:
        """The same arrays with other fields. Unlike `dataclasses.replace`, it downloads nothing."""
        graph = object.__new__(type(self))
        vars(graph).update(vars(self) | changes)
        return graph

    @property
    def vertices(self) -> int:
        return len(self.arrays.offsets) - 1

    @property
    def edges(self) -> int:
        """Stored arcs: an undirected edge counts twice."""
        return len(self.arrays.targets)

    def degrees(self) -> np.ndarray:
        """Out-degrees, in the type of `offsets`."""
        return np.diff(self.offsets)

    @cached_property
    def max_degree_vertex(self) -> int:
        """The first vertex of largest out-degree."""
        return int(np.diff(self.arrays.offsets).argmax())

    @cached_property
    def max_degree(self) -> int:
        hub, offsets = self.max_degree_vertex, self.arrays.offsets
        return int(offsets[hub + 1]) - int(offsets[hub])

    @cached_property
    def has_sinks(self) -> bool:
        """Whether some vertex has no out-arcs."""
        return bool(self.vertices) and not np.diff(self.arrays.offsets).min()

    @cached_property
    def weight_range(self) -> WeightRange:
        """The range of the weights; an unweighted graph's are all 1."""
        if (weights := self.arrays.weights) is None or not self.edges:
            return WeightRange(1, 1, 1.0)
        low, high = weights.min().item(), weights.max().item()
        probe = on_host(weights[:: max(1, self.edges // 65_536)])  # the mean only sizes buckets
        return WeightRange(low, high, float(probe.mean(dtype=np.float64)))


def offset_type(arcs: int) -> type[np.unsignedinteger]:
    """The type of `Graph.offsets` for a graph of this many arcs."""
    return np.uint32 if arcs < WIDE_OFFSETS_FROM else np.uint64
