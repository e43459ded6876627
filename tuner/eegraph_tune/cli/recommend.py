"""The `recommend` command."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from eegraph_tune.cli.display import note
from eegraph_tune.cli.options import vertex_lists
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.function import in_files
from eegraph_tune.errors import ErrorTooLarge, InputError
from eegraph_tune.profiles.profile import Profile, as_text
from eegraph_tune.support.files import check_destination
from eegraph_tune.tune.request import Request


def recommend(graph: Path, output: Path | None, **options: Any) -> None:
    functions, program = in_files(options["candidates"] or ()), options["program"]
    request = Request.of(options, functions=functions, program=program)
    if (max_error := options["max_error"]) is not None and not request.validate_all:
        raise InputError("--max-error needs --validate-all, which alone races every candidate")
    tables = [*request.by_vertex.values(), *vertex_lists(options["sources"], options)]
    if output:
        check_destination(output, [path for path in (graph, program, *tables) if path])
    note_once = cache(note)
    with ExitStack() as held:
        if request.instant:
            from eegraph_tune.tune.instant import recommend as tune
        else:  # a worker's start is the longest step before the first trial, so it comes first
            from eegraph_tune.measure.worker import Worker

            worker = held.enter_context(Worker(open_engine, request.engine).launch())
            from eegraph_tune.tune import pipeline

            tune = partial(pipeline.recommend, launched=worker)
        from eegraph_tune.cli import graph_input, summary

        loaded = graph_input.read_graph(graph, options, bool(program), engine=request.builder)
        request = replace(request, loading=(loaded.read_seconds, loaded.build_seconds))
        if output:
            check_destination(output, loaded.inputs)
        try:
            profile = tune(loaded.graph, str(graph), request, warn=note_once)
        except KeyboardInterrupt:
            again = "the same command without --fresh" if request.fresh else "the same command"
            note(f"interrupted; finished trials are kept, and {again} resumes")
            raise
    if output:
        profile.save(output)
    for text in profile.notes:
        note_once(text)
    if options["as_json"]:
        print(as_text(profile))
    elif options["verbose"] or request.is_program_alone:
        backend = None if request.engine.on_gpu else request.engine.backend
        summary.show(profile, options | {"backend": backend}, request.program)
    else:
        summary.show_brief(profile, is_converted=loaded.format == "graph.bin")
    if max_error is not None:
        enforce(max_error, profile)


def enforce(limit: float, profile: Profile) -> None:
    """`--max-error`: raises ErrorTooLarge, naming every algorithm whose prediction was too bad."""
    faults = []
    for entry in profile["recommendations"]:
        found, name = entry["validation"], entry["algorithm"]
        if found is None or found["selection_error"] is None:
            faults.append(f"the prediction for {name} has no figure on the full graph")
        elif found["selection_error"] > limit:
            faults.append(f"the selection error for {name} is {found['selection_error']:.1%}")
        elif found["scope"] != "all":
            note(f"the race for {name} was cut short, so --max-error saw only a lower bound")
    doubt = "other processes were busy, so that may be noise; repeat it on a quiet machine"
    busy = profile["device"]["shared"]
    if faults:
        verdict = f"--max-error allows {100 * limit:g}%, but {' and '.join(faults)}"
        raise ErrorTooLarge(f"{verdict}; {doubt}" if busy else verdict)
    if busy:
        note(f"--max-error passed, but {doubt}")
