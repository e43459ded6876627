"""The options with which a profile's graph was read, when the profile is followed.

Its columns are applied. The others change the graph, so a run that lacks them is only told.
"""

from collections.abc import Callable, Collection, Iterator
from pathlib import PurePath
from typing import Any, TypeVar

from eegraph_tune.errors import InputError, LacksColumns
from eegraph_tune.formats import Loaded
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.misfits import Misfit
from eegraph_tune.support.options import Values
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import printable

Read = TypeVar("Read")

_OPTIONS = {option.name: option for option in READING}
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_UNMARKED = ("format", "bipartite", "skip_missing", "skip_lines")
"""These leave no mark on the graph by which to tell whether a file has been through them."""


def recorded(options: Values) -> tuple[tuple[str, Any], ...]:
    """Those that were given, as a profile keeps them."""
    given = {name: options.get(name) for name in _OPTIONS}
    if not isinstance(titles := given["columns"], str | None):
        listed = list(titles) if isinstance(titles, Collection) else []
        spelt = all(isinstance(one, str) and "," not in one and not one.isdigit() for one in listed)
        given["columns"] = ",".join(listed) if spelt and listed else None
    return tuple(
        (name, value)
        for name, value in given.items()
        if value is not None and value != _OPTIONS[name].default
    )


def as_tuned(
    read: Callable[[Values], Read], options: Values, profile: Profile | None, path: str | None
) -> tuple[Read, Values, list[str]]:
    """Read with the profile's columns, if none are given and the table has them.

    `path` is None for an object. The options that were used come back too, with any note.
    """
    columns = (profile["reading"] or {}).get("columns") if profile else None
    if not (profile and columns) or options.get("columns") is not None:
        return read(options), options, []
    flag = f"--columns {printable(columns)}"
    tuned_name = profile["graph"].get("name") or ""
    by_place = all(word.strip().isdigit() for word in columns.split(","))
    if by_place and path and "-" not in (path, tuned_name) and _kind(path) != _kind(tuned_name):
        # Any table has such columns, even one that was made from just those.
        notes = [f"the profile's {flag} are for another kind of file, so they are not used"]
        return read(options), options, notes if _kind(path) != ".bin" else []
    try:
        applied = {**options, "columns": columns}
        return read(applied), applied, [f"read with the profile's {flag}"]
    except LacksColumns as error:
        if path == "-":  # it cannot be read again
            raise InputError(f"{error}; these are the profile's, so give --columns") from None
        notes = [f"this table lacks the profile's {flag}, so they are not used"]
        return read(options), options, notes if error.is_table else []


def lacking(profile: Profile | None, loaded: Loaded, options: Values) -> Iterator[Misfit]:
    """Each flag that tuning had, and that would make this graph another."""
    if profile is None:
        return
    tuned = {"random_weights": profile["workload"].get("weight_seed")} | (profile["reading"] or {})
    graph, before = loaded.graph, profile["graph"]
    same_size = (graph.vertices, graph.edges) == (before["vertices"], before["edges"])
    met = {
        "directed": tuned.get("directed") == graph.directed,
        "drop_loops": loaded.loops_dropped or not loaded.loops,
        "random_weights": tuned["random_weights"] == loaded.weight_seed,
        "duplicates": tuned.get("duplicates") == (loaded.duplicates or "merge"),
        **{
            name: same_size or loaded.format == "graph.bin" or options.get(name) == tuned.get(name)
            for name in _UNMARKED
        },
    }
    for name in (name for name in met if not met[name]):
        if words := _OPTIONS[name].as_words(tuned.get(name)):
            flag = printable(" ".join(words))
            yield Misfit(f"the profile was tuned with {flag}, which this run lacks")


def _kind(path: str) -> str:
    """The suffix of a file's name, less that of any compression."""
    suffixes = [end.lower() for end in PurePath(path).suffixes]
    return next((end for end in reversed(suffixes) if end not in _PACKED), "")
