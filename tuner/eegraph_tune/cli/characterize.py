"""The `characterize` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.characterize import archive, profiling
from eegraph_tune.characterize.comparison import compare
from eegraph_tune.characterize.record import Character
from eegraph_tune.characterize.workloads import merged, of_character
from eegraph_tune.cli.display import note, tell
from eegraph_tune.cli.graph_input import read_as_tuned
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.report.contents import of_workloads
from eegraph_tune.report.document import as_html, as_text, check_extra
from eegraph_tune.running import notes
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support.files import check_destination
from eegraph_tune.support.options import Values
from eegraph_tune.support.stored import write_file
from eegraph_tune.support.text import printable

_FOR_PROFILES = {"inputs", "as_json", "output", "report", "others"}


def characterize(inputs: list[Path], others: bool | None, given: Values, **options: Any) -> None:
    character, output, report = None, options["output"], options["report"]
    if options["algorithm"] is None:
        if idle := [flag for name, flag in given.items() if name not in _FOR_PROFILES]:
            raise InputError(f"{idle[0]} is for characterising a graph, which needs --algorithm")
        _check_destinations(options, files := archive.files_in(inputs))
        found = merged(one for path in files for one in archive.workloads_in(path))
        comparison = on_page = compare(found)
    else:
        character = _characterized(inputs, given, options)
        own, past = [of_character(character)], archive.remembered(archive.kept(note), note)
        comparison = archive.around(own, past, others is not False)
        on_page = archive.around(own, past, bool(others)) if report else comparison
        try:
            archive.keep(character)
        except (OSError, TuneError) as error:
            note(f"the characterisation was not kept for later runs and reports: {error}")
    document = asdict(character) if character else {}
    text = json.dumps(document | {"comparison": asdict(comparison)}, indent=2, allow_nan=False)
    if output:
        write_file(output, f"{text}\n".encode())
    if report:
        write_file(report, as_html(of_workloads(character, on_page)).encode())
    for path in filter(None, (output, report)):
        tell(f"Wrote {printable(str(path))}")
    print(text if options["as_json"] else as_text(of_workloads(character, comparison)).rstrip())


def _characterized(inputs: list[Path], given: Values, options: Values) -> Character:
    graph, profile, source = inputs[0], options["profile"], options["source"]
    if len(inputs) > 1 or archive.version_key(graph):
        raise InputError("--algorithm takes one graph; leave it out to compare profiles")
    asked = RunOptions.of(options["algorithm"], profile, options["config"], options, given)
    # It describes one plain query, whatever shape of answer the profile was tuned for.
    shapes = [name for name, one in DECLARED.items() if one.of_query and name != "reverse"]
    asked = asked.changed((), [*shapes, "source", "targets"])
    asked.check_supplied()
    _check_destinations(options, [graph, profile] if profile else [graph])
    loaded, supplied = read_as_tuned(graph, options, asked.profile, given)
    note(*notes.on_inherited(asked, supplied))
    if asked.algorithm.takes_source and "source" not in given:
        start = notes.default_source(loaded.graph, asked.profile, note)
        source = str(loaded.graph.ids.label(start))
    _check_destinations(options, list(loaded.inputs))
    return profiling.characterize(asked, loaded.graph, str(graph), source, note)


def _check_destinations(options: Values, inputs: list[Path]) -> None:
    output, report = options["output"], options["report"]
    for path in filter(None, (output, report)):
        if str(path) == "-":
            raise InputError("--output and --report name files; --json prints the JSON")
        check_destination(path, inputs)
    if report:
        if output and output.resolve() == report.resolve():
            raise InputError("--output and --report name the same file")
        check_extra()
