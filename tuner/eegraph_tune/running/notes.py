"""What someone who runs an algorithm should be warned of. It words what was decided elsewhere."""

from collections.abc import Callable, Iterator

from eegraph_tune.algorithms import caveats, parameters
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Engine
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import find_source
from eegraph_tune.running.misfits import Misfit, on_graph
from eegraph_tune.running.options import RunOptions, asked_in
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.space.config import Config
from eegraph_tune.support.text import printable


def on_problem(options: RunOptions, graph: Graph, problem: Problem) -> Iterator[str]:
    """`graph` is the one that the user gave."""
    yield from options.engine.notes
    yield from caveats.on_problems(
        graph, [problem], (*options.parameters, *options.by_vertex.items())
    )
    yield from problem.algorithm.remarks(problem)
    if options.profile is None:
        return
    yield from on_graph(options.profile, graph, problem.uses_weights, searched=options.strict)
    for name in parameters.given_by_vertex(asked_in(options.profile, options.algorithm)):
        if name not in options.by_vertex:
            yield Misfit(f"the profile was tuned with --{name}, which this run lacks")


def on_setup(resident: ResidentGraph, problem: Problem, chosen: Config) -> Iterator[str]:
    yield from on_kind(resident.options, problem, chosen)
    yield from on_engine(resident.options, resident.graph, resident.engine, chosen)


def on_engine(options: RunOptions, graph: Graph, engine: Engine, chosen: Config) -> Iterator[str]:
    """How this engine and its configuration differ from the profile's."""
    if options.profile is None:
        return
    device, here = options.profile["device"].get("name"), engine.info().name
    if device and device != here:
        yield Misfit(f"the profile was tuned on {printable(device)}, and this is {here}")
    if options.profile["kernel_hash"] not in (None, "", engine.kernel_hash()):
        yield "the profile was tuned with other kernels; `recommend` tunes for these"
    if (
        options.config
        and options.config.schedule
        and chosen == options.config
        and not chosen.schedule
    ):
        fault = options.schedule_fault(graph)
        why = f"is for {fault}" if fault else "does not fit here"
        yield f"the profile's schedule {why}, so setup builds a new one"


def on_kind(options: RunOptions, problem: Problem, chosen: Config) -> Iterator[str]:
    if options.config and not options.config_for(problem):
        yield Misfit(
            f"the profile was tuned for another kind of query, so {chosen.name} runs untuned; "
            "`recommend` takes the same options as this query"
        )


def source_of(
    problem: Problem, graph: Graph, label: str | None, note: Callable[[str], None]
) -> int | None:
    """The vertex for `--source`, which is by default that of largest degree."""
    source = None if label is None else find_source(graph, label)
    if problem.algorithm.takes_source:
        return default_source(graph, note) if source is None else source
    if label is not None:
        note(f"{problem.algorithm.title} has no source, so --source changes nothing")
    return None


def default_source(graph: Graph, note: Callable[[str], None]) -> int:
    note(f"starting from {graph.ids.label(graph.max_degree_vertex)}, the vertex of largest degree")
    return graph.max_degree_vertex
