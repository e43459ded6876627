"""Draws the samples that a tuning run profiles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.engines.planning import Plan
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sampling import sample
from eegraph_tune.graph.sources import reach
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.support import progress
from eegraph_tune.support.text import joined
from eegraph_tune.tune.request import Request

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
    """Whether every algorithm has more than almost nothing to do there."""
    traits: tuple[Traits, Traits] | None = None
    """Of the full graph and of the first sample."""


def draw(
    graph: Graph, plans: Sequence[Plan], sources: Sequence[int], request: Request, notes: list[str]
) -> Samples:
    """One set of samples serves every algorithm, each of which takes its own view of them."""
    if too_large := [plan.problem.algorithm.title for plan in plans if plan.too_large]:
        notes.append(f"the graph does not fit in device memory for {joined(too_large)}")
    if all(plan.candidates and not plan.predictable for plan in plans):
        if not all(plan.unsampled for plan in plans):
            notes.append(
                "CPU+GPU schedules cannot be judged on a sample, so the whole graph is profiled"
            )
        return Samples([], 1.0, 0.0)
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
    faults = list(_faults(drawn, [plan.problem.algorithm for plan in plans]))
    remedy = "" if request.validates else "; --validate measures on the full graph"
    notes += (fault + remedy for fault in faults)
    with progress.step("Examining the graph"):
        traits = examine(graph, sources), examine(*drawn[0])
    return Samples(drawn, fraction, seconds, not faults, traits)


def _faults(
    drawn: Sequence[tuple[Graph, list[int]]], algorithms: Sequence[Algorithm]
) -> Iterator[str]:
    """Why the samples are uninformative. The sources matter only to algorithms that take one."""

    def is_little(amount: int, part: Graph) -> bool:
        return amount <= max(2, _LEAST_REACH * part.vertices)

    sourced = [algorithm.title for algorithm in algorithms if algorithm.takes_source]
    mixed = len(sourced) < len(algorithms)
    if mixed and all(is_little(part.edges, part) for part, _ in drawn):
        yield "the sample is uninformative, as it has almost no arcs"
    elif sourced and all(is_little(reach(part, s), part) for part, starts in drawn for s in starts):
        whose = f" for {joined(sourced)}" if mixed else ""
        yield f"the sample is uninformative{whose}, as its sources reach almost none of it"
