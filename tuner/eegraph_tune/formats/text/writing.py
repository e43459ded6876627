"""Writes a graph's arcs as lines of text."""

from collections.abc import Callable, Iterator, Sequence
from typing import IO

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs, arcs_in
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support import progress

_LINES_AT_ONCE = 1 << 16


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
    label: Callable[[np.ndarray], np.ndarray],
    once: bool = True,
    swapped: bool = False,
) -> None:
    """Fill a %-template with each edge's labelled ends and, if it has one, its weight."""
    for arcs in arc_blocks(graph, once):
        ends = [label(arcs.sources), label(arcs.targets)][:: -1 if swapped else 1]
        file.write(lines(template, ends if arcs.weights is None else [*ends, arcs.weights]))


def lines(template: str, table: Sequence[np.ndarray]) -> bytes:
    """One filled template for each row. Reals get the digits that read back exactly."""
    cells: list[object] = [None] * (len(table) * len(table[0]))
    for place, column in enumerate(table):
        cells[place :: len(table)] = column.tolist()
    return (template * len(table[0]) % tuple(cells)).encode()


def from_one(vertices: np.ndarray) -> np.ndarray:
    return vertices + 1


def edge_count(graph: Graph, loops: int) -> int:
    """The number of edges, where an undirected one counts once."""
    return graph.edges if graph.directed else (graph.edges + loops) // 2
