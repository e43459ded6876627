"""A graph whose arrays lie on a GPU, and the contract of the workshop that makes one.

Code for these arrays calls NumPy's functions, which hand CuPy's arrays over to CuPy.
"""

import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

import numpy as np

from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.csr import Arrays, Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.weights import narrowed
from eegraph_tune.support.host import on_host

Made = TypeVar("Made")

FEWEST_EDGES = 1 << 17
"""The host builds fewer as quickly."""

_BYTES_AN_ARC, _BYTES_A_FINDING = 96, 16


class Workshop(Protocol):
    """A GPU on which graphs may be built."""

    def pays_for(self, edges: int, on_device: bool) -> bool:
        """Whether to build so many edges there, which may be on a device already."""

    def attempt(self, work: Callable[[], Made], size: int) -> Made | None:
        """Do array work in at most `size` bytes, and wait for it. None if there is no room."""

    def upload(self, array: Any) -> Any:
        """The array on the device. Any thread may call it during an attempt."""

    def lasting(self, array: Any) -> Any:
        """A copy that outlasts the attempt, and that kernels may read."""


offered: ContextVar[Callable[[], Workshop] | None] = ContextVar("workshop", default=None)
"""Gives the place where the graph that is being read may be built."""

_graphs: "WeakSet[DeviceGraph]" = WeakSet()


class DeviceGraph(Graph):
    """Each array is downloaded when its field is first read."""

    workshop: Workshop
    loops: int | None = None
    """The arcs from a vertex to itself, if they have been counted."""

    @staticmethod
    def of(arrays: Arrays, ids: VertexIds, directed: bool, workshop: Workshop) -> "DeviceGraph":
        """Call it during an attempt, so that no later question needs the device."""
        graph = object.__new__(DeviceGraph)
        arrays = Arrays(*(array if array is None else workshop.lasting(array) for array in arrays))
        vars(graph).update(arrays=arrays, ids=ids, directed=directed, workshop=workshop)
        _ = graph.max_degree, graph.has_sinks, graph.weight_range
        _graphs.add(graph)
        return graph

    def described(self, **changes: Any) -> "DeviceGraph":
        _graphs.add(graph := super().described(**changes))
        return graph

    @cached_property
    def offsets(self) -> np.ndarray:
        return on_host(self.arrays.offsets)

    @cached_property
    def targets(self) -> np.ndarray:
        return on_host(self.arrays.targets)

    @cached_property
    def weights(self) -> np.ndarray | None:
        return on_host(self.arrays.weights)


def is_on_device(graph: Graph) -> bool:
    return not any(isinstance(array, np.ndarray) for array in graph.arrays)


def all_arcs(graph: Graph) -> Arcs:
    """As arrays that lie where the graph's do."""
    offsets, targets, weights = graph.arrays
    places = np.arange(graph.edges, dtype=offsets.dtype, like=offsets)
    return Arcs(np.searchsorted(offsets[1:], places, "right").astype(np.uint32), targets, weights)


def found_in(graph: Graph, find: Callable[[Arrays], Any]) -> Any:
    """What `find` makes of the graph's arrays, on the host. It runs on their device if it can."""
    found = None
    if isinstance(graph, DeviceGraph) and is_on_device(graph):
        size = _BYTES_A_FINDING * graph.edges
        found = graph.workshop.attempt(lambda: on_host(find(graph.arrays)), size)
    return find(Arrays(graph.offsets, graph.targets, graph.weights)) if found is None else found


def remade(graph: Graph, change: Callable[[Arcs], Arcs], narrow: bool = False) -> Graph | None:
    """The graph of the arcs that `change` makes of all its arcs, if the device can do that.

    `change` keeps their order, and gives the same object back if it changes nothing.
    """
    if not (isinstance(graph, DeviceGraph) and is_on_device(graph)):
        return None

    def work() -> Graph | None:
        if (changed := change(arcs := all_arcs(graph))) is arcs:
            return graph
        sources, targets, weights = changed
        if not len(targets):
            return None
        rows = np.arange(graph.vertices + 1, dtype=np.uint32, like=sources)
        weights = narrowed(weights) if narrow and weights is not None else weights
        arrays = Arrays(np.searchsorted(sources, rows).astype(np.uint32), targets, weights)
        made = DeviceGraph.of(arrays, graph.ids, graph.directed, graph.workshop)
        return made.described(loops=len(np.flatnonzero(sources == targets)))

    return graph.workshop.attempt(work, _BYTES_AN_ARC * graph.edges)


def _download_all() -> None:
    """A forked child cannot use its parent's GPU."""
    for graph in list(_graphs):
        _ = graph.offsets, graph.targets, graph.weights


os.register_at_fork(before=_download_all)
