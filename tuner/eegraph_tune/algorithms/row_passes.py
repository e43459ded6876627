"""Spreads a verifier's pass over a graph's rows among all cores."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

_TASK_ARCS = 1 << 21


def over_rows(graph: Graph, kernel: Callable[..., int], *arguments: Any) -> int:
    """The largest result of `kernel(offsets, targets, *arguments, first, last)`, over ranges of
    vertices that hold about as many arcs each."""
    cuts = np.arange(_TASK_ARCS, graph.edges, _TASK_ARCS, dtype=graph.offsets.dtype)
    ranges = list(pairwise([0, *graph.offsets.searchsorted(cuts).tolist(), graph.vertices]))
    rows = parallel.frozen(graph.offsets), parallel.frozen(graph.targets)
    return max(parallel.each(lambda ends: kernel(*rows, *arguments, *ends), ranges))
