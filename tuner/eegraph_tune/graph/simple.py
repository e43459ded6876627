"""Graphs without loops or parallel arcs, for the algorithms that are defined on those."""

from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs, arcs_in, assemble
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import symmetrised

_Made = WeakKeyDictionary[Graph, Graph | None]
"""None stands for the graph itself, which as a value would keep its own key alive."""

_simple: _Made = WeakKeyDictionary()
_undirected: _Made = WeakKeyDictionary()


def simple(graph: Graph) -> Graph:
    """The graph less its loops, with the lightest of any parallel arcs. It is made only once."""
    if graph not in _simple:
        _simple[graph] = made = _pruned(graph)
        if made:
            _simple[made] = None
    return _simple[graph] or graph


def simple_undirected(graph: Graph) -> Graph:
    """The same, with every arc as an edge."""
    if graph.directed and graph not in _undirected:
        _undirected[graph] = simple(symmetrised(graph).graph)
    return _undirected.get(graph) or simple(graph)


def _pruned(graph: Graph) -> Graph | None:
    def kept(span: slice) -> Arcs:
        before = min(span.start, 1)  # the arc before the span may be parallel to its first
        arcs = arcs_in(graph, slice(span.start - before, span.stop))
        sources, targets, _ = arcs
        keep = sources != targets
        keep[1:] &= (sources[1:] != sources[:-1]) | (targets[1:] != targets[:-1])
        keep[:before] = False
        return arcs if np.all(keep) else arcs.pick(keep)

    spans = parallel.spans(graph.edges)
    if sum(parallel.each(lambda span: len(kept(span).targets), spans)) == graph.edges:
        return None
    return assemble(
        kept,
        spans,
        most_arcs=graph.edges,
        weight_type=None if graph.weights is None else graph.weights.dtype,
        ids=graph.ids,
        directed=graph.directed,
        description="Dropping loops and parallel arcs",
    )
