"""The `run` command."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli import graph_input, options
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.errors import InputError
from eegraph_tune.support.text import counted, format_bytes, quantity

if TYPE_CHECKING:
    from eegraph_tune.engines.base import Engine
    from eegraph_tune.run.placement import Execution


def run(
    graph: graph_input.GraphArgument,
    algorithm: options.Algorithm,
    output: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The CSV file; - is standard output.", allow_dash=True),
    ],
    profile: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Follow a profile from `recommend`.")
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="NAME", help="A name or alias from `configs`.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The vertex to start from; of largest degree by default."),
    ] = None,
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
    format: graph_input.FormatOption = None,
    columns: graph_input.ColumnsOption = None,
    directed: graph_input.DirectedOption = None,
    drop_loops: graph_input.DropLoopsOption = False,
    random_weights: graph_input.RandomWeightsOption = None,
) -> None:
    """Run one algorithm and write its result as `vertex,value` or `vertex,other,value` rows."""
    from eegraph_tune.algorithms import parameters
    from eegraph_tune.run import placement, results, vectors
    from eegraph_tune.run.options import RunOptions
    from eegraph_tune.support.files import check_destination
    from eegraph_tune.tune.request import engine_options

    order = RunOptions.settle(
        algorithm,
        profile,
        config,
        backend,
        lambda chosen: engine_options(chosen, device, device_memory, managed, oversubscribe),
        tuple(memory or ()),
        tolerance,
        iterations,
        parameters.given(pivots=pivots, top=top),
    )
    if vector:
        if str(vector) == str(graph) == "-":
            raise InputError("standard input can hold the graph or the vector, not both")
        vectors.check_source(vector)
    if str(output) != "-":
        vector_file = Path("/dev/stdin") if str(vector) == "-" else vector
        check_destination(output, [path for path in (graph, profile, vector_file) if path])
    loaded = graph_input.read_graph(graph, format, columns, directed, drop_loops, random_weights)
    if str(output) != "-":
        check_destination(output, loaded.inputs)
    notes: list[str] = []
    problem, start = order.apply(loaded.graph, source, notes)
    order = order.scheduled(loaded.graph, notes)
    if not order.algorithm.takes_vector:
        if vector:
            notes.append(f"{order.algorithm.title} takes no vector, so --vector changes nothing")
    elif vector:
        problem = replace(problem, vector=vectors.read_vector(vector, loaded.graph.ids, notes))
    else:
        notes.append(f"{vectors.ALL_ONES}; --vector FILE gives one")
    for text in notes:
        note(text)

    def warn(engine: "Engine") -> None:
        for text in order.warnings(engine):
            note(text)

    done = placement.execute(problem, order.config, start, order.engine, order.modes, opened=warn)
    for text in order.departures(done.config):
        note(text)
    _report(done, order.engine.backend)
    _report_schedule(done)
    if verify:
        placement.verify(problem, start, done)
        print("The result is verified.", file=sys.stderr)
    if str(output) == "-":
        results.write_rows(sys.stdout.buffer, order.algorithm, loaded.graph.ids, done.values)
    else:
        results.write_result(output, order.algorithm, loaded.graph.ids, done.values)


def _report(done: "Execution", backend: str) -> None:
    phases = {
        "start-up": done.startup_seconds,
        "setup": done.setup_seconds,
        "query": done.query_seconds,
        "download": done.download_seconds,
    }
    host = format_bytes(done.needs.host_bytes)
    memory = f"{host} beside the graph"
    if backend == "cuda":
        held = "on the host" if done.schedule else "pinned on the host"
        memory = f"{format_bytes(done.needs.device_bytes)} on the device, {host} {held}"
    if done.stats.link_bytes:
        memory += f"; {format_bytes(done.stats.link_bytes)} of edges read from the host"
    print(
        f"Ran {done.config.name} on {done.device}: {counted(done.stats.rounds, 'round')}",
        "Time: " + ", ".join(f"{name} {quantity(time, 's')}" for name, time in phases.items()),
        f"Memory: {memory}",
        sep="\n",
        file=sys.stderr,
    )


def _report_schedule(done: "Execution") -> None:
    if not done.schedule:
        return
    from eegraph_tune.report import schedule_table
    from eegraph_tune.space.schedule import HybridSchedule

    origin = "from the profile" if done.config.schedule else "built during setup"
    # A profile's segments may have been dealt anew by hand, so its expectations are not repeated.
    shown = HybridSchedule(done.schedule.segments) if done.config.schedule else done.schedule
    print(f"Schedule, {origin}: {schedule_table.division(shown)}", file=sys.stderr)
    print_table([schedule_table.HEADER, *schedule_table.rows(done.schedule)], sys.stderr)
