"""The `run` command."""

import sys
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import graph_input
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.cli.options import PARAMETERS, Algorithm, ConfigName, ProfileFile, Source, taking
from eegraph_tune.errors import InputError
from eegraph_tune.support import progress
from eegraph_tune.support.options import DEVICE
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import counted, format_bytes, quantity

if TYPE_CHECKING:
    from eegraph_tune.algorithms.base import Problem
    from eegraph_tune.engines.base import QueryStats
    from eegraph_tune.running.placement import ResidentGraph


@taking(PARAMETERS, DEVICE, READING)
def run(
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
    source: Source = None,
    vector: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="SpMV's vector, as `vertex,value` rows; all ones by default.",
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
    """Run one algorithm and write its result as `vertex,value` or `vertex,other,value` rows."""
    from eegraph_tune.graph.labels import Labels
    from eegraph_tune.running import notes, placement, results, table_files, vector_files
    from eegraph_tune.running.options import RunOptions
    from eegraph_tune.support.files import check_destination

    asked = RunOptions.of(algorithm, profile, config, options)
    tables = [path for path in (vector, *asked.by_vertex.values()) if path]
    if [str(path) for path in (graph, *tables)].count("-") > 1:
        raise InputError("standard input can hold the graph or the vector, not both")
    for path in tables:
        vector_files.check_source(path)
    table_files.check_output(output, unreached)
    if str(output) != "-":
        tables = [Path("/dev/stdin") if str(path) == "-" else path for path in tables]
        check_destination(output, [path for path in (graph, profile, *tables) if path])
    loaded = graph_input.read_graph(graph, options)
    if str(output) != "-":
        check_destination(output, loaded.inputs)
    labels, title = Labels(loaded.graph.ids), asked.algorithm.title
    problem = asked.problem(loaded.graph, labels)
    for text in notes.on_problem(asked, loaded.graph, problem):
        note(text)
    start = notes.source_of(problem, loaded.graph, source, note)
    problem = _with_vector(problem, vector)
    with (
        placement.turn_on(asked),
        progress.step(f"Running {title}"),
        placement.place(asked, loaded.graph, problem) as resident,
    ):
        remarks = list(notes.on_engine(asked, loaded.graph, resident.engine, resident.config))
        began = perf_counter()
        stats = resident.runner.query(start)
        queried = perf_counter()
        values = resident.runner.download()
        seconds = queried - began, perf_counter() - queried
    for text in remarks:
        note(text)
    _report(resident, stats, *seconds)
    _report_schedule(resident)
    if verify:
        placement.verify(problem, resident.config.name, start, values)
        print("The result is verified.", file=sys.stderr)
    table = results.table_of(asked.algorithm, labels, values)
    for text in table_files.write_table(output, table, unreached, exact_ids):
        note(text)


def _with_vector(problem: "Problem", path: Path | None) -> "Problem":
    from eegraph_tune.running import vector_files, vectors

    if not problem.algorithm.takes_vector:
        if path:
            note(f"{problem.algorithm.title} takes no vector, so --vector changes nothing")
        return problem
    if path is None:
        note(f"{vectors.ALL_ONES}; --vector FILE gives one")
        return problem
    entries, listed = vector_files.read_vector(path, problem.graph.ids)
    for text in vectors.on_unlisted(listed, len(entries)):
        note(text)
    return replace(problem, vector=entries)


def _report(done: "ResidentGraph", stats: "QueryStats", query: float, download: float) -> None:
    device = done.engine.info()
    phases = {
        "start-up": done.startup_seconds,
        "setup": done.setup_seconds,
        "query": query,
        "download": download,
    }
    host = format_bytes(done.needs.host_bytes)
    memory = f"{host} beside the graph"
    if device.backend == "cuda":
        held = "on the host" if done.placed.schedule else "pinned on the host"
        memory = f"{format_bytes(done.needs.device_bytes)} on the device, {host} {held}"
    if stats.link_bytes:
        memory += f"; {format_bytes(stats.link_bytes)} of edges read from the host"
    print(
        f"Ran {done.config.name} on {device.name}: {counted(stats.rounds, 'round')}",
        "Time: " + ", ".join(f"{name} {quantity(time, 's')}" for name, time in phases.items()),
        f"Memory: {memory}",
        sep="\n",
        file=sys.stderr,
    )


def _report_schedule(done: "ResidentGraph") -> None:
    if not done.placed.schedule:
        return
    from eegraph_tune.report import schedule_table
    from eegraph_tune.space.hybrid import HybridSchedule

    origin = "from the profile" if done.config.schedule else "built during setup"
    # A profile's segments may have been dealt anew by hand, so its expectations are not repeated.
    shown = (
        HybridSchedule(done.placed.schedule.segments)
        if done.config.schedule
        else done.placed.schedule
    )
    print(f"Schedule, {origin}: {schedule_table.division(shown)}", file=sys.stderr)
    print_table([schedule_table.HEADER, *schedule_table.rows(done.placed.schedule)], sys.stderr)
