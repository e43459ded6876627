"""The in-arcs that both processors pull along, and their division into segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.hybrid.schedule import KERNELS, HybridSchedule, Segment
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.parallel import frozen
from eegraph_tune.graph.transform import transposed

FEWEST, MOST = 8, 32

_SEGMENT_ARCS = 1 << 16
"""The time of a smaller segment is nearly all latency."""


@dataclass(frozen=True)
class InArcs:
    """CSR rows, in the graph's own types. Those of an undirected graph are the graph's arrays."""

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None

    @staticmethod
    def of(problem: Problem) -> "InArcs":
        graph, weighted = problem.graph, weights_of(problem) is not None
        turned = transposed(graph if weighted else replace(graph, weights=None, path=None))
        if turned.edges != graph.edges:  # only their weights keep parallel arcs apart
            turned = transposed(graph)
        offsets = turned.offsets.astype(graph.offsets.dtype, copy=False)
        weights = frozen(turned.weights) if weighted and turned.weights is not None else None
        return InArcs(frozen(offsets), frozen(turned.targets), weights)

    def span(self, segment: Segment) -> slice:
        return slice(int(self.offsets[segment.first]), int(self.offsets[segment.end]))


def weights_of(problem: Problem) -> np.ndarray | None:
    return problem.graph.weights if problem.uses_weights else None


def segment_count(graph: Graph) -> int:
    return min(max(graph.edges // _SEGMENT_ARCS, FEWEST), MOST)


def cut(offsets: np.ndarray, count: int) -> list[Segment]:
    """At most `count` segments of about equal arcs, all on the CPU. No vertex is divided."""
    vertices, arcs = len(offsets) - 1, int(offsets[-1])
    marks = np.array([arcs * part // count for part in range(1, count)], offsets.dtype)
    bounds = sorted({0, vertices, *np.searchsorted(offsets, marks).tolist()})
    return [
        Segment(first, end, int(offsets[end] - offsets[first]), "cpu")
        for first, end in pairwise(bounds)
    ]


def ranges(segments: Sequence[Segment], processor: str) -> list[tuple[int, int]]:
    """A processor's vertices, with adjacent segments merged."""
    merged: list[tuple[int, int]] = []
    for segment in segments:
        if segment.processor == processor:
            joins = merged and merged[-1][1] == segment.first
            merged.append((merged.pop()[0] if joins else segment.first, segment.end))
    return merged


def check(schedule: HybridSchedule, offsets: np.ndarray) -> None:
    """Kernels trust the schedule, so one that was not made for these rows is refused."""
    vertices, reached = len(offsets) - 1, 0
    workers = [("cpu", None), *(("gpu", kernel) for kernel in KERNELS)]
    for number, one in enumerate(schedule.segments):
        follows = reached == one.first < one.end <= vertices
        if not follows or one.arcs != offsets[one.end] - offsets[one.first]:
            raise InputError(f"segment {number} of the schedule does not match this graph")
        if (one.processor, one.kernel) not in workers:
            raise InputError(f"segment {number} of the schedule has no valid processor and kernel")
        reached = one.end
    if reached != vertices:
        raise InputError(f"the schedule covers {reached:,} of the graph's {vertices:,} vertices")
