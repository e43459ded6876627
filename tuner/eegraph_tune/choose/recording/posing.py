"""Turns the name of a kind of query into a problem on a graph, with seeded sources and limits."""

from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Ends, Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import draw_sources

_TARGETS, _TOP = 32, 20
_PROBED_WEIGHTS = 4096
_NARROW_SHARE = 0.9
"""Of the arcs, those that are too narrow for SSWP's cutoff."""


def posed(graph: Graph, name: str) -> Problem:
    """The inverse of `QueryKind.name`."""
    title, *rest = name.split(":")
    algorithm = ALGORITHMS[title]
    if not rest:
        return Problem(graph, algorithm)
    count, options = int(rest[0]), sorted(rest[1:])
    if not algorithm.takes_source:
        return Problem(graph, algorithm, (("pivots", count),))
    targets = draw_sources(graph, _TARGETS, 1) if "targets" in options else None
    values = ((one, _value(one, graph, algorithm)) for one in options if one != "targets")
    ends = Ends.of(draw_sources(graph, count), targets)
    return Problem(graph, algorithm, tuple(values), ends=ends)


def _value(option: str, graph: Graph, algorithm: Algorithm) -> Any:
    """A limit is two hops, or more where a hop reaches few vertices."""
    hops = max(2, 24 * graph.vertices // max(1, graph.edges))
    if option != "cutoff":
        return {"max_depth": hops, "top": _TOP}.get(option, True)
    probed = [1] if graph.weights is None else graph.weights[:: 1 + graph.edges // _PROBED_WEIGHTS]
    if algorithm.name == "sswp":
        return float(np.quantile(probed, _NARROW_SHARE))
    return float(hops * np.quantile(probed, 0.25))
