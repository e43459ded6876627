"""Keeps characterisations, a file each, and reads them back."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import msgspec

from eegraph_tune.characterize.record import VERSION, Character
from eegraph_tune.characterize.workloads import of_character
from eegraph_tune.errors import InputError
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing

VERSION_KEY = "characterization_version"
DAMAGE = (ValueError, KeyError, TypeError, OverflowError, RecursionError)
"""What JSON of the wrong shape raises."""


def folder() -> Path:
    return host.data_folder() / "characterizations"


def keep(character: Character) -> None:
    """Store it in place of any earlier one of the same graph, algorithm and backend."""
    name = f"{character.graph.fingerprint}-{character.algorithm}-{character.backend}.json"
    folder().mkdir(parents=True, exist_ok=True)
    with replacing(folder() / name) as partial:
        partial.write_text(json.dumps(asdict(character), allow_nan=False))


def kept(note: Callable[[str], None]) -> list[Character]:
    """The stored characterisations. `note` hears of any that cannot be read."""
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
        of_character(character)  # which refuses a graph's traits that are out of range
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except DAMAGE as error:
        raise InputError(f"{path} is a damaged characterisation") from error
    return character


def version_key(path: Path) -> str | None:
    """The key that marks a file as a characterisation or a profile, even if it is cut short."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(4096)
                content = head + file.read() if head.lstrip().startswith(b"{") else b""
            keys = VERSION_KEY, "schema_version"
            return next((key for key in keys if f'"{key}"'.encode() in content), None)
    return None
