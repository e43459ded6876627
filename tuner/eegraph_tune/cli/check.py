"""The `check` command."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import graph_input
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.cli.options import OF_READING, Json, ListedAlgorithms, given_in, taking
from eegraph_tune.cli.programs import CandidateOption
from eegraph_tune.errors import ErrorTooLarge, InputError
from eegraph_tune.support.options import DEVICE, ENDS, TUNING, WITHOUT, Values
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import joined, printable, selection_error_text

if TYPE_CHECKING:
    from eegraph_tune.graph.csr import Graph
    from eegraph_tune.profiles.profile import Profile

_REMEDY = "`recommend` tunes for this graph"


@taking(
    [one for one in TUNING if one.name in ("sources", "budget")], [WITHOUT], ENDS, DEVICE, READING
)
def check(
    context: typer.Context,
    graph: graph_input.GraphArgument,
    profile: Annotated[Path, typer.Option(metavar="FILE", help="A profile, or its pin.")],
    max_error: Annotated[
        float | None,
        typer.Option(metavar="X", help="How much a choice may lose; 0.1, or 10%, by default."),
    ] = None,
    instant: Annotated[
        bool, typer.Option("--instant", help="Run nothing; judge by the drift in traits alone.")
    ] = False,
    algorithm: ListedAlgorithms = None,
    candidates: CandidateOption = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Race a profile's choices on today's graph. Exit with 3 if one no longer holds."""
    from eegraph_tune.engines.function import in_files
    from eegraph_tune.profiles.profile import Profile, algorithms_in

    options["functions"] = in_files(candidates or ())
    kept = Profile.load(profile)
    names = algorithms_in(kept, algorithm, options["functions"])
    if instant and max_error is not None:
        raise InputError("--instant measures no error, so it takes no --max-error")
    given = given_in(context, OF_READING)
    if instant:
        _by_traits(_read(graph, kept, options, given)[0], kept, names, as_json)
    else:
        _by_racing(graph, kept, names, max_error, as_json, options, given)


def _read(
    path: Path, profile: "Profile", options: Values, given: set[str]
) -> tuple["Graph", Values]:
    """The graph as the profile read it, and the options that were used."""
    from eegraph_tune.running import notes, reading

    loaded, supplied = graph_input.read_as_tuned(path, options, profile, given)
    for text in notes.on_flags(reading.flags(supplied)):
        note(text)
    return loaded.graph, {**options, **supplied}


def _by_traits(graph: "Graph", profile: "Profile", names: list[str], as_json: bool) -> None:
    from eegraph_tune.algorithms import parameters
    from eegraph_tune.algorithms.registry import ALGORITHMS
    from eegraph_tune.running.misfits import drift_of

    values = parameters.from_stored(profile["workload"])
    weighs = any(ALGORITHMS[name].weighs(parameters.own(name, values)) for name in names)
    found = drift_of(profile, graph, weighs, searched=True)
    far = [drift for drift in found if drift.too_far]
    if as_json:
        traits = [asdict(drift) | {"holds": not drift.too_far} for drift in found]
        print(json.dumps({"holds": not far, "traits": traits}, indent=2))
    else:
        rows = [
            (
                *(drift.trait, drift.before, drift.now),
                *(f"{value:.3g}x" if value else "-" for value in (drift.factor, drift.limit)),
                "too far" if drift.too_far else "holds",
            )
            for drift in found
        ]
        print_table([("trait", "tuned on", "today", "moved by", "limit", "verdict"), *rows])
    if far:
        raise ErrorTooLarge(f"the graph has drifted in {joined(d.trait for d in far)}; {_REMEDY}")


def _by_racing(
    path: Path,
    profile: "Profile",
    names: list[str],
    limit: float | None,
    as_json: bool,
    options: Values,
    given: set[str],
) -> None:
    from eegraph_tune.algorithms.registry import title
    from eegraph_tune.tune.checking import Check

    asked, note_once = Check.of(profile, names, limit, options), cache(note)
    graph_input.vertex_lists(options["sources"], options)
    graph, read_by = _read(path, profile, options, given)
    today = asked.race(graph, str(path), read_by, note_once)
    for text in (text for one in today for text in one.notes):
        note_once(text)
    if (was := profile["device"].get("name")) not in (None, here := today[0]["device"]["name"]):
        note(f"the profile was tuned on {printable(was)}, and this is {here}")
    entries = [entry for one in today for entry in one["recommendations"]]
    found = [{"algorithm": entry["algorithm"]} | entry["check"] for entry in entries]
    stale, allowed = [one for one in found if not one["holds"]], asked.request.max_error
    if as_json:
        print(json.dumps({"holds": not stale, "max_error": allowed, "choices": found}, indent=2))
    else:
        rows = [(title(one["algorithm"]), printable(one["config"]), *_cells(one)) for one in found]
        print_table([("algorithm", "the profile's choice", "verdict", "loses by", "to"), *rows])
    if stale:
        which = joined(title(one["algorithm"]) for one in stale)
        busy = any(one["device"]["shared"] for one in today)
        remedy = "other processes were busy, so repeat it on a quiet machine" if busy else _REMEDY
        raise ErrorTooLarge(f"the choice for {which} is not within {100 * allowed:g}%; {remedy}")


def _cells(found: dict[str, Any]) -> tuple[str, ...]:
    verdict = "holds" if found["holds"] else "fails"
    if found["error"] is None:
        return verdict, printable(found["reason"]), found["best"]
    figure, _ = selection_error_text(found["error"], found["error_spread"], "top", found["cut_off"])
    return verdict, figure, "-" if found["best"] == found["config"] else found["best"]
