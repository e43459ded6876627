"""Makes one arc of those that have the same ends, by each rule of `--duplicates`."""

from functools import partial

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel, transform
from eegraph_tune.graph.arcs import Arcs, arcs_in, assemble, row_spans
from eegraph_tune.graph.build import runs_of, sums_between
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.on_device import remade


def combined(graph: Graph, rule: str) -> Graph:
    """The graph after `merge`, `sum`, `min`, `max` or `count`. With no weights, an arc weighs 1."""
    weights = graph.arrays.weights
    if rule == "merge" or (weights is None and rule in ("min", "max")):
        return remade(graph, partial(transform.distinct, by_weight=True)) or transform.filtered(
            graph, lambda span: transform.firsts(graph, span, by_weight=True), "Merging repeats"
        )
    real = weights is not None and weights.dtype.kind == "f" and rule != "count"
    # The host alone adds up what may round or overflow, so that the graph is the same everywhere.
    is_delicate = rule == "sum" and weights is not None and weights.dtype.kind != "u"

    def one_each(arcs: Arcs) -> Arcs:
        (starts, stops), values = runs_of(transform.starts_pair(arcs)), arcs.weights
        if values is None or rule == "count":
            values = stops - starts
        elif rule == "sum":
            values = _sums(values, starts) if is_delicate else sums_between(values, starts, stops)
        else:  # parallel arcs are in the order of their weights
            values = values[starts if rule == "min" else stops - 1]
        return Arcs(arcs.sources[starts], arcs.targets[starts], values)

    if not is_delicate and (made := remade(graph, one_each, narrow=True)):
        return made
    rows = row_spans(graph.offsets, parallel.BLOCK)
    spans = [slice(*graph.offsets[[run.start, run.stop]].tolist()) for run in rows]
    made = assemble(
        lambda span: one_each(arcs_in(graph, span)),
        [span for span in spans if span.start < span.stop],
        most_arcs=graph.edges,
        weight_type=np.float64 if real else np.int64,
        ids=graph.ids,
        directed=graph.directed,
        description="Combining parallel arcs",
    )
    return transform.with_narrow_weights(made)


def _sums(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        reals = np.add.reduceat(weights, starts, dtype=np.float64)
        sums = reals
        if weights.dtype.kind != "f":
            sums = np.add.reduceat(weights, starts, dtype=np.int64)
        if not (np.abs(reals - sums) < 2.0**62).all():  # one that wrapped is 2^64 away
            raise InputError("--duplicates sum gives a weight that does not fit in 64 bits")
    return sums
