"""Draws the samples that a tuning run profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from eegraph_tune import progress
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sampling import sample
from eegraph_tune.graph.sources import reach
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.planning import Plan
from eegraph_tune.request import Request

FRACTION = 0.05
FRACTION_WHEN_TOO_LARGE = 0.01
SMALL_GRAPH_ARCS = 50_000

_LEAST_REACH = 0.01


@dataclass(frozen=True)
class Samples:
    """Each sample with the sources' numbers in it. There are none if the graph is used whole."""

    drawn: Sequence[tuple[Graph, list[int]]]
    fraction: float
    seconds: float
    informative: bool = True
    """Whether the sources reach more than almost nothing."""
    traits: tuple[Traits, Traits] | None = None
    """Of the full graph and of the first sample."""


def draw(
    plans: Sequence[Plan], sources: Sequence[int], request: Request, notes: list[str]
) -> Samples:
    """One set of samples serves every algorithm."""
    graph = plans[0].problem.graph
    if too_large := [plan.problem.algorithm.title for plan in plans if plan.too_large]:
        notes.append(f"the graph does not fit in device memory for {', '.join(too_large)}")
    if request.sample_fraction is None and graph.edges <= SMALL_GRAPH_ARCS:
        notes.append("the graph is too small to sample usefully, so it is profiled whole")
        return Samples([], 1.0, 0.0)
    fraction = request.sample_fraction or (FRACTION_WHEN_TOO_LARGE if too_large else FRACTION)
    began, drawn = perf_counter(), []
    for index in range(request.samples):
        one = sample(graph, fraction, request.seed + index, request.sampler, sources)
        if one.graph is graph:
            return Samples([], 1.0, 0.0)
        drawn.append((one.graph, one.vertices.searchsorted(sources).tolist()))
    seconds = perf_counter() - began
    informative = any(
        reach(part, source) > max(2, _LEAST_REACH * part.vertices)
        for part, starts in drawn
        for source in starts
    )
    if not informative:
        remedy = "" if request.validates else "; --validate measures on the full graph"
        notes.append(f"the sample is uninformative, as its sources reach almost none of it{remedy}")
    with progress.step("Examining the graph"):
        traits = examine(graph, sources), examine(*drawn[0])
    return Samples(drawn, fraction, seconds, informative, traits)
