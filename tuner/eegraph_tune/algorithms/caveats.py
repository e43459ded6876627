"""Notes on what the chosen algorithms leave out of a graph or of the parameters, or put in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import DECLARED, Parameters
from eegraph_tune.algorithms.registry import title
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.simple import count_simple
from eegraph_tune.graph.transform import count_loops
from eegraph_tune.support.text import counted, joined


def on_problems(graph: Graph, problems: Sequence[Problem], asked: Parameters) -> Iterator[str]:
    """`graph` is the one that the user gave, and `asked` are the parameters."""
    yield from _on_weights(graph, problems)
    yield from _on_views(graph, problems)
    for name, _ in asked:
        parameter = DECLARED[name]
        if not any(problem.algorithm.name in parameter.algorithms for problem in problems):
            takers = joined(map(title, parameter.algorithms))
            flag = parameter.flag.partition("/")[0]
            yield f"{flag} applies only to {takers}, so it changes nothing"


def _on_weights(graph: Graph, problems: Sequence[Problem]) -> Iterator[str]:
    weighing = [problem.algorithm.title for problem in problems if problem.uses_weights]
    if weighing and not graph.weighted:
        yield (
            f"the graph has no weights, so every arc weighs 1 in {joined(weighing)}; "
            "--random-weights SEED draws some"
        )
    for problem in problems if graph.weighted else ():
        if not problem.uses_weights and problem.algorithm.on_ignored_weights:
            yield problem.algorithm.on_ignored_weights


def _on_views(graph: Graph, problems: Sequence[Problem]) -> Iterator[str]:
    """One note for all the algorithms whose views lack the same parts of this graph."""
    loops = cache(count_loops)

    @cache
    def parallels(graph: Graph) -> int:
        may_have = graph.weighted or graph.multigraph
        return graph.edges - loops(graph) - count_simple(graph) if may_have else 0

    def lacking(view: Graph, weighs: bool) -> Iterator[str]:
        one_way = view.edges > graph.edges - loops(graph) - parallels(graph)
        if graph.directed and not view.directed and (one_way or weighs):
            yield "directions"
        if loops(graph) and not loops(view):
            yield counted(loops(graph), "self-loop")
        if parallels(graph) and not parallels(view):
            kept = " (the lightest between two vertices counts)" if weighs else ""
            yield counted(parallels(graph), "parallel arc") + kept

    titles: dict[str, list[str]] = defaultdict(list)
    for problem in problems:
        view, weighs = problem.graph, problem.uses_weights and graph.weighted
        if view is not graph and (parts := list(lacking(view, weighs))):
            titles[joined(parts)].append(problem.algorithm.title)
    for ignored, those in titles.items():
        yield f"{joined(those)} {'ignore' if those[1:] else 'ignores'} the graph's {ignored}"
