"""Sorts profiles into the sides of a comparison: those of one card, setting and objective."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from eegraph_tune.algorithms import parameters
from eegraph_tune.profiles.profile import Json, Profile, asked_queries, load_whole
from eegraph_tune.report.exports import phrases
from eegraph_tune.sweep.folder import entries_in


@dataclass(frozen=True)
class Setting:
    """All but the workload that a profile's figures depend on."""

    card: str
    power_limit_watts: float | None
    clock_mhz: int | None
    memory_clock_mhz: int | None
    memory_limit: int | None
    objective: str
    max_slowdown: float | None
    kernel_hash: str

    @staticmethod
    def of(profile: Profile) -> "Setting":
        device = profile["device"]
        return Setting(
            device["name"],
            device["power_limit_watts"],
            device.get("clock_mhz"),
            device.get("memory_clock_mhz"),
            device["memory_limit"],
            profile["objective"],
            profile["max_slowdown"],
            profile["kernel_hash"],
        )


@dataclass(frozen=True)
class Workload:
    """Two figures are divided by each other only if they are of equal workloads."""

    fingerprint: str
    algorithm: str
    queries: int
    options: str
    graph: str = field(compare=False)

    @staticmethod
    def of(profile: Profile, algorithm: str) -> "Workload":
        values = parameters.own(algorithm, parameters.from_stored(profile["workload"]))
        if (together := profile["workload"].get("together")) and algorithm in together["by"]:
            values += tuple((key, together[key]) for key in ("sources", "targets") if together[key])
        options = " ".join(f"{name}={value}" for name, value in values)
        graph = profile["graph"]
        name = PurePath(graph["name"]).name
        queries = asked_queries(profile, algorithm)
        return Workload(graph["fingerprint"], algorithm, queries, options, name)

    @property
    def title(self) -> str:
        details = [f"{self.queries:,} queries"] * (self.queries > 1) + self.options.split()
        return phrases.title(self.algorithm) + (f" ({', '.join(details)})" if details else "")


@dataclass
class Side:
    label: str
    setting: Setting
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
            entries, setting = profile["recommendations"], Setting.of(profile)
            choices = {Workload.of(profile, one["algorithm"]): (profile, one) for one in entries}
            alike = (side for side in sides if (side.setting, side.folder) == (setting, folder))
            side = next((side for side in alike if side.choices.keys().isdisjoint(choices)), None)
            if side is None:
                sides.append(side := Side(_label(len(sides)), setting, folder))
            side.choices |= choices
            side.sources += [path] * (path not in side.sources)
    return sides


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
