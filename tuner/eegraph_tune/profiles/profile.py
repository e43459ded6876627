"""The profile: the JSON that tuning hands over, which docs/reference/profile.md describes.

Other programs read its keys: add to them freely, but change none within a schema version. Reading a
profile runs no code from it.
"""

import json
import math
import os
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.errors import InputError, own_errors
from eegraph_tune.profiles import schema
from eegraph_tune.support.files import replacing
from eegraph_tune.support.options import as_path
from eegraph_tune.support.text import printable

SCHEMA_VERSION = 1

Json = dict[str, Any]
"""An object within a profile."""

_COST = ("seconds", "seconds_spread", "joules", "joules_spread", "host_joules")
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\s]+\]")  # no JSON string holds a line break


class Profile:
    """What tuning found. It is plain JSON, keeps keys that it does not know, and never changes.

    `recommend` and `Profile.load` make one, and so does `Profile(data)` from what `to_dict` gave.
    """

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._adopt(data, "the data")
        self._name = "the profile"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a profile. This runs no code, and refuses a version newer than this release's."""
        file = as_path("path", path)
        return cls.__new__(cls)._adopt(_parse(file), str(file))

    def _adopt(self, data: Any, name: str) -> Self:
        self._name = name
        try:
            self._data: Json = json.loads(json.dumps(dict(data), allow_nan=False))
            _check_version(self._data, name)
            msgspec.convert(self._data, schema.AnyProfile)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{name} is not a profile: {error}") from error
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON that the command line writes, whole or not at all."""
        with own_errors(), replacing(as_path("path", path)) as partial:
            partial.write_text(as_text(self) + "\n")

    @property
    def choices(self) -> dict[str, str]:
        """The name of the recommended configuration, by algorithm."""
        return {entry["algorithm"]: entry["config"]["name"] for entry in self["recommendations"]}

    @property
    def notes(self) -> tuple[str, ...]:
        """The warnings of the run that made it. Their wording may change."""
        return tuple(self["notes"] or ())

    def to_dict(self) -> dict[str, Any]:
        """A new copy of all the JSON."""
        return json.loads(json.dumps(self._data))

    def __getitem__(self, key: str) -> Any:
        """For this package, which only reads it: a key's value, or None if it is absent."""
        return self._data.get(key)

    __iter__ = None

    def __eq__(self, other: object) -> bool:
        return self._data == other._data if isinstance(other, Profile) else NotImplemented

    def __repr__(self) -> str:
        return f"<Profile {self.choices}>"


def name_of(profile: Profile) -> str:
    """What a message calls it: its file, if it has one."""
    return profile._name


def called(data: Json, name: str) -> Profile:
    """The profile of this JSON, with the name by which messages call it."""
    return Profile.__new__(Profile)._adopt(data, name)


def as_text(profile: Profile) -> str:
    """Indented JSON, with each list of numbers on one line."""
    text = json.dumps(profile._data, indent=2)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text)


def queries_of(profile: Profile, algorithm: str) -> int:
    """How many times an algorithm's figures count the query that was measured."""
    own = (
        one.get("queries") for one in profile["recommendations"] if one["algorithm"] == algorithm
    )
    return next(own, None) or profile["queries"] or 1


def summed(parts: Sequence[tuple[float, Json]]) -> Json:
    """The cost of several parts, each so many times. A figure that one of them lacks is None."""
    cost: Json = dict.fromkeys(_COST)
    for key in (key for key in _COST if parts and all(one[key] is not None for _, one in parts)):
        terms = [times * one[key] for times, one in parts]
        cost[key] = math.hypot(*terms) if key.endswith("_spread") else sum(terms)
    return cost


def asked_queries(profile: Profile, algorithm: str) -> int:
    """The user's own count. A long list of sources is measured by a part, counted more often."""
    together, count = profile["workload"].get("together"), queries_of(profile, algorithm)
    if not (together and algorithm in together["by"] and together.get("measured")):
        return count
    return max(1, round(count * together["measured"] / together["sources"]))


def named_sources(profile: Profile) -> list[int | str]:
    """The sources that the user named for tuning. Any others are ids that nobody typed."""
    workload = profile["workload"]
    return (workload.get("sources") or []) if workload.get("sources_from") == "user" else []


def algorithms_in(
    profile: Profile, wanted: Iterable[str] | None, functions: Container[str] = ()
) -> list[str]:
    """The wanted algorithms, or else all of the profile's. Each is known to be runnable."""
    names = [algorithm_named(name).name for name in wanted or ()] or list(profile.choices)
    for name in names or ["any algorithm"]:
        check_runnable(profile, name, functions)
    return [algorithm_named(name).name for name in dict.fromkeys(names)]


def with_notes(profile: Profile, first: Iterable[str]) -> Profile:
    return Profile(profile._data | {"notes": [*first, *profile.notes]})


def load_whole(path: Path) -> Profile:
    """A profile in which every key of the schema is there and of the right type."""
    data = _parse(path)
    if data.get("pin"):
        raise InputError(f"{path} is a pin, which has no figures; give the profile it came from")
    if fault := schema.fault_in(data):
        raise InputError(f"{path} is damaged: {fault}")
    return called(data, str(path))


def check_runnable(profile: Profile, algorithm: str, functions: Container[str] = ()) -> None:
    """Raise InputError unless the algorithm can be run by it, and by the user's own `functions`."""
    name = name_of(profile)
    never = "and a profile never runs code"
    for entry in profile["recommendations"]:
        chosen, is_asked = entry["config"], entry["algorithm"] == algorithm
        if (is_asked or entry["algorithm"] == "program") and "parameters" in chosen:
            remedy = "run the program yourself with its recommended parameters"
            raise InputError(f"{name} tunes your own program, {never}; {remedy}")
        if is_asked and chosen.get("function") and chosen["name"] not in functions:
            function = f"your function {printable(chosen['name'])}"
            raise InputError(f"{name} recommends {function}, {never}; give the same --candidate")
    if algorithm not in profile.choices:
        covered = ", ".join(profile.choices) or "nothing"
        raise InputError(f"{name} has no recommendation for {algorithm}; it covers {covered}")
    try:
        msgspec.convert(profile._data, schema.Runnable)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} is not a profile: {error}") from error


def _check_version(data: object, name: object) -> None:
    version = data.get("schema_version") if isinstance(data, dict) else None
    if type(version) is not int:
        raise InputError(f"{name} is not a profile: it has no schema_version")
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{name} is a profile of version {version}, and this eegraph-tune reads up to "
            f"version {SCHEMA_VERSION}; upgrade it"
        )


def _parse(path: Path) -> Json:
    """A JSON object that claims to be a profile of a version that we read."""
    try:
        document = json.loads(path.read_bytes(), parse_int=_whole)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not a profile: line {error.lineno}: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a profile: it is not JSON text") from error
    _check_version(document, path)
    return document


def _whole(text: str) -> int | float:
    """A number too long for any figure becomes infinite, and is refused as that."""
    return int(text) if len(text) < 309 else float("inf")
