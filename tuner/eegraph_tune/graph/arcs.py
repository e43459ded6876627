"""Takes a CSR graph apart into blocks of arcs, and puts one together from such blocks."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from eegraph_tune.graph import parallel, scratch
from eegraph_tune.graph.csr import Arrays, Graph, offset_type
from eegraph_tune.graph.ids import VertexIds


class Arcs(NamedTuple):
    """Some arcs, as columns of equal length."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None

    def pick(self, which: np.ndarray | slice) -> "Arcs":
        """The arcs that a mask, an index array or a slice selects."""
        weights = None if self.weights is None else self.weights[which]
        return Arcs(self.sources[which], self.targets[which], weights)


def frozen_rows(graph: Graph, weighted: bool = False) -> Arrays:
    """A graph's arrays in the few types that functions are compiled for: always read-only, and
    with empty bytes as the weights if every arc weighs 1."""
    weights = graph.weights if weighted and graph.weights is not None else np.empty(0, np.uint8)
    return Arrays(*map(parallel.frozen, (graph.offsets, graph.targets, weights)))


def rows_at(offsets: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The row in which each of these places lies."""
    return np.searchsorted(offsets, places.astype(offsets.dtype), side="right") - 1


def row_spans(offsets: np.ndarray, arcs: int) -> list[slice]:
    """Cuts all the rows into runs that hold about this many arcs each."""
    cuts = offsets.searchsorted(np.arange(arcs, int(offsets[-1]), arcs, dtype=offsets.dtype))
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1}))]


def places_in(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The places of the rows that start at `firsts`, concatenated."""
    return (firsts + lengths - lengths.cumsum()).repeat(lengths) + np.arange(lengths.sum())


def rows_of(offsets: np.ndarray, span: slice) -> np.ndarray:
    """The row in which each place of a non-empty span lies."""
    first, last = rows_at(offsets, np.array([span.start, span.stop - 1])).tolist()
    bounds = offsets[first : last + 2].astype(np.int64)
    bounds[0], bounds[-1] = span.start, span.stop
    return np.repeat(np.arange(first, last + 1, dtype=np.uint32), np.diff(bounds))


def arcs_in(graph: Graph, span: slice) -> Arcs:
    """The arcs at a non-empty span of places in `graph.targets`."""
    weights = None if graph.weights is None else graph.weights[span]
    return Arcs(rows_of(graph.offsets, span), graph.targets[span], weights)


def assemble(
    block: Callable[[parallel.Task], Arcs],
    tasks: Sequence[parallel.Task],
    *,
    most_arcs: int,
    weight_type: DTypeLike | None,
    ids: VertexIds,
    directed: bool,
    description: str,
) -> Graph:
    """The graph whose arcs, in CSR order, are the blocks of these tasks one after another.

    Blocks are made and copied in threads. A thread waits only to learn where the block before
    its own ends, so no block is made twice or held for long.
    """
    offsets = scratch.empty(ids.count + 1, offset_type(most_arcs))
    targets = scratch.empty(most_arcs, np.uint32)
    weights = None if weight_type is None else scratch.empty(most_arcs, weight_type)
    # For each block: its first place, and the first row that has no offset yet.
    starts: list[Future[tuple[int, int]]] = [Future() for _ in range(len(tasks) + 1)]
    starts[0].set_result((0, 0))

    def place(number: int) -> None:
        try:
            arcs = block(tasks[number])
            start, row = starts[number].result()
            stop = start + len(arcs.targets)
            next_row = int(arcs.sources[-1]) + 1 if stop > start else row
        except BaseException as error:
            starts[number + 1].set_exception(error)
            raise
        starts[number + 1].set_result((stop, next_row))
        targets[start:stop] = arcs.targets
        if weights is not None:
            weights[start:stop] = arcs.weights
        for span in parallel.spans(next_row - row):
            rows = np.arange(row + span.start, row + span.stop, dtype=arcs.sources.dtype)
            offsets[row:][span] = np.searchsorted(arcs.sources, rows) + start

    parallel.each(place, range(len(tasks)), description)
    count, row = starts[-1].result()
    offsets[row:] = count
    return Graph(
        offsets.astype(offset_type(count), copy=False),
        _trimmed(targets, count),
        None if weights is None else _trimmed(weights, count),
        directed,
        ids,
    )


def _trimmed(array: np.ndarray, count: int) -> np.ndarray:
    """The first items; a copy, if that is small and lets a much larger reservation go."""
    used = array[:count]
    return used.copy() if 4 * count < len(array) and used.nbytes <= scratch.PRIVATE_BYTES else used
