"""The `characterize` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import graph_input
from eegraph_tune.cli.display import note_safely
from eegraph_tune.cli.options import (
    OF_JOB,
    PARAMETERS,
    ConfigName,
    Json,
    ProfileFile,
    Source,
    given_in,
    taking,
)
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.support.options import DEVICE, WITHOUT
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import printable

if TYPE_CHECKING:
    from eegraph_tune.characterize.comparison import Comparison
    from eegraph_tune.characterize.record import Character

_FOR_PROFILES = ("inputs", "as_json", "output", "report", "others")


@taking([one for one in PARAMETERS if not one.of_query], [WITHOUT], DEVICE, READING)
def characterize(
    context: typer.Context,
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="GRAPH | PROFILE...",
            help="A graph, with --algorithm. Or profiles, and folders of them, to compare.",
            show_default=False,
            allow_dash=True,
        ),
    ],
    algorithm: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one to run; any that `run` takes.")
    ] = None,
    profile: ProfileFile = None,
    config: ConfigName = None,
    source: Source = None,
    as_json: Json = False,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the JSON to this file.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an HTML page with charts.")
    ] = None,
    others: Annotated[
        bool | None,
        typer.Option(
            "--others/--no-others",
            help="Name this machine's past workloads. By default all but --report does.",
            show_default=False,
        ),
    ] = None,
    **options: Any,
) -> None:
    """Show a workload's rounds, useful lanes and split of time, and the past ones like it."""
    from eegraph_tune.characterize import archive, profiling, storage
    from eegraph_tune.characterize.comparison import compare
    from eegraph_tune.characterize.workloads import merged, of_character
    from eegraph_tune.running import notes
    from eegraph_tune.running.options import RunOptions

    if algorithm is None:
        _refuse_graph_options(context)
        files = archive.files_in(inputs)
        _check_destinations(output, report, files)
        comparison = compare(merged(one for path in files for one in archive.workloads_in(path)))
        _deliver(None, comparison, comparison, as_json, output, report)
        return
    if len(inputs) > 1 or storage.version_key(inputs[0]):
        raise InputError("--algorithm takes one graph; leave it out to compare profiles")
    given = given_in(context, OF_JOB)
    asked = RunOptions.of(algorithm, profile, config, options, given)
    # It describes one plain query, whatever shape of answer the profile was tuned for.
    shapes = [one.name for one in PARAMETERS if one.of_query and one.name != "reverse"]
    asked = asked.changed((), [*shapes, "source", "targets"])
    asked.check_supplied()
    graph = inputs[0]
    _check_destinations(output, report, [graph, profile] if profile else [graph])
    loaded, supplied = graph_input.read_as_tuned(graph, options, asked.profile, given)
    for text in notes.on_inherited(asked, supplied):
        note_safely(text)
    if asked.algorithm.takes_source and "source" not in given:
        start = notes.default_source(loaded.graph, asked.profile, note_safely)
        source = str(loaded.graph.ids.label(start))
    _check_destinations(output, report, list(loaded.inputs))
    character = profiling.characterize(asked, loaded.graph, str(graph), source, note_safely)
    own = [of_character(character)]
    past = archive.remembered(storage.kept(note_safely), note_safely)
    comparison = archive.around(own, past, others is not False)
    on_page = archive.around(own, past, bool(others)) if report else comparison
    try:
        storage.keep(character)
    except (OSError, TuneError) as error:
        note_safely(f"the characterisation was not kept for later runs and reports: {error}")
    _deliver(character, comparison, on_page, as_json, output, report)


def _refuse_graph_options(context: typer.Context) -> None:
    for option in context.command.params:
        unset = context.params[str(option.name)] in (option.default, ())
        if option.name not in _FOR_PROFILES and not unset:
            flag = "/".join([*option.opts, *option.secondary_opts])
            raise InputError(f"{flag} is for characterising a graph, which needs --algorithm")


def _check_destinations(output: Path | None, report: Path | None, inputs: list[Path]) -> None:
    from eegraph_tune.report.page import check_extra
    from eegraph_tune.support.files import check_destination

    for path in filter(None, (output, report)):
        if str(path) == "-":
            raise InputError("--output and --report name files; --json prints the JSON")
        check_destination(path, inputs)
    if report:
        if output and output.resolve() == report.resolve():
            raise InputError("--output and --report name the same file")
        check_extra()


def _deliver(
    character: "Character | None",
    comparison: "Comparison",
    on_page: "Comparison",
    as_json: bool,
    output: Path | None,
    report: Path | None,
) -> None:
    from eegraph_tune.report.contents import of_workloads
    from eegraph_tune.report.document import as_text
    from eegraph_tune.report.page import as_html
    from eegraph_tune.support.files import replacing

    document = asdict(character) if character else {}
    text = json.dumps(document | {"comparison": asdict(comparison)}, indent=2, allow_nan=False)
    if output:
        with replacing(output) as partial:
            partial.write_text(text + "\n")
    if report:
        with replacing(report) as partial:
            partial.write_bytes(as_html(of_workloads(character, on_page)).encode())
    print(text if as_json else as_text(of_workloads(character, comparison)).rstrip())
    for path in filter(None, (output, report)):
        graph_input.tell(f"Wrote {printable(str(path))}")
