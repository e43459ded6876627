"""Keeps characterisations, a file each, and finds past workloads: remembered, or in named files."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import msgspec

from eegraph_tune.characterize.comparison import Comparison, compare
from eegraph_tune.characterize.record import VERSION, Character
from eegraph_tune.characterize.workloads import Workload, merged, of_character, tuned_in
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.profiles.profile import Profile, load_whole
from eegraph_tune.profiles.store import open_store, store_path
from eegraph_tune.support import host
from eegraph_tune.support.stored import WRONG_SHAPE, reading, write_file
from eegraph_tune.support.text import counted

VERSION_KEY = "characterization_version"


def folder() -> Path:
    return host.data_folder() / "characterizations"


def keep(character: Character) -> None:
    """Store it in place of any earlier one of the same graph, algorithm and backend."""
    name = f"{character.graph.fingerprint}-{character.algorithm}-{character.backend}.json"
    folder().mkdir(parents=True, exist_ok=True)
    write_file(folder() / name, json.dumps(asdict(character), allow_nan=False).encode())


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
    with reading(path, "characterisation"):
        document = json.loads(path.read_bytes())
        if document[VERSION_KEY] > VERSION:
            raise InputError(f"{path} is from a newer eegraph-tune")
        character = msgspec.convert(document, Character)
        of_character(character)  # which refuses a graph's traits that are out of range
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


def remembered(kept: Sequence[Character], note: Callable[[str], None]) -> list[Workload]:
    """The workloads of these characterisations and of the store. `note` hears of any damage."""
    past, damaged, runs = [of_character(one) for one in kept], 0, []
    try:
        if store_path().exists():
            with open_store(needed=False) as store:
                runs = store.runs()
    except (OSError, TuneError) as error:
        note(f"past runs are left out, as {error}")
    for _, text in runs:
        try:
            past += tuned_in(json.loads(text))
        except WRONG_SHAPE:
            damaged += 1
    if damaged:
        note(f"left out {counted(damaged, 'damaged run')} of the store {store_path()}")
    return past


def around(own: Sequence[Workload], past: Sequence[Workload], others: bool) -> Comparison:
    """Compare workloads with the past ones, or without `others` only with each other."""
    keys = [one.key for one in own]
    return compare(merged([one for one in past if others or one.key in keys], own), keys)


def files_in(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the profiles and characterisations anywhere under it."""
    found = []
    for path in paths:
        inside = [*filter(version_key, path.rglob("*.json"))] if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no profile")
        found += sorted(inside)
    return found


def workloads_in(path: Path) -> list[Workload]:
    key = version_key(path)
    if key == VERSION_KEY:
        return [of_character(read(path))]
    if path.is_file() and not key:
        raise InputError(f"{path} is not a profile; to characterise a graph, add --algorithm")
    try:
        return tuned_in(Profile.load(path))
    except WRONG_SHAPE as error:
        load_whole(path)  # slow, but it names the fault
        raise InputError(f"{path} is damaged") from error
