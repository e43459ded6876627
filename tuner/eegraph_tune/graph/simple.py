"""Graphs without loops or parallel arcs, for the algorithms that are defined on those."""

from collections.abc import Callable
from functools import wraps
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.on_device import remade
from eegraph_tune.graph.transform import distinct, filtered, firsts, proper, symmetrised


def made_once(view: Callable[[Graph], Graph]) -> Callable[[Graph], Graph]:
    """Keeps each graph's view for as long as the graph lives. A view is its own view."""
    views: WeakKeyDictionary[Graph, Graph | None] = WeakKeyDictionary()

    @wraps(view)
    def recall(graph: Graph) -> Graph:
        if graph not in views:
            views[graph] = made = view(graph)
            views[made] = None  # as a value, it would keep its own key alive
        return views[graph] or graph

    return recall


def count_simple(graph: Graph) -> int:
    """The number of arcs that `simple` keeps."""
    spans = parallel.spans(graph.edges)
    return sum(parallel.each(lambda span: len(proper(firsts(graph, span)).targets), spans))


@made_once
def simple(graph: Graph) -> Graph:
    """The graph less its loops, with the lightest of any parallel arcs."""
    if count_simple(graph) == graph.edges:
        return graph
    description = "Dropping loops and parallel arcs"
    return filtered(graph, lambda span: proper(firsts(graph, span)), description)


@made_once
def simple_undirected(graph: Graph) -> Graph:
    """The same, with every arc as an edge."""
    return simple(symmetrised(graph).graph)


@made_once
def regardless_of_weights(graph: Graph) -> Graph:
    """The arcs that the graph would have if it had been read with no weights.

    Parallel arcs that only their weights kept apart are then one. Loops stay.
    """

    def has_parallel_arcs(span: slice) -> bool:
        targets = graph.targets[span.start : span.stop + 1]
        repeats = np.flatnonzero(targets[1:] == targets[:-1]) + span.start + 1
        repeats = repeats.astype(graph.offsets.dtype)  # or the search would convert every offset
        begins_a_row = graph.offsets[np.searchsorted(graph.offsets, repeats)] == repeats
        return not begins_a_row.all()

    if not graph.weighted or graph.multigraph:
        return graph
    if made := remade(graph, distinct):
        return made
    if not any(parallel.each(has_parallel_arcs, parallel.spans(graph.edges))):
        return graph
    return filtered(graph, lambda span: firsts(graph, span), "Merging parallel arcs")
