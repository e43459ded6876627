"""The `run` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eegraph_tune.cli import graph_input, options
from eegraph_tune.cli.display import note
from eegraph_tune.cli.text import counted, quantity
from eegraph_tune.units import format_bytes

if TYPE_CHECKING:
    from eegraph_tune.engines.base import Engine
    from eegraph_tune.execution import Execution


def run(
    graph: graph_input.GraphArgument,
    algorithm: Annotated[str, typer.Option(metavar="NAME", help="bfs, cc, pr, sssp or sswp.")],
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
    verify: Annotated[
        bool, typer.Option("--verify", help="Check the result on the CPU before writing it.")
    ] = False,
    tolerance: options.Tolerance = None,
    iterations: options.Iterations = None,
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
    """Run one algorithm and write its result as `vertex,value` rows."""
    from eegraph_tune import execution, results
    from eegraph_tune.files import check_destination
    from eegraph_tune.order import Order
    from eegraph_tune.request import engine_options

    order = Order.settle(
        algorithm,
        profile,
        config,
        backend,
        lambda chosen: engine_options(chosen, device, device_memory, managed, oversubscribe),
        tuple(memory or ()),
        tolerance,
        iterations,
    )
    if str(output) != "-":
        check_destination(output, [graph, profile] if profile else [graph])
    loaded = graph_input.read_graph(graph, format, columns, directed, drop_loops, random_weights)
    if str(output) != "-":
        check_destination(output, loaded.inputs)
    notes: list[str] = []
    problem, start = order.apply(loaded.graph, source, notes)
    for text in notes:
        note(text)

    def warn(engine: "Engine") -> None:
        for text in order.warnings(engine):
            note(text)

    done = execution.execute(problem, order.config, start, order.engine, order.modes, opened=warn)
    _report(done, order.engine.backend)
    if verify:
        execution.verify(problem, start, done)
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
        memory = f"{format_bytes(done.needs.device_bytes)} on the device, {host} pinned on the host"
    if done.stats.link_bytes:
        memory += f"; {format_bytes(done.stats.link_bytes)} of edges read from the host"
    print(
        f"Ran {done.config.name} on {done.device}: {counted(done.stats.rounds, 'round')}",
        "Time: " + ", ".join(f"{name} {quantity(time, 's')}" for name, time in phases.items()),
        f"Memory: {memory}",
        sep="\n",
        file=sys.stderr,
    )
