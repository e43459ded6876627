"""Notes on what the chosen algorithms leave out of a graph, or put into it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import arcs_in
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import count_loops
from eegraph_tune.support.text import counted, joined


def on_weights(graph: Graph, algorithms: Sequence[Algorithm]) -> Iterator[str]:
    weighing = [algorithm.title for algorithm in algorithms if algorithm.uses_weights]
    if weighing and graph.weights is None:
        yield (
            f"the graph has no weights, so every arc weighs 1 in {joined(weighing)}; "
            "--random-weights SEED draws some"
        )


def on_views(graph: Graph, algorithms: Sequence[Algorithm]) -> Iterator[str]:
    """One note for all the algorithms whose views lack the same parts of this graph."""
    loops, parallels = cache(count_loops), cache(_count_parallel)

    def lacking(view: Graph, weighs: bool) -> Iterator[str]:
        one_way = view.edges > graph.edges - loops(graph) - parallels(graph)
        if graph.directed and not view.directed and (one_way or weighs):
            yield "directions"
        if loops(graph) and not loops(view):
            yield counted(loops(graph), "self-loop")
        if parallels(graph) and not parallels(view):
            kept = " (the lightest between two vertices counts)" if weighs else ""
            yield counted(parallels(graph), "parallel arc") + kept

    titles: dict[str, list[str]] = defaultdict(list)
    for algorithm in algorithms:
        view, weighs = algorithm.view(graph), algorithm.uses_weights and graph.weights is not None
        if view is not graph and (parts := list(lacking(view, weighs))):
            titles[joined(parts)].append(algorithm.title)
    for ignored, those in titles.items():
        yield f"{joined(those)} {'ignore' if those[1:] else 'ignores'} the graph's {ignored}"


def _count_parallel(graph: Graph) -> int:
    """The arcs, loops apart, that have the same ends as the one before."""

    def count(span: slice) -> int:
        sources, targets, _ = arcs_in(graph, slice(max(0, span.start - 1), span.stop))
        again = (sources[1:] == sources[:-1]) & (targets[1:] == targets[:-1])
        return int(np.count_nonzero(again & (sources[1:] != targets[1:])))

    return 0 if graph.weights is None else sum(parallel.each(count, parallel.spans(graph.edges)))
