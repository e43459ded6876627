"""The `sweep` command."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import graph_input
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.cli.options import PARAMETERS, taking
from eegraph_tune.errors import TuneError
from eegraph_tune.support.options import DEVICE, TUNING
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import printable, quantity

if TYPE_CHECKING:
    from eegraph_tune.sweep.dispatch import Swept


@taking(TUNING, PARAMETERS, DEVICE, READING, without=("device", "oversubscribe"))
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
    **options: Any,
) -> None:
    """Tune many graphs, on this machine's devices or on a Dask cluster."""
    from eegraph_tune.formats import ReadOptions
    from eegraph_tune.support.files import check_outside
    from eegraph_tune.sweep import devices, dispatch
    from eegraph_tune.tune.request import Request

    for folder in (graph for graph in graphs if graph.is_dir()):
        check_outside(output, folder)
    device = options["backend"], options["device_memory"], options["managed"]
    request = Request.of(options, devices.wanted(*device, here=scheduler is None))
    request = replace(request, by_vertex={k: at.absolute() for k, at in request.by_vertex.items()})
    reading = ReadOptions.of(options)
    try:
        swept = dispatch.sweep(graphs, output, reading, request, scheduler, _tell)
    except KeyboardInterrupt:
        note(f"interrupted; the same command{' without --fresh' * request.fresh} resumes the sweep")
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
