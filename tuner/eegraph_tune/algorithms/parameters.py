"""The algorithms' own options, such as `--pivots`: their checks, their values and their notes.

A parameter with no default counts the sources of an estimate. Without it, every vertex is one.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from eegraph_tune.algorithms.base import Algorithm, Parameters, Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.base import LONGEST_QUERY_SECONDS
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.text import counted, joined

DECLARED = {one.name: one for algorithm in ALGORITHMS.values() for one in algorithm.parameters}


def given(**values: int | None) -> Parameters:
    """The options that the user set, once each is known to be in range."""
    found = tuple(sorted((name, value) for name, value in values.items() if value is not None))
    for name, value in found:
        if not 1 <= value <= DECLARED[name].most:
            raise InputError(f"--{name} must be from 1 to {DECLARED[name].most:,}")
    return found


def own(algorithm: Algorithm, values: Parameters | Mapping[str, int]) -> Parameters:
    """Those of the values that this algorithm has."""
    names = {one.name for one in algorithm.parameters}
    return tuple(sorted(pair for pair in dict(values).items() if pair[0] in names))


def for_tuning(
    graph: Graph, algorithms: Sequence[Algorithm], asked: Parameters, notes: list[str]
) -> Parameters:
    """The values that were asked for and apply, and those that the algorithms assume besides."""
    notes += on_unused(algorithms, asked)
    values = dict(pair for algorithm in algorithms for pair in own(algorithm, asked))
    for algorithm in algorithms:
        for name, value in algorithm.assumed(graph):
            values.setdefault(name, value)
        for name, value in _estimating(algorithm, graph, values.items()):
            figures = f"figures are for an estimate from {counted(value, 'source')}"
            notes.append(
                f"{algorithm.title}'s {figures}, by --{name}"
                if name in dict(asked)
                else f"exact {algorithm.title} takes too long to repeat on this graph, so its "
                f"{figures}; `run` is still exact unless it is given --{name}"
            )
    return tuple(sorted(values.items()))


def on_unused(algorithms: Sequence[Algorithm], asked: Parameters) -> Iterator[str]:
    for pair in asked:
        if not any(own(algorithm, (pair,)) for algorithm in algorithms):
            takers = joined(one.title for one in ALGORITHMS.values() if own(one, (pair,)))
            yield f"--{pair[0]} applies only to {takers}, so it changes nothing"


def on_running(problem: Problem) -> Iterator[str]:
    """That the result will be an estimate, or that the exact one will take long."""
    algorithm, graph = problem.algorithm, problem.graph
    estimating = _estimating(algorithm, graph, problem.parameters)
    for name, value in estimating:
        yield (
            f"the result is an estimate from {value:,} of the {graph.vertices:,} vertices as "
            f"sources; --{name} {graph.vertices} makes it exact"
        )
    for name, value in (
        () if estimating else _estimating(algorithm, graph, algorithm.assumed(graph))
    ):
        yield (
            f"exact {algorithm.title} searches {graph.edges:,} arcs from each of "
            f"{graph.vertices:,} vertices, and is stopped after {LONGEST_QUERY_SECONDS / 60:g} "
            f"minutes; --{name} {value} gives an estimate for about "
            f"1/{round(graph.vertices / value):,} of the work"
        )


def _estimating(
    algorithm: Algorithm, graph: Graph, values: Iterable[tuple[str, int]]
) -> Parameters:
    counting = {one.name for one in algorithm.parameters if one.default is None}
    return tuple((name, n) for name, n in values if name in counting and n < graph.vertices)
