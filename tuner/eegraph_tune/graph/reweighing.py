"""Gives a graph's edges new weights, and keeps its rows."""

from functools import cached_property
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph.arcs import Arcs, arcs_in
from eegraph_tune.graph.build import firsts, keys_of, order_ties
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.weights import narrowed


class EdgeOrder:
    """A graph's edges, each once, by source and then target. It holds across changes of weight."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @cached_property
    def _arcs(self) -> Arcs:
        graph = self._graph
        if not graph.edges:
            return Arcs(graph.targets, graph.targets)
        return arcs_in(graph, slice(0, graph.edges))._replace(weights=None)

    @cached_property
    def _listed(self) -> Any:
        """Which arcs stand for the edges."""
        return slice(None) if self._graph.directed else self._arcs.sources <= self._arcs.targets

    @cached_property
    def _edge_of_arc(self) -> Any:
        if self._graph.directed:
            return slice(None)
        sources, targets, _ = self._arcs.pick(self._listed)
        proper = np.flatnonzero(sources != targets)
        edges = np.empty(self._graph.edges, self._graph.offsets.dtype)
        edges[self._listed] = np.arange(len(sources))
        edges[~self._listed] = proper[targets[proper].argsort(kind="stable")]
        return edges

    @cached_property
    def _has_parallel_arcs(self) -> bool:
        return not firsts(keys_of(*self._arcs[:2])).all()

    @cached_property
    def edges(self) -> Arcs:
        """With the weights of the graph that this was made for."""
        return self._arcs._replace(weights=self._graph.weights).pick(self._listed)

    def weighed(self, weights: np.ndarray) -> Graph:
        """The graph with a weight for each of `edges`. It shares its other arrays."""
        if weights.shape != self.edges.sources.shape:
            raise InputError(
                f"weights has the shape {weights.shape}, for {len(self.edges.sources):,} edges"
            )
        by_arc = narrowed(weights)[self._edge_of_arc]
        if self._has_parallel_arcs:
            order_ties(keys_of(*self._arcs[:2]), by_arc)
        arrays = self._graph.arrays._replace(weights=by_arc)
        graph = self._graph.described(weights=by_arc, arrays=arrays, path=None, weight_fault=None)
        vars(graph).pop("weight_range", None)
        return graph
