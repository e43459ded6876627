"""Sorts profiles into the sides of a comparison: those of one card, setting and objective."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from eegraph_tune.algorithms import parameters
from eegraph_tune.profiles.profile import Json, Profile, asked_queries, load_whole
from eegraph_tune.report import facts
from eegraph_tune.sweep.folder import entries_in

_OF_DEVICE = ("power_limit_watts", "clock_mhz", "memory_clock_mhz", "memory_limit")
_OF_TUNING = ("objective", "max_slowdown", "kernel_hash")
SETTING = ("card", *_OF_DEVICE, *_OF_TUNING)
"""All but the workload that a profile's figures depend on."""


class Workload(NamedTuple):
    """Two figures are divided by each other only if they are of equal workloads."""

    fingerprint: str
    algorithm: str
    queries: int
    parameters: str


@dataclass
class Side:
    label: str
    setting: Json
    folder: Path | None
    sources: list[Path] = field(default_factory=list)
    """As they were named: the folder, or each profile."""
    choices: dict[Workload, tuple[Profile, Json]] = field(default_factory=dict)


def sides_of(paths: Sequence[Path], note: Callable[[str], None]) -> list[Side]:
    """A profile joins the first side of its setting that lacks its workloads. Folders never mix."""
    sides: list[Side] = []
    for path in paths:
        folder = path if path.is_dir() else None
        for profile in _swept(folder, note) if folder else [load_whole(path)]:
            entries, setting = profile["recommendations"], _setting(profile)
            choices = {_workload(profile, entry): (profile, entry) for entry in entries}
            alike = (side for side in sides if (side.setting, side.folder) == (setting, folder))
            side = next((side for side in alike if side.choices.keys().isdisjoint(choices)), None)
            if side is None:
                sides.append(side := Side(_label(len(sides)), setting, folder))
            side.choices |= choices
            side.sources += [path] * (path not in side.sources)
    return sides


def _setting(profile: Profile) -> Json:
    device = profile["device"]
    values = device["name"], *map(device.get, _OF_DEVICE), *(profile[key] for key in _OF_TUNING)
    return dict(zip(SETTING, values, strict=True))


def _workload(profile: Profile, entry: Json) -> Workload:
    algorithm = entry["algorithm"]
    values = parameters.own(algorithm, parameters.from_stored(profile["workload"]))
    if together := facts.together(profile, entry):
        values += tuple((key, together[key]) for key in ("sources", "targets") if together[key])
    words = " ".join(f"{name}={value}" for name, value in values)
    queries = asked_queries(profile, algorithm)
    return Workload(profile["graph"]["fingerprint"], algorithm, queries, words)


def _swept(folder: Path, note: Callable[[str], None]) -> Iterator[Profile]:
    for entry in entries_in(folder):
        if entry.profile:
            yield load_whole(folder / entry.profile)
        else:
            note(f"{folder} has no profile of {entry.graph}, whose tuning failed")


def _label(place: int) -> str:
    """A to Z, then AA."""
    more, letter = divmod(place, 26)
    return (_label(more - 1) if more else "") + chr(ord("A") + letter)
