"""The `sweep` command."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import graph_input, options
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.errors import TuneError
from eegraph_tune.support.text import printable, quantity

if TYPE_CHECKING:
    from eegraph_tune.sweep.dispatch import Swept


def sweep(
    graphs: Annotated[
        list[Path], typer.Argument(metavar="GRAPH", help="Graph files.", show_default=False)
    ],
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder of profiles; the same command resumes.")
    ],
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler; by default, this machine works."),
    ] = None,
    algorithm: options.Algorithms = None,
    objective: options.Objective = "time",
    max_slowdown: options.MaxSlowdown = None,
    queries: options.Queries = 1,
    source: options.Sources = None,
    tolerance: options.Tolerance = None,
    iterations: options.Iterations = None,
    pivots: options.Pivots = None,
    top: options.Top = None,
    backend: options.Backend = "auto",
    device_memory: options.DeviceMemory = None,
    memory: options.Memory = None,
    managed: options.Managed = False,
    sampler: options.Sampler = None,
    sample_fraction: options.SampleFraction = None,
    samples: options.Samples = 1,
    search: options.Search = "auto",
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time to measure each graph.")
    ] = None,
    validate: options.Validate = False,
    validate_all: options.ValidateAll = False,
    seed: options.Seed = 0,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Measure every graph again, even those that are done.")
    ] = False,
    format: graph_input.FormatOption = None,
    columns: graph_input.ColumnsOption = None,
    directed: graph_input.DirectedOption = None,
    drop_loops: graph_input.DropLoopsOption = False,
    random_weights: graph_input.RandomWeightsOption = None,
) -> None:
    """Tune many graphs, on this machine's devices or on a Dask cluster."""
    from eegraph_tune.algorithms import parameters
    from eegraph_tune.formats import ReadOptions
    from eegraph_tune.search.goal import Goal
    from eegraph_tune.sweep import devices, dispatch
    from eegraph_tune.tune.request import Accuracy, Request

    request = Request(
        devices.wanted(backend, device_memory, managed, here=scheduler is None),
        Goal(objective, queries, max_slowdown),
        tuple(algorithm or ()),
        tuple(source or ()),
        Accuracy().overridden(tolerance, iterations),
        tuple(memory or ()),
        Request.sampler if sampler is None else sampler,
        sample_fraction=sample_fraction,
        budget_seconds=budget,
        weight_seed=random_weights,
        samples=samples,
        search=search,
        seed=seed,
        fresh=fresh,
        validate=validate,
        validate_all=validate_all,
        parameters=parameters.given(pivots=pivots, top=top),
    )
    reading = ReadOptions(format, columns, directed, drop_loops, random_weights)
    try:
        swept = dispatch.sweep(graphs, output, reading, request, scheduler, _tell)
    except KeyboardInterrupt:
        note(f"interrupted; the same command{' without --fresh' * fresh} resumes the sweep")
        raise
    _show(swept)
    if failed := [one for one in swept if one.exit_status]:
        error = TuneError(f"{len(failed)} of {len(swept)} graphs could not be tuned")
        error.exit_status = min(one.exit_status for one in failed)
        raise error


def _tell(one: "Swept") -> None:
    name = printable(one.name)
    if one.exit_status:
        print(f"Failed {name}: {printable(one.entry.error or '')}", file=sys.stderr)
    elif one.resumed:
        print(f"Kept {name}, which is already tuned", file=sys.stderr)
    else:
        graph_input.tell(f"Tuned {name} on {one.entry.device}", one.notes)


def _show(swept: Sequence["Swept"]) -> None:
    """A table for each device model, since figures from two models cannot be compared."""
    header = "graph", "algorithm", "configuration", "basis", "time", "energy"
    for place, device in enumerate(sorted({one.entry.device or "" for one in swept} - {""})):
        typer.secho("\n" * bool(place) + device, bold=True)
        rows = [
            (printable(one.name), *_cells(chosen))
            for one in swept
            for chosen in one.recommendations
            if one.entry.device == device
        ]
        print_table([header, *rows])


def _cells(chosen: dict[str, Any]) -> tuple[str, ...]:
    figures = (chosen["seconds"], "s"), (chosen["joules"], "J")
    shown = ("-" if value is None else quantity(value, unit) for value, unit in figures)
    return chosen["algorithm"], chosen["config"]["name"], chosen["basis"], *shown
