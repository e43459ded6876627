"""What verifiers share that check a result row by row, on all cores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Verifier
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import row_spans
from eegraph_tune.graph.csr import Arrays, Graph

_TASK_ARCS = 1 << 21


def over_rows(rows: Arrays, kernel: Callable[..., int], *arguments: Any) -> int:
    """The largest result of `kernel(rows, *arguments, first, last)`, over runs of vertices."""
    spans = row_spans(rows.offsets, _TASK_ARCS) or [slice(0, 0)]
    return max(parallel.each(lambda span: kernel(rows, *arguments, span.start, span.stop), spans))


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
