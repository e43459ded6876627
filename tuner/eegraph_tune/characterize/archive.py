"""Finds workloads: those that this machine remembers, and those in files that the user names."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from eegraph_tune.characterize import storage
from eegraph_tune.characterize.comparison import Comparison, compare
from eegraph_tune.characterize.record import Character
from eegraph_tune.characterize.workloads import Workload, merged, of_character, of_profile
from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import Profile, load_whole
from eegraph_tune.profiles.store import STORE_VERSION, store_path
from eegraph_tune.support.text import counted

Note = Callable[[str], None]

_KEYS = ("schema_version", storage.VERSION_KEY)
_DAMAGE = (ValueError, KeyError, TypeError, RecursionError)
_HEAD_BYTES = 4096


def around_character(character: Character, others: bool, note: Note) -> Comparison:
    """Compare it with past workloads, unless `others` is false. `note` hears of damaged ones."""
    return _around([of_character(character)], storage.kept(note), others, note)


def around_profile(
    profile: Profile, others: bool, note: Note
) -> tuple[dict[str, Character], Comparison]:
    """The same for a profile's workloads, with the characterisations of its graph by algorithm.

    One from the profile's backend goes before any other.
    """
    kept, backend = storage.kept(note), profile["device"]["backend"]
    own = {
        one.algorithm: one
        for one in sorted(kept, key=lambda one: (one.backend == backend, one.created))
        if one.graph.fingerprint == profile["graph"]["fingerprint"]
    }
    return own, _around(of_profile(profile), kept, others, note)


def _around(
    own: Sequence[Workload], kept: Sequence[Character], others: bool, note: Note
) -> Comparison:
    past, damaged, keys = [of_character(one) for one in kept], 0, [one.key for one in own]
    for text in _logged(note):
        try:
            past += of_profile(json.loads(text))
        except _DAMAGE:
            damaged += 1
    if damaged:
        note(f"left out {counted(damaged, 'damaged run')} of the store {store_path()}")
    return compare(merged([one for one in past if others or one.key in keys], own), keys)


def holds_profiles(path: Path) -> bool:
    """Whether it is a profile, a characterisation or a sweep's folder, and so no graph."""
    return _has_key(path, _KEYS) or _has_key(path / "sweep.json", ["sweep_version"])


def files_in(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the profiles and characterisations anywhere under it."""
    found = []
    for path in paths:
        inside = [path]
        if path.is_dir():
            inside = [one for one in sorted(path.rglob("*.json")) if _has_key(one, _KEYS)]
        if not inside:
            raise InputError(f"{path} holds no profile")
        found += inside
    return found


def in_files(paths: Sequence[Path]) -> Iterator[Workload]:
    for path in paths:
        if _has_key(path, [storage.VERSION_KEY]):
            yield of_character(storage.read(path))
            continue
        if path.is_file() and not _is_object(path):
            raise InputError(f"{path} is not a profile; to characterise a graph, add --algorithm")
        try:
            yield from of_profile(Profile.load(path))
        except _DAMAGE as error:
            load_whole(path)  # slow, but it names the fault
            raise InputError(f"{path} is damaged") from error


def _has_key(path: Path, keys: Sequence[str]) -> bool:
    """Whether the file looks like a JSON object with one of these keys, even if it is cut short."""
    with suppress(OSError):
        if path.is_file() and _is_object(path):
            content = path.read_bytes()
            return any(f'"{key}"'.encode() in content for key in keys)
    return False


def _is_object(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).lstrip().startswith(b"{")


def _logged(note: Note) -> list[str]:
    """The profiles in the store, which is neither made nor changed."""
    path = store_path()
    try:
        if not path.exists():
            return []
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as store:
            if store.execute("PRAGMA user_version").fetchone()[0] > STORE_VERSION:
                raise sqlite3.DatabaseError("it is from a newer eegraph-tune")
            return [text for (text,) in store.execute("SELECT profile FROM runs ORDER BY id")]
    except (OSError, sqlite3.Error) as error:
        note(f"the store {path} is left out: {error}")
        return []
