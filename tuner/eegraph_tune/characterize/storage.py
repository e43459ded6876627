"""Keeps characterisations, a file each, and reads them back with every value checked."""

import json
from collections.abc import Callable
from dataclasses import MISSING, asdict, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from eegraph_tune.characterize.record import VERSION, Character
from eegraph_tune.errors import InputError
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing

VERSION_KEY = "characterization_version"

_LARGEST = 1e30
_hints = cache(get_type_hints)


def folder() -> Path:
    return host.data_folder() / "characterizations"


def keep(character: Character) -> None:
    """It replaces an earlier one of the same graph, algorithm and backend."""
    name = f"{character.graph.fingerprint}-{character.algorithm}-{character.backend}.json"
    folder().mkdir(parents=True, exist_ok=True)
    with replacing(folder() / name) as partial:
        partial.write_text(json.dumps(asdict(character), allow_nan=False))


def kept(note: Callable[[str], None]) -> list[Character]:
    """All that can be read. `note` hears why any other cannot."""
    found = []
    for path in sorted(folder().glob("*.json")):
        try:
            found.append(read(path))
        except InputError as error:
            note(f"{error}; it is left out")
    return found


def read(path: Path) -> Character:
    try:
        document = json.loads(path.read_bytes())
        if document[VERSION_KEY] > VERSION:
            raise InputError(f"{path} is from a newer eegraph-tune")
        character = decoded(Character, document)
        if not _is_sound(character):
            raise ValueError
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is a damaged characterisation") from error
    return character


def decoded(kind: Any, value: Any) -> Any:
    """JSON's `value` as the annotated type `kind`, or ValueError. Unknown keys are ignored."""
    if kind in (int, float):
        if (
            type(value) in (int, float)
            and 0 <= value <= _LARGEST
            and (kind is float or not value % 1)
        ):
            return kind(value)
    elif kind in (str, bool, NoneType):
        if type(value) is kind:
            return value
    elif isinstance(kind, UnionType):
        options = get_args(kind)
        return decoded(type(value) if type(value) in options else options[0], value)
    elif isinstance(value, dict) and get_origin(kind) is dict:
        return {key: decoded(get_args(kind)[1], part) for key, part in value.items()}
    elif isinstance(value, dict) and is_dataclass(kind) and isinstance(kind, type):
        names = (one.name for one in fields(kind) if one.name in value or one.default is MISSING)
        return kind(**{name: decoded(_hints(kind)[name], value[name]) for name in names})
    elif isinstance(value, list) and get_origin(kind) in (list, tuple):
        return get_origin(kind)(decoded(get_args(kind)[0], part) for part in value)
    elif isinstance(value, list) and hasattr(kind, "_fields"):
        parts = zip(_hints(kind).values(), value, strict=True)
        return kind(*(decoded(*part) for part in parts))
    raise ValueError(f"not a {kind}")


def _is_sound(character: Character) -> bool:
    """What the types alone do not promise."""
    lanes, time = character.lanes, character.time
    replayed = [one.replayed for one in character.rounds if one.replayed]
    return (
        bool(replayed and character.replay.vertices and character.graph.vertices)
        and all(one.vertices and one.lane_shares.keys() == lanes.shares.keys() for one in replayed)
        and lanes.chosen in (None, *lanes.shares)
        and all(split.seconds for split in (time.total, *time.phases.values()))
        and "name" in character.config
    )
