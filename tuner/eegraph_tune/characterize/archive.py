"""Finds workloads: those that this machine remembers, and those in files that the user names."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from eegraph_tune.characterize import storage
from eegraph_tune.characterize.comparison import Comparison, compare
from eegraph_tune.characterize.record import Character
from eegraph_tune.characterize.workloads import Workload, merged, of_character, tuned_in
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.profiles.profile import Profile, load_whole
from eegraph_tune.profiles.store import open_store, store_path
from eegraph_tune.support.text import counted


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
        except storage.DAMAGE:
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
        inside = [*filter(storage.version_key, path.rglob("*.json"))] if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no profile")
        found += sorted(inside)
    return found


def workloads_in(path: Path) -> list[Workload]:
    key = storage.version_key(path)
    if key == storage.VERSION_KEY:
        return [of_character(storage.read(path))]
    if path.is_file() and not key:
        raise InputError(f"{path} is not a profile; to characterise a graph, add --algorithm")
    try:
        return tuned_in(Profile.load(path))
    except storage.DAMAGE as error:
        load_whole(path)  # slow, but it names the fault
        raise InputError(f"{path} is damaged") from error
