"""The `recommend` command."""

from pathlib import Path
from typing import Annotated

import typer

from eegraph_tune.cli import graph_input, options, programs
from eegraph_tune.cli.display import note


def recommend(
    graph: graph_input.GraphArgument,
    algorithm: options.Algorithms = None,
    program: programs.ProgramOption = None,
    objective: options.Objective = "time",
    max_slowdown: options.MaxSlowdown = None,
    queries: options.Queries = 1,
    source: options.Sources = None,
    tolerance: options.Tolerance = None,
    iterations: options.Iterations = None,
    pivots: options.Pivots = None,
    top: options.Top = None,
    backend: options.Backend = "auto",
    device: options.Device = 0,
    device_memory: options.DeviceMemory = None,
    memory: options.Memory = None,
    managed: options.Managed = False,
    oversubscribe: options.Oversubscribe = False,
    sampler: options.Sampler = None,
    sample_fraction: options.SampleFraction = None,
    samples: options.Samples = 1,
    search: options.Search = "auto",
    budget: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Stop measuring after this, with the best so far."),
    ] = None,
    validate: options.Validate = False,
    validate_all: options.ValidateAll = False,
    max_error: Annotated[
        float | None,
        typer.Option(metavar="X", help="Exit with 3 if a selection error is over X; 0.1 is 10%."),
    ] = None,
    seed: options.Seed = 0,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Measure again what the store already has.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the profile here.")
    ] = None,
    as_json: options.Json = False,
    format: graph_input.FormatOption = None,
    columns: graph_input.ColumnsOption = None,
    directed: graph_input.DirectedOption = None,
    drop_loops: graph_input.DropLoopsOption = False,
    random_weights: graph_input.RandomWeightsOption = None,
) -> None:
    """Find the best configuration of each algorithm for a graph."""
    from eegraph_tune.algorithms import parameters
    from eegraph_tune.cli import summary
    from eegraph_tune.graph.sampling import DEFAULT_SAMPLER
    from eegraph_tune.search.goal import Goal
    from eegraph_tune.support.files import check_destination, replacing
    from eegraph_tune.tune.gate import Gate
    from eegraph_tune.tune.pipeline import recommend as tune
    from eegraph_tune.tune.request import Accuracy, Request, engine_options

    request = Request(
        engine=engine_options(backend, device, device_memory, managed, oversubscribe),
        goal=Goal(objective, queries, max_slowdown),
        algorithms=tuple(algorithm or ()),
        sources=tuple(source or ()),
        accuracy=Accuracy().overridden(tolerance, iterations),
        memory_modes=tuple(memory or ()),
        sampler=DEFAULT_SAMPLER if sampler is None else sampler,
        sample_fraction=sample_fraction,
        samples=samples,
        search=search,
        budget_seconds=budget,
        validate=validate,
        validate_all=validate_all,
        seed=seed,
        fresh=fresh,
        weight_seed=random_weights,
        parameters=parameters.given(pivots=pivots, top=top),
    )
    gate = None if max_error is None else Gate.of(max_error, request)
    own = programs.read(program, request) if program else None
    if output:
        check_destination(output, [graph, program] if program else [graph])
    loaded = graph_input.read_graph(graph, format, columns, directed, drop_loops, random_weights)
    if output:
        check_destination(output, loaded.inputs)
    try:
        profile = (own.recommend if own else tune)(loaded.graph, str(graph), request)
    except KeyboardInterrupt:
        again = "the same command without --fresh" if fresh else "the same command"
        note(f"interrupted; finished trials are kept, and {again} resumes")
        raise
    if output:
        with replacing(output, [graph]) as partial:
            partial.write_text(profile.to_json() + "\n")
    for text in profile.notes:
        note(text)
    same_run: summary.Flags = {
        "--format": format,
        "--columns": columns,
        "--directed": directed is True,
        "--undirected": directed is False,
        "--drop-loops": drop_loops,
        "--random-weights": random_weights,
        "--backend": "cpu" if request.engine.backend == "cpu" else None,
        "--device": device or None,
        "--device-memory": device_memory,
        "--managed": managed,
        "--oversubscribe": oversubscribe,
    }
    if as_json:
        print(profile.to_json())
    elif own:
        programs.show(profile, own)
    else:
        summary.show(profile, same_run)
    if gate:
        gate.enforce(profile, note)
