"""The `run` command."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import graph_input
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.cli.options import (
    OF_JOB,
    PARAMETERS,
    Algorithm,
    ConfigName,
    ProfileFile,
    given_in,
    taking,
)
from eegraph_tune.cli.programs import CandidateOption
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.support import progress
from eegraph_tune.support.options import DEVICE, ENDS, STRICT, TUNE, WITHOUT, Values
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import counted, format_bytes, quantity

if TYPE_CHECKING:
    from eegraph_tune.algorithms.base import Ends, Problem
    from eegraph_tune.engines.base import DeviceInfo, QueryStats
    from eegraph_tune.formats import Loaded
    from eegraph_tune.graph.csr import Graph
    from eegraph_tune.running.options import RunOptions
    from eegraph_tune.running.placement import Ready, ResidentGraph
    from eegraph_tune.running.table import ResultTable

_CHOSEN = {
    "stored": ["Choice: the winner of an earlier race on this graph and device"],
    "model": ["Choice: predicted by the model"],
}


@taking([STRICT, TUNE, WITHOUT], ENDS, PARAMETERS, DEVICE, READING)
def run(
    context: typer.Context,
    graph: graph_input.GraphArgument,
    algorithm: Algorithm,
    output: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="CSV, or by its suffix TSV, Parquet or compressed; - is standard output.",
            allow_dash=True,
        ),
    ],
    profile: ProfileFile = None,
    config: ConfigName = None,
    candidates: CandidateOption = None,
    source: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="A vertex to start from; of largest degree by default. Repeatable."
        ),
    ] = None,
    vector: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="SpMV's vector (ones by default) or PageRank's jumps, as `vertex,value` rows.",
            allow_dash=True,
        ),
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check the result on the CPU before writing it.")
    ] = False,
    unreached: Annotated[
        str,
        typer.Option(
            metavar="inf|empty|skip", help="Give an unreached vertex inf, an empty cell or no row."
        ),
    ] = "inf",
    exact_ids: Annotated[
        bool,
        typer.Option("--exact-ids", help="Put no ' before names that a spreadsheet would run."),
    ] = False,
    **options: Any,
) -> None:
    """Run one algorithm and write its result as a table, most often of `vertex,value` rows."""
    import numpy as np

    from eegraph_tune.algorithms.answers import of_empty
    from eegraph_tune.algorithms.queries import Query
    from eegraph_tune.engines.function import in_files
    from eegraph_tune.graph.labels import Labels
    from eegraph_tune.running import notes, placement, results, table_files
    from eegraph_tune.running.misfits import enforced
    from eegraph_tune.running.options import RunOptions
    from eegraph_tune.support.files import check_destination

    given, words = given_in(context, OF_JOB), source or []
    asked = RunOptions.of(algorithm, profile, config, options, given, in_files(candidates or ()))
    _check_ends(asked, words, vector, options)
    tables = [vector, *asked.by_vertex.values(), *graph_input.vertex_lists(words, options)]
    inputs = _readable(graph, [path for path in tables if path])
    table_files.check_output(output, unreached)
    if str(output) != "-":
        check_destination(output, [path for path in (graph, profile, *inputs) if path])
    loaded, supplied = graph_input.read_as_tuned(graph, options, asked.profile, given, asked.engine)
    if str(output) != "-":
        check_destination(output, loaded.inputs)
    for text in notes.on_inherited(asked, supplied):
        note(text)
    problem, start = _posed(asked, loaded.graph, words, vector, options, "source" in given)
    for text in enforced(notes.on_problem(asked, loaded.graph, problem), asked.strict):
        note(text)
    labels, ends = Labels(loaded.graph.ids), problem.ends
    listing = asked.shapes_answer or bool(ends and _lists_vertices(words, options))

    def write(table: "ResultTable") -> list[str]:
        return table_files.write_table(output, table, unreached, exact_ids)

    if ends and (query := Query.of(problem)).is_empty:
        rows = results.table_of_many(labels, query, [of_empty(query)])
        no_values = results.table_of(asked.algorithm, labels, np.zeros(0, query.value_type))
        for text in write(rows if listing else no_values):
            note(text)
        return
    with placement.turn_on(asked), placement.ResidentGraph(asked, loaded.graph) as resident:
        with progress.step(f"Running {asked.algorithm.title}"):
            ready = resident.ready(problem)
            on_setup = enforced(notes.on_setup(resident, problem, ready.config), asked.strict)
            if asked.tune:
                ready = _tuned(resident, ready, start, str(graph), {**options, **supplied})
            device, remarks = resident.engine.info(), list[str]()
            if ends:
                values, remarks, seconds = _answer_many(ready, problem, verify, listing and write)
                stats = ready.runner.stats
            else:
                values, stats, seconds = _answer_one(ready, start)
        for text in on_setup:
            note(text)
    _report(loaded, ready, device, stats, seconds)
    _report_schedule(ready)
    if verify and not ends:
        placement.verify(problem, ready.config.name, start, values)
    if verify:
        print("The result is verified.", file=sys.stderr)
    for text in remarks if listing else write(results.table_of(asked.algorithm, labels, values)):
        note(text)


def _tuned(
    resident: "ResidentGraph", ready: "Ready", start: int | None, name: str, read_by: Values
) -> "Ready":
    """Race on the user's own query, say what came of it, and keep that in the store."""
    from eegraph_tune.profiles.importing import keep_learnt
    from eegraph_tune.report.exports import phrases
    from eegraph_tune.running import reading
    from eegraph_tune.tune.learnt import learnt

    race = resident.busiest_race()[0]
    race.settle(start)
    profile = learnt(resident, name, reading.recorded(read_by))
    raced = f"Raced {counted(len(race.tried), 'configuration')} on this query"
    worth = "; ".join(phrases.worth(profile["recommendations"][0]))
    graph_input.tell(f"{raced}: {worth}", profile.notes)
    try:
        keep_learnt(profile)
    except (TuneError, OSError) as error:
        note(f"the winner is not kept for later runs: {error}")
    config = race.leader
    return replace(
        ready, config=config, needs=resident.engine.needs(race.problem, config), basis=""
    )


def _readable(graph: Path, tables: list[Path]) -> list[Path]:
    """The files beside the graph that the run reads, once each is known to exist."""
    from eegraph_tune.running import vector_files

    if [str(path) for path in (graph, *tables)].count("-") > 1:
        raise InputError("standard input can hold the graph or one other file, not both")
    for path in tables:
        vector_files.check_source(path)
    return [Path("/dev/stdin") if str(path) == "-" else path for path in tables]


def _lists_vertices(words: list[str], options: Values) -> bool:
    return bool(len(words) > 1 or options["source_file"] or options["targets"])


def _check_ends(
    asked: "RunOptions", words: list[str], vector: Path | None, options: Values
) -> None:
    """Refuse the vertices that the algorithm would ignore, or that the profile's job lacks."""
    asked.check_inputs(bool(words), bool(vector))
    if not asked.algorithm.takes_source and _lists_vertices(words, options):
        flag = "--targets" if options["targets"] else "list of sources"
        other = "; ppr ranks from each source" * asked.personalises
        raise InputError(f"{asked.algorithm.title} is no search, so it takes no {flag}{other}")
    if not (asked.personalises and (words or vector)):
        asked.check_supplied(source=bool(options["source_file"]))


def _posed(
    asked: "RunOptions",
    graph: "Graph",
    words: list[str],
    vector: Path | None,
    options: Values,
    source_given: bool,
) -> tuple["Problem", int | None]:
    """The problem, and the source if it is a plain search."""
    from eegraph_tune.graph.labels import Labels
    from eegraph_tune.graph.sources import find_source
    from eegraph_tune.running import vectors

    labels = Labels(graph.ids)
    if asked.algorithm.takes_source:
        ends = _ends(asked, graph, words, options, source_given)
        if len(ends.sources) != 1 or asked.needs_ends or _lists_vertices(words, options):
            return asked.problem(graph, labels, ends), None
        return asked.problem(graph, labels), int(ends.sources[0])
    if asked.personalises and (words or vector):
        asked = asked.jumping(vector or {labels.label(find_source(graph, words[0])): 1})
    problem = asked.problem(graph, labels, None, note)
    if not asked.algorithm.takes_vector:
        return problem, None
    if vector is None:
        note(f"{vectors.ALL_ONES}; --vector FILE gives one")
        return problem, None
    return replace(problem, vector=vectors.operand(vector, labels, asked.skip_unknown, note)), None


def _ends(
    asked: "RunOptions", graph: "Graph", words: list[str], options: Values, source_given: bool
) -> "Ends":
    from eegraph_tune.algorithms.base import Ends
    from eegraph_tune.running import ends, notes

    file, wanted, skip = options["source_file"], options["targets"], asked.skip_unknown
    sources: Any
    if file:
        sources = ends.in_file("source", file, graph, skip, note, needed=False)
    elif words:
        sources = ends.in_words(words, graph, skip, note, needed=False)
    else:
        sources = [notes.default_source(graph, None if source_given else asked.profile, note)]
    return Ends.of(sources, wanted and ends.in_file("target", wanted, graph, skip, note, False))


def _answer_one(ready: "Ready", start: int | None) -> tuple[Any, "QueryStats", dict[str, float]]:
    from eegraph_tune.algorithms.answers import widened

    began = perf_counter()
    stats = ready.runner.query(start)
    queried = perf_counter()
    values = ready.runner.download_narrow()
    seconds = {"query": queried - began, "download": perf_counter() - queried}
    return widened(values), stats, seconds


def _answer_many(
    ready: "Ready", problem: "Problem", verify: bool, write: Any
) -> tuple[Any, list[str], dict[str, float]]:
    """Rows are written as they arrive. With nothing to `write`, the one search's values return."""
    from eegraph_tune.algorithms import answers
    from eegraph_tune.algorithms.queries import Query
    from eegraph_tune.graph.labels import Labels
    from eegraph_tune.running import placement, results

    query = Query.of(problem)
    phase = f"{counted(len(query.sources), 'source')} with download"
    seconds = {phase: 0.0}

    def timed() -> Iterator[answers.Answer]:
        began = perf_counter()
        for answer in ready.runner.query_many(problem):
            seconds[phase] += perf_counter() - began
            yield answer
            began = perf_counter()

    found = placement.verified(problem, ready.config.name, timed()) if verify else timed()
    if write:
        return None, write(results.table_of_many(Labels(problem.graph.ids), query, found)), seconds
    (answer,) = found
    return answers.spread(query, answer, problem.graph.vertices), [], seconds


def _report(
    loaded: "Loaded",
    done: "Ready",
    device: "DeviceInfo",
    stats: "QueryStats",
    seconds: dict[str, float],
) -> None:
    phases = {"reading": loaded.read_seconds, "building": loaded.build_seconds}
    phases |= {"start-up": done.startup_seconds, "setup": done.setup_seconds} | seconds
    host = format_bytes(done.needs.host_bytes)
    memory = f"{host} beside the graph"
    if device.on_gpu and done.config.memory != "cpu":
        held = "on the host" if done.placed.schedule else "pinned on the host"
        memory = f"{format_bytes(done.needs.device_bytes)} on the device, {host} {held}"
    if stats.link_bytes:
        memory += f"; {format_bytes(stats.link_bytes)} of edges read from the host"
    print(
        f"Ran {done.config.name} on {device.name}"
        + f": {counted(stats.rounds, 'round')}" * stats.counted,
        *_CHOSEN.get(done.basis, ()),
        "Time: " + ", ".join(f"{name} {quantity(time, 's')}" for name, time in phases.items()),
        f"Memory: {memory}",
        sep="\n",
        file=sys.stderr,
    )


def _report_schedule(done: "Ready") -> None:
    if not done.placed.schedule:
        return
    from eegraph_tune.engines.hybrid.schedule import HybridSchedule
    from eegraph_tune.report import schedule_table

    origin = "from the profile" if done.config.schedule else "built during setup"
    # A profile's segments may have been dealt anew by hand, so its expectations are not repeated.
    shown = (
        HybridSchedule(done.placed.schedule.segments)
        if done.config.schedule
        else done.placed.schedule
    )
    print(f"Schedule, {origin}: {schedule_table.division(shown)}", file=sys.stderr)
    print_table([schedule_table.HEADER, *schedule_table.rows(done.placed.schedule)], sys.stderr)
