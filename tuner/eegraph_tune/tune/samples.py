"""Draws the samples that a tuning run profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.choose.survey import FRACTION, FRACTION_WHEN_TOO_LARGE
from eegraph_tune.engines.base import DeviceInfo
from eegraph_tune.engines.planning import Plan
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sampling import sample
from eegraph_tune.graph.sources import reach
from eegraph_tune.graph.traits import Traits, examine
from eegraph_tune.support import progress
from eegraph_tune.tune.request import Request

SMALL_GRAPH_ARCS = 50_000

_LEAST_REACH = 0.01


@dataclass(frozen=True)
class Samples:
    """Each sample with the sources' numbers in it. There are none if the graph is used whole."""

    drawn: Sequence[tuple[Graph, list[int]]] = ()
    fraction: float = 1.0
    seconds: float | None = None
    idle: Sequence[Algorithm] = ()
    """The algorithms with almost nothing to do there, for lack of arcs or of reach."""
    traits: tuple[Traits, Traits] | None = None
    """The full graph's traits, and the first sample's."""
    device_share: float = 1.0
    """The part of the device on which they run. On all of it a sample would leave most idle, and
    so favour kernels with low latency where the full graph needs throughput."""


def draw(
    graph: Graph, plans: Sequence[Plan], sources: list[int], request: Request, device: DeviceInfo
) -> Samples:
    """One set of samples serves every algorithm, each of which takes its own view of them."""
    if not any(plan.is_sampled for plan in plans) or is_small(graph, request):
        return Samples()
    too_large = any(plan.too_large for plan in plans)
    fraction = request.sample_fraction or (FRACTION_WHEN_TOO_LARGE if too_large else FRACTION)
    began, drawn = perf_counter(), []
    for index in range(request.samples):
        one = sample(graph, fraction, request.seed + index, request.sampler, sources)
        if one.graph is graph:
            return Samples()
        drawn.append((one.graph, one.vertices.searchsorted(sources).tolist()))
    seconds = perf_counter() - began
    with progress.step("Examining the graph"):
        traits = examine(graph, sources), examine(*drawn[0])
    idle = _idle(drawn, [plan.problem.algorithm for plan in plans])
    is_ours = not request.is_program_alone
    share = device.share_for(traits[1].edges / max(1, graph.edges)) if is_ours else 1.0
    return Samples(drawn, fraction, seconds, idle, traits, share)


def is_small(graph: Graph, request: Request) -> bool:
    return request.sample_fraction is None and graph.edges <= SMALL_GRAPH_ARCS


def _idle(drawn: Sequence[tuple[Graph, list[int]]], algorithms: list[Algorithm]) -> list[Algorithm]:
    def is_little(amount: int, part: Graph) -> bool:
        return amount <= max(2, _LEAST_REACH * part.vertices)

    if all(is_little(part.edges, part) for part, _ in drawn):
        return algorithms
    sourced = [algorithm for algorithm in algorithms if algorithm.takes_source]
    reached = (is_little(reach(part, source), part) for part, starts in drawn for source in starts)
    return sourced if sourced and all(reached) else []
