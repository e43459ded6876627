"""Graphs without loops or parallel arcs, for the algorithms that are defined on those."""

from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.on_device import remade
from eegraph_tune.graph.transform import distinct, filtered, firsts, symmetrised

_Made = WeakKeyDictionary[Graph, Graph | None]
"""None stands for the graph itself, which as a value would keep its own key alive."""

_simple: _Made = WeakKeyDictionary()
_undirected: _Made = WeakKeyDictionary()
_unweighed: _Made = WeakKeyDictionary()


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


def regardless_of_weights(graph: Graph) -> Graph:
    """The arcs that the graph would have if it had been read with no weights.

    Parallel arcs that only their weights kept apart are then one. Loops stay.
    """
    if not graph.weighted or graph.multigraph:
        return graph
    if graph not in _unweighed:
        _unweighed[graph] = made = _merged(graph)
        if made:
            _unweighed[made] = None
    return _unweighed[graph] or graph


def _merged(graph: Graph) -> Graph | None:
    def has_parallel_arcs(span: slice) -> bool:
        targets = graph.targets[span.start : span.stop + 1]
        repeats = np.flatnonzero(targets[1:] == targets[:-1]) + span.start + 1
        repeats = repeats.astype(graph.offsets.dtype)  # or the search would convert every offset
        begins_a_row = graph.offsets[np.searchsorted(graph.offsets, repeats)] == repeats
        return not begins_a_row.all()

    if made := remade(graph, distinct):
        return None if made is graph else made
    if not any(parallel.each(has_parallel_arcs, parallel.spans(graph.edges))):
        return None
    return filtered(graph, lambda span: firsts(graph, span), "Merging parallel arcs")


def _pruned(graph: Graph) -> Graph | None:
    def kept(span: slice) -> Arcs:
        arcs = firsts(graph, span)
        proper = arcs.sources != arcs.targets
        return arcs if proper.all() else arcs.pick(proper)

    counts = parallel.each(lambda span: len(kept(span).targets), parallel.spans(graph.edges))
    if sum(counts) == graph.edges:
        return None
    return filtered(graph, kept, "Dropping loops and parallel arcs")
