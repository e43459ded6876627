"""What verifiers share that check a result row by row, on all cores."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Verifier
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


def certifying(graph: Graph, value_type: np.dtype, fault: Callable[[np.ndarray], int]) -> Verifier:
    """A verifier that keeps the last right result. `fault` finds a wrong vertex, or gives -1."""
    proven: list[np.ndarray] = []

    def verify(values: np.ndarray) -> str | None:
        if values.shape != (graph.vertices,) or values.dtype != value_type:
            return f"the result is not {graph.vertices} values of type {value_type}"
        if proven and np.array_equal(values, proven[0]):
            return None
        if (vertex := fault(values)) >= 0:
            return f"vertex {graph.ids.label(vertex)} has the wrong value {values[vertex]}"
        proven[:] = [values.copy()]
        return None

    return verify
