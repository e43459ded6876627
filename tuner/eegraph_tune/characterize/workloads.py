"""Workloads and their features, gathered from profiles and characterisations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import isfinite, log1p
from typing import NamedTuple

import msgspec

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.characterize.record import Character
from eegraph_tune.graph.structure import GraphEntry
from eegraph_tune.profiles.profile import Profile

Key = tuple[str, str]
"""A graph's fingerprint, and an algorithm."""


class Feature(NamedTuple):
    name: str
    scope: str = ""
    """The device and mode on which its values hold, if they depend on them."""


_DEPTH = Feature("log depth")


@dataclass(frozen=True)
class Winner:
    """What a profile recommended."""

    config: str
    basis: str
    objective: str
    backend: str
    device: str


@dataclass(frozen=True)
class Workload:
    graph: GraphEntry
    algorithm: str
    created: str
    backend: str
    features: dict[Feature, float]
    winner: Winner | None = None

    def __post_init__(self) -> None:
        if not all(map(isfinite, self.features.values())):
            raise ValueError("a figure is out of range")

    @property
    def key(self) -> Key:
        return self.graph.fingerprint, self.algorithm


def tuned_in(profile: Profile) -> list[Workload]:
    """A profile's workloads. Raises ValueError, KeyError or TypeError if it is damaged."""
    graph, found = msgspec.convert(profile["graph"], GraphEntry), []
    backend, device = profile["device"]["backend"], profile["device"]["name"]
    created = str(profile["created"])
    for entry in (one for one in profile["recommendations"] if one["algorithm"] in ALGORITHMS):
        features = _of_graph(graph, entry["algorithm"])
        if entry["basis"] == "measured" and entry["rounds"] is not None:
            features[Feature("log winner's rounds", device)] = log1p(entry["rounds"])
            features[Feature("winner's peak share", device)] = entry["peak_active_share"] or 0
        about = entry["config"]["name"], entry["basis"], profile["objective"], backend, device
        winner = Winner(*map(str, about))
        found.append(Workload(graph, entry["algorithm"], created, winner.backend, features, winner))
    return found


def of_character(character: Character) -> Workload:
    graph, replay, total = character.graph, character.replay, character.time.total
    features = _of_graph(graph, character.algorithm)
    if replay.own and replay.complete:
        spread = replay.degree_spread * replay.vertices / max(1, replay.arcs)
        figures = {
            "log rounds": log1p(replay.rounds),
            "peak active share": replay.peak_active / max(1, graph.vertices),
            "log reads of an arc": log1p(replay.arcs / max(1, graph.edges)),
            "log active degree skew": log1p(spread),
            # Of the balances, this one depends neither on the grid nor on the configuration.
            "useful lanes by warp": character.lanes.shares.get("warp") or 0.0,
        }
        features |= {Feature(name): value for name, value in figures.items()}
    scope = f"{character.device} {character.config.get('memory')}"
    parts = {"kernels'": total.kernel_seconds, "transfer's": total.transfer_seconds}
    for part, seconds in parts.items():
        if seconds is not None:
            features[Feature(f"{part} share of time", scope)] = seconds / total.seconds
    return Workload(graph, character.algorithm, character.created, character.backend, features)


def merged(past: Iterable[Workload], own: Sequence[Workload] = ()) -> list[Workload]:
    """One of each workload whose graph was examined, with `own` last.

    Of repeats, what is in `own` counts first, then what ran on its backend, then the latest.
    A graph's depth is the greatest that any of its workloads found.
    """
    backends = {one.backend for one in own}
    ordered = [*sorted(past, key=lambda one: (one.backend in backends, one.created)), *own]
    searched = [(one.features[_DEPTH], one.key[0]) for one in ordered if _DEPTH in one.features]
    depths = {graph: {_DEPTH: depth} for depth, graph in sorted(searched)}
    found: dict[Key, Workload] = {}
    for one in (one for one in ordered if one.graph.structure):
        earlier = found.pop(one.key, one)
        features = earlier.features | one.features | depths.get(one.graph.fingerprint, {})
        found[one.key] = replace(one, features=features, winner=one.winner or earlier.winner)
    return list(found.values())


def _of_graph(graph: GraphEntry, name: str) -> dict[Feature, float]:
    """The features that need no run."""
    if not graph.structure:
        return {}
    traits, algorithm = graph.structure.traits, ALGORITHMS[name]
    figures = {
        "log vertices": log1p(graph.vertices),
        "log mean degree": log1p(graph.edges / max(1, graph.vertices)),
        "log degree skew": log1p(traits.degree_skew),
        "share without arcs": traits.empty_share,
        "log gap between ids": traits.mean_log_gap,
        "has a source": algorithm.takes_source,
        "reads weights": algorithm.uses_weights and graph.weighted,
        "iterates to a tolerance": "power" in algorithm.methods,
        "gives pairs": algorithm.pairwise,
    }
    depth = {} if graph.structure.depth_is_bound else {_DEPTH: log1p(graph.structure.depth)}
    return {Feature(name): float(value) for name, value in figures.items()} | depth
