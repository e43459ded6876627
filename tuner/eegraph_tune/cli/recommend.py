"""The `recommend` command."""

from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import graph_input, programs
from eegraph_tune.cli.display import note
from eegraph_tune.cli.options import PARAMETERS, Json, taking
from eegraph_tune.support.options import DEVICE, ENDS, INSTANT, SERVICE, TUNING
from eegraph_tune.support.reading_options import READING

if TYPE_CHECKING:
    from eegraph_tune.measure.worker import Worker
    from eegraph_tune.tune.request import Request


@taking(TUNING, SERVICE, INSTANT, ENDS, PARAMETERS, DEVICE, READING)
def recommend(
    graph: graph_input.GraphArgument,
    program: programs.ProgramOption = None,
    candidates: programs.CandidateOption = None,
    max_error: Annotated[
        float | None,
        typer.Option(metavar="X", help="Exit with 3 if a selection error is over X; 0.1 is 10%."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the profile here.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Give each choice in detail.")] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find the best configuration of each algorithm for a graph."""
    from eegraph_tune.engines.function import in_files
    from eegraph_tune.profiles.profile import as_text
    from eegraph_tune.support.files import check_destination
    from eegraph_tune.tune.gate import Gate
    from eegraph_tune.tune.request import Request

    request = Request.of(options, functions=in_files(candidates or ()), program=program)
    gate = None if max_error is None else Gate.of(max_error, request)
    tables = [*request.by_vertex.values(), *graph_input.vertex_lists(request.sources, options)]
    if output:
        check_destination(output, [path for path in (graph, program, *tables) if path])
    note_once = cache(note)
    with nullcontext() if request.instant else _launched(request) as worker:
        from eegraph_tune.cli import summary, verdict

        loaded = graph_input.read_graph(
            graph, options, needs_weights=bool(program), engine=request.builder
        )
        request = replace(request, loading=(loaded.read_seconds, loaded.build_seconds))
        if output:
            check_destination(output, loaded.inputs)
        try:
            if request.instant:
                from eegraph_tune.tune import instant

                profile = instant.recommend(loaded.graph, str(graph), request, warn=note_once)
            else:
                from eegraph_tune.tune import pipeline

                profile = pipeline.recommend(
                    loaded.graph, str(graph), request, warn=note_once, launched=worker
                )
        except KeyboardInterrupt:
            again = "the same command without --fresh" if request.fresh else "the same command"
            note(f"interrupted; finished trials are kept, and {again} resumes")
            raise
    if output:
        profile.save(output)
    for text in profile.notes:
        note_once(text)
    if as_json:
        print(as_text(profile))
    elif request.program and request.is_program_alone:
        programs.show(profile, request.program)
    elif verbose:
        backend = None if request.engine.on_gpu else request.engine.backend
        summary.show(profile, options | {"backend": backend, "candidates": candidates})
        verdict.show_services(profile)
    else:
        verdict.show(profile, is_converted=loaded.format == "graph.bin")
    if gate:
        gate.enforce(profile, note)


def _launched(request: "Request") -> "Worker":
    """A worker's start is the longest step before the first trial, so it comes first."""
    from eegraph_tune.engines import open_engine
    from eegraph_tune.measure.worker import Worker

    return Worker(open_engine, request.engine).launch()
