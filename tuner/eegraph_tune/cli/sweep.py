"""The `sweep` command."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from eegraph_tune.cli.display import note, print_table, tell
from eegraph_tune.errors import TuneError
from eegraph_tune.formats import ReadOptions
from eegraph_tune.report.charts import amount
from eegraph_tune.support.files import check_outside
from eegraph_tune.support.text import printable
from eegraph_tune.sweep import devices, dispatch
from eegraph_tune.tune.request import Request


def sweep(graphs: list[Path], output: Path, scheduler: str | None, **options: Any) -> None:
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


def _tell(one: dispatch.Swept) -> None:
    name = printable(one.name)
    if one.exit_status:
        tell(f"Failed {name}: {printable(one.entry.error or '')}")
    elif one.resumed:
        tell(f"Kept {name}, which is already tuned")
    else:
        tell(f"Tuned {name} on {one.entry.device}")
        note(*one.notes)


def _show(swept: list[dispatch.Swept]) -> None:
    """A table for each device model, since figures from two models cannot be compared."""
    tables: dict[str, list[list[str]]] = {}
    for one in swept:
        for chosen in one.recommendations:
            names = printable(one.name), chosen["algorithm"], chosen["config"]["name"]
            costs = chosen["basis"], amount(chosen["seconds"], "s"), amount(chosen["joules"], "J")
            tables.setdefault(str(one.entry.device), []).append([*names, *costs])
    header = ["graph", "algorithm", "configuration", "basis", "time", "energy"]
    for place, device in enumerate(sorted(tables)):
        print("\n" * bool(place) + printable(device))
        print_table([header, *tables[device]])
