"""The options with which a profile's graph was read: recorded by tuning, and applied again.

Those that change the graph always apply, and do nothing to a graph that has been through them.
Those that describe how an input is laid out apply to any input that takes them.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.support.options import Values
from eegraph_tune.support.reading_options import READING
from eegraph_tune.support.text import joined, printable

_OPTIONS = {option.name: option for option in READING}
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_OF_GRAPH = ("directed", "drop_loops", "random_weights", "duplicates")
_OF_FILES = tuple(name for name in _OPTIONS if name not in _OF_GRAPH)
_OF_LAYOUT = (*_OF_FILES, "weight")


def recorded(options: Values) -> tuple[tuple[str, Any], ...]:
    """The options that were given, as a profile keeps them. `weight` is a NetworkX graph's."""
    given = {name: options.get(name) for name in _OPTIONS}
    if not isinstance(titles := given["columns"], str | None):
        listed = [title if type(title) is int else str(title) for title in titles]
        spelt = all(isinstance(one, str) and "," not in one and not one.isdigit() for one in listed)
        given["columns"] = (",".join(map(str, listed)) if spelt else listed) or None
    changed = [(name, value) for name, value in given.items() if value != _OPTIONS[name].default]
    return tuple(
        pair for pair in (*changed, ("weight", options.get("weight"))) if pair[1] is not None
    )


def for_file(profile: Profile | None, given: Collection[str], path: Path) -> Values:
    """The options that the profile supplies for this file, where the user has `given` none."""
    supplied = _unless_given(profile, given)
    if not (profile and supplied.keys() & _OF_LAYOUT):
        return supplied
    tuned = profile["graph"].get("name") or ""
    stream = str(path) == "-" or not (path.is_file() or path.is_dir())  # it can be read only once
    alike = stream or tuned == "-" or _suffix(tuned) == _suffix(str(path))
    taken = _OF_FILES if stream else _taken_by(path, supplied.get("format"), alike)
    return _fitted(supplied, taken, alike and not isinstance(supplied.get("columns"), list))


def for_object(
    profile: Profile | None, given: Collection[str], name: str, taken: Collection[str]
) -> Values:
    """The same for an object that a profile would call `name`, and that takes these options."""
    alike = bool(profile and profile["graph"].get("name") == name)
    return _fitted(_unless_given(profile, given), taken, alike)


def flags(supplied: Values) -> list[str]:
    """Each option as it would be given."""
    return [
        printable(" ".join(_OPTIONS[name].as_words(value)) if name in _OPTIONS else _weight(value))
        for name, value in supplied.items()
    ]


@contextmanager
def explained(supplied: Values) -> Iterator[None]:
    """An error in reading names the options that the user did not give."""
    try:
        yield
    except InputError as error:
        if supplied:
            error.args = (f"{error}; {_remedy(supplied)}",)
        raise


def _unless_given(profile: Profile | None, given: Collection[str]) -> dict[str, Any]:
    if profile is None:
        return {}
    tuned = {"random_weights": profile["workload"].get("weight_seed")} | (profile["reading"] or {})
    known = (name for name in (*_OPTIONS, "weight") if name not in given)
    return {name: tuned[name] for name in known if tuned.get(name) is not None}


def _taken_by(path: Path, tuned_format: str | None, alike: bool) -> Collection[str]:
    """The options of layout that a file takes. A converted graph takes none."""
    from eegraph_tune.formats import opening, registry

    if path.is_dir() or (alike and _suffix(str(path)) not in ("", ".bin")):
        return _OF_FILES
    with opening.opened(path) as source:
        found = registry.detect(source, True)
    if alike and found.name != "graph.bin":
        return _OF_FILES
    guessed = found.name == "edges"  # as any text of numbers may be
    formatted = guessed or bool(tuned_format and registry.named(tuned_format) is found)
    return [*found.options, *["encoding"] * guessed, *["format"] * formatted]


def _fitted(supplied: Values, taken: Collection[str], alike: bool) -> Values:
    """Lines and columns that are counted could be any others in another kind of input."""
    kept = {name: supplied[name] for name in supplied if name in taken or name not in _OF_LAYOUT}
    columns = kept.get("columns", "")
    named = isinstance(columns, str) and not any(w.strip().isdigit() for w in columns.split(","))
    counted = ("format", "skip_lines", *["columns"] * (not named))
    if not alike and (doubtful := {name: kept[name] for name in counted if name in kept}):
        raise InputError(f"the profile was tuned on another kind of input; {_remedy(doubtful)}")
    return kept


def _remedy(supplied: Values) -> str:
    name = next(iter(supplied)).replace("_", "-")
    return (
        f"the profile supplies {joined(flags(supplied))}, unless you give another value or set "
        f"it aside, as with --without {name}"
    )


def _weight(attribute: str | bool) -> str:
    return f"weight={attribute or None!r}"


def _suffix(path: str) -> str:
    """The suffix of a file's name, less that of any compression. An object's name is its kind."""
    if path.startswith("(") and path.endswith(")"):
        return path
    suffixes = [end.lower() for end in PurePath(path).suffixes]
    return next((end for end in reversed(suffixes) if end not in _PACKED), "")
