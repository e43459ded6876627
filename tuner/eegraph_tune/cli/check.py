"""The `check` command."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from eegraph_tune.algorithms import parameters
from eegraph_tune.algorithms.registry import ALGORITHMS, title
from eegraph_tune.cli.display import note, print_json, print_table
from eegraph_tune.cli.graph_input import read_as_tuned
from eegraph_tune.cli.options import vertex_lists
from eegraph_tune.engines.function import in_files
from eegraph_tune.errors import ErrorTooLarge, InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.profiles.profile import Json, Profile, algorithms_in
from eegraph_tune.running import notes, reading
from eegraph_tune.running.misfits import drift_of
from eegraph_tune.support.options import Values
from eegraph_tune.support.text import joined, selection_error_text

_REMEDY = "`recommend` tunes for this graph"


def check(graph: Path, instant: bool, as_json: bool, given: Values, **options: Any) -> None:
    options["functions"] = in_files(options["candidates"] or ())
    profile, limit = Profile.load(options["profile"]), options["max_error"]
    names = algorithms_in(profile, options["algorithm"], options["functions"])
    if instant and limit is not None:
        raise InputError("--instant measures no error, so it takes no --max-error")
    if not instant:
        from eegraph_tune.tune.checking import Check

        asked = Check.of(profile, names, limit, options)
        vertex_lists(options["sources"], options)
    loaded, supplied = read_as_tuned(graph, options, profile, given)
    note(*notes.on_flags(reading.flags(supplied)))
    if instant:
        return _judge_traits(loaded.graph, profile, names, as_json)
    note_once = cache(note)
    today = asked.race(loaded.graph, str(graph), {**options, **supplied}, note_once)
    for text in (text for one in today for text in one.notes):
        note_once(text)
    if (was := profile["device"].get("name")) not in (None, here := today[0]["device"]["name"]):
        note(f"the profile was tuned on {was}, and this is {here}")
    _judge_races(today, asked.request.max_error, as_json)


def _judge_traits(graph: Graph, profile: Profile, names: list[str], as_json: bool) -> None:
    values = parameters.from_stored(profile["workload"])
    weighs = any(ALGORITHMS[name].weighs(parameters.own(name, values)) for name in names)
    found = drift_of(profile, graph, weighs, searched=True)
    far = [drift for drift in found if drift.too_far]
    if as_json:
        traits = [asdict(drift) | {"holds": not drift.too_far} for drift in found]
        print_json({"holds": not far, "traits": traits})
    else:
        rows = [["trait", "tuned on", "today", "moved by", "limit", "verdict"]]
        for one in found:
            ratios = (f"{value:.3g}x" if value else "-" for value in (one.factor, one.limit))
            rows.append([one.trait, one.before, one.now, *ratios, _verdict(not one.too_far)])
        print_table(rows)
    if far:
        raise ErrorTooLarge(f"the graph has drifted in {joined(d.trait for d in far)}; {_REMEDY}")


def _judge_races(today: list[Profile], allowed: float, as_json: bool) -> None:
    entries = [entry for one in today for entry in one["recommendations"]]
    found = [{"algorithm": entry["algorithm"]} | entry["check"] for entry in entries]
    stale = [title(one["algorithm"]) for one in found if not one["holds"]]
    if as_json:
        print_json({"holds": not stale, "max_error": allowed, "choices": found})
    else:
        header = "algorithm", "the profile's choice", "verdict", "loses by", "to"
        print_table([header, *map(_row, found)])
    if stale:
        busy = any(one["device"]["shared"] for one in today)
        remedy = "other processes were busy, so repeat it on a quiet machine" if busy else _REMEDY
        within = f"within {100 * allowed:g}%"
        raise ErrorTooLarge(f"the choice for {joined(stale)} is not {within}; {remedy}")


def _row(found: Json) -> tuple[str, ...]:
    loss, best = found["reason"], "-" if found["best"] == found["config"] else found["best"]
    if (error := found["error"]) is not None:
        loss, _ = selection_error_text(error, found["error_spread"], "top", found["cut_off"])
    return title(found["algorithm"]), found["config"], _verdict(found["holds"]), loss, best


def _verdict(holds: bool) -> str:
    return "holds" if holds else "fails"
