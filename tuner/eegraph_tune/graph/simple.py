"""Graphs without loops or parallel arcs, for the algorithms that are defined on those."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import filtered, firsts, symmetrised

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
    if graph.weights is None or graph.multigraph:
        return graph
    if graph not in _unweighed:
        made = _if_fewer(graph, lambda span: firsts(graph, span), "Merging parallel arcs")
        _unweighed[graph] = made
        if made:
            _unweighed[made] = None
    return _unweighed[graph] or graph


def _pruned(graph: Graph) -> Graph | None:
    def kept(span: slice) -> Arcs:
        arcs = firsts(graph, span)
        proper = arcs.sources != arcs.targets
        return arcs if proper.all() else arcs.pick(proper)

    return _if_fewer(graph, kept, "Dropping loops and parallel arcs")


def _if_fewer(graph: Graph, kept: Callable[[slice], Arcs], description: str) -> Graph | None:
    counts = parallel.each(lambda span: len(kept(span).targets), parallel.spans(graph.edges))
    return None if sum(counts) == graph.edges else filtered(graph, kept, description)
