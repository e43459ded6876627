"""Keeps characterisations, a file each, and reads them back with every value checked."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from eegraph_tune.characterize.record import VERSION, Character
from eegraph_tune.errors import InputError
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing

VERSION_KEY = "characterization_version"

_LARGEST = 1e30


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
        character = msgspec.convert(document, Character)
        decoded(
            Character, document | {"query": document["query"] | {"source": None}}
        )  # ids may be negative
        if not _is_sound(character):
            raise ValueError
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is a damaged characterisation") from error
    return character


def decoded(kind: Any, value: Any) -> Any:
    """JSON's `value` as the annotated type `kind`, or ValueError. Unknown keys are ignored."""
    found = msgspec.convert(value, kind)
    if not all(0 <= number <= _LARGEST for number in _numbers(msgspec.to_builtins(found))):
        raise ValueError("a figure is out of range")
    return found


def _numbers(value: object) -> Iterator[float]:
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _numbers(part)
    elif isinstance(value, int | float):
        yield value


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
