"""Makes one arc of those that have the same ends, by each rule of `--duplicates`."""

from itertools import pairwise

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel, transform
from eegraph_tune.graph.arcs import Arcs, arcs_in, assemble
from eegraph_tune.graph.csr import Graph


def combined(graph: Graph, rule: str) -> Graph:
    """The graph after `merge`, `sum`, `min`, `max` or `count`. With no weights, an arc weighs 1."""
    weights = graph.weights
    if rule == "merge" or (weights is None and rule in ("min", "max")):
        return transform.filtered(
            graph, lambda span: transform.firsts(graph, span, by_weight=True), "Merging repeats"
        )
    real = weights is not None and weights.dtype.kind == "f" and rule != "count"

    def block(span: slice) -> Arcs:
        sources, targets, values = arcs_in(graph, span)
        new = (sources[1:] != sources[:-1]) | (targets[1:] != targets[:-1])
        starts = np.flatnonzero(np.append(True, new))
        stops = np.append(starts[1:], len(targets))
        if values is None or rule == "count":
            values = stops - starts
        elif rule == "sum":
            values = _sums(values, starts)
        else:  # parallel arcs are in the order of their weights
            values = values[starts if rule == "min" else stops - 1]
        return Arcs(sources[starts], targets[starts], values)

    made = assemble(
        block,
        _whole_rows(graph),
        most_arcs=graph.edges,
        weight_type=np.float64 if real else np.int64,
        ids=graph.ids,
        directed=graph.directed,
        description="Combining parallel arcs",
    )
    return transform.with_narrow_weights(made)


def _whole_rows(graph: Graph) -> list[slice]:
    """Spans of arcs that part no row."""
    wanted = np.array([span.start for span in parallel.spans(graph.edges)], graph.offsets.dtype)
    cuts = {*graph.offsets[np.searchsorted(graph.offsets, wanted)].tolist(), graph.edges}
    return [slice(*pair) for pair in pairwise(sorted(cuts))]


def _sums(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        reals = np.add.reduceat(weights, starts, dtype=np.float64)
        sums = reals
        if weights.dtype.kind != "f":
            sums = np.add.reduceat(weights, starts, dtype=np.int64)
        if not (np.abs(reals - sums) < 2.0**62).all():  # one that wrapped is 2^64 away
            raise InputError("--duplicates sum gives a weight that does not fit in 64 bits")
    return sums
