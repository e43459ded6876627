"""What someone who runs an algorithm should be warned of. It words what was decided elsewhere."""

from collections.abc import Iterator

from eegraph_tune.algorithms import caveats, parameters
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Engine
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import find_source
from eegraph_tune.profiles.profile import Profile, named_sources
from eegraph_tune.running import reading
from eegraph_tune.running.ends import Note
from eegraph_tune.running.misfits import Misfit, on_graph
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.support.options import Values
from eegraph_tune.support.text import joined, printable


def on_problem(options: RunOptions, graph: Graph, problem: Problem) -> Iterator[str]:
    """`graph` is the one that the user gave."""
    yield from on_answer(graph, problem)
    yield from on_speed(options, graph, problem)


def on_answer(graph: Graph, problem: Problem) -> Iterator[str]:
    """The remarks that bear on what is computed."""
    yield from caveats.on_problems(graph, [problem], ())
    yield from problem.algorithm.remarks(problem)


def on_speed(options: RunOptions, graph: Graph, problem: Problem) -> Iterator[str]:
    """The remarks that bear only on how well the run is tuned."""
    yield from options.engine.notes
    if options.profile:
        yield from on_graph(options.profile, graph, problem.uses_weights, searched=options.strict)


def on_inherited(options: RunOptions, read_by: Values) -> list[str]:
    """Names the options that the profile supplied. `read_by` has those for reading."""
    flags = reading.flags(read_by) + [
        " ".join(parameters.DECLARED[name].as_words(value))
        for name, value in options.inherited
        if (name, value) in options.parameters
    ]
    return on_flags(flags)


def on_flags(flags: list[str]) -> list[str]:
    given = list(filter(None, flags))  # a default needs no flag
    return [f"applied the profile's {joined(given)}"] if given else []


def on_setup(resident: ResidentGraph, problem: Problem, chosen: Candidate) -> Iterator[str]:
    yield from on_kind(resident.options, problem, chosen)
    yield from on_engine(resident.options, resident.graph, resident.engine, chosen)


def on_engine(
    options: RunOptions, graph: Graph, engine: Engine, chosen: Candidate
) -> Iterator[str]:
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


def on_kind(options: RunOptions, problem: Problem, chosen: Candidate) -> Iterator[str]:
    if options.config and not options.config_for(problem):
        yield Misfit(
            f"the profile was tuned for another kind of query, so {chosen.name} runs untuned; "
            "`recommend` takes the same options as this query"
        )


def source_of(problem: Problem, graph: Graph, label: str | None, note: Note) -> int | None:
    """The vertex for `--source`, which is by default that of largest degree."""
    if problem.algorithm.takes_source:
        return default_source(graph, None, note) if label is None else find_source(graph, label)
    if label is not None:
        raise InputError(f"{problem.algorithm.title} has no source, so it takes no --source")
    return None


def default_source(graph: Graph, profile: Profile | None, note: Note) -> int:
    """The first source that was named for the profile, or else the vertex of largest degree."""
    for label in named_sources(profile)[:1] if profile else ():
        if (vertex := graph.ids.find(str(label))) is None:
            raise InputError(
                f"the profile was tuned from {printable(str(label))}, which is not a vertex of "
                "this graph; give --source"
            )
        note(f"starting from {printable(str(label))}, the profile's source")
        return vertex
    hub = graph.max_degree_vertex
    note(f"starting from {printable(str(graph.ids.label(hub)))}, the vertex of largest degree")
    return hub
