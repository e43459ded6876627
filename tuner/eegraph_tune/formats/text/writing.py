"""Writes lines of text, for graphs and for results. PyArrow spells the numbers."""

from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs, arcs_in
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.transform import count_loops
from eegraph_tune.support import progress

_LINES_AT_ONCE = 1 << 16

Label = Callable[[np.ndarray], Any]
"""From vertex numbers to a column of what stands for them."""


def lines(template: str, *columns: Any) -> memoryview:
    """A copy of the template for each row, with its `{}`s filled. Every number reads back exactly.

    A column is an array of numbers, in which a masked one is left out, or an Arrow array of text.
    """
    from eegraph_tune.formats import arrow

    _, offsets, data = (texts := arrow.filled(template, columns)).buffers()
    return memoryview(data)[: np.frombuffer(offsets, np.int64)[len(texts)] if len(texts) else 0]


def labels(names: list[str]) -> Label:
    from eegraph_tune.formats import arrow

    column = arrow.of_texts(names)
    return lambda vertices: column.take(arrow.of_numbers(vertices))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def arc_blocks(graph: Graph, once: bool) -> Iterator[Arcs]:
    """The arcs in order. With `once`, an undirected edge is given only from its lower end."""
    with progress.step("Writing", graph.edges) as advance:
        for span in parallel.spans(graph.edges, _LINES_AT_ONCE):
            arcs = arcs_in(graph, span)
            yield arcs.pick(arcs.sources <= arcs.targets) if once and not graph.directed else arcs
            advance(span.stop - span.start)


def write_edges(
    file: IO[bytes],
    graph: Graph,
    template: str,
    label: Label = lambda vertices: vertices + 1,
    once: bool = True,
    swapped: bool = False,
) -> None:
    """Fill the template with each edge's labelled ends and, if it has one, its weight."""
    for arcs in arc_blocks(graph, once):
        ends = [label(arcs.sources), label(arcs.targets)][:: -1 if swapped else 1]
        file.write(lines(template, *ends, *([] if arcs.weights is None else [arcs.weights])))


def edge_count(graph: Graph) -> int:
    """The number of edges, where an undirected one counts once."""
    return graph.edges if graph.directed else (graph.edges + count_loops(graph)) // 2
