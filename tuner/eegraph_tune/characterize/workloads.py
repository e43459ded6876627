"""Workloads and their features, gathered from profiles and characterisations."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.characterize.record import Character
from eegraph_tune.characterize.storage import decoded
from eegraph_tune.graph.structure import GraphEntry
from eegraph_tune.profiles.profile import Profile

Key = tuple[str, str]
"""A graph's fingerprint, and an algorithm."""


class Figure(NamedTuple):
    value: float
    scope: str = ""
    """It can be compared only with figures of the same scope."""


class Group(NamedTuple):
    """Features that come from one source, and what a workload needs in order to have them."""

    name: str
    need: str


GRAPH = Group("the full graph", "its traits")
DEPTH = Group("the full graph's depth", "a search that finished")
ALGORITHM = Group("the algorithm", "its definition")
REPLAY = Group("the replay", "a characterisation with a complete replay of its own")
TIME = Group("the split of time", "a characterisation on the same device and memory mode")
WINNER = Group("the winner's rounds", "a winner measured on the full graph, on the same device")

GROUPS = (GRAPH, DEPTH, ALGORITHM, REPLAY, TIME, WINNER)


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
    features: dict[Group, dict[str, Figure]]
    winner: Winner | None = None

    @property
    def key(self) -> Key:
        return self.graph.fingerprint, self.algorithm


def of_profile(profile: Profile) -> list[Workload]:
    """Raises ValueError, KeyError or TypeError if it is damaged. A user's program is none."""
    entries = [entry for entry in profile["recommendations"] if entry["algorithm"] in ALGORITHMS]
    graph, created = decoded(GraphEntry, profile["graph"]), decoded(str, profile["created"])
    backend, device = (decoded(str, profile["device"][key]) for key in ("backend", "name"))
    found = []
    for entry in entries:
        facts = entry["config"]["name"], entry["basis"], profile["objective"]
        config, basis, objective = (decoded(str, fact) for fact in facts)
        rounds = decoded(int | None, entry["rounds"])
        peak, features = decoded(float | None, entry["peak_active_share"]), {}
        if basis == "measured" and rounds is not None and peak is not None:
            features[WINNER] = {
                "log winner's rounds": Figure(math.log1p(rounds), device),
                "winner's peak share": Figure(peak, device),
            }
        winner = Winner(config, basis, objective, backend, device)
        found.append(Workload(graph, entry["algorithm"], created, backend, features, winner))
    return found


def of_character(character: Character) -> Workload:
    graph, replay, total = character.graph, character.replay, character.time.total
    scope = f"{character.device} {character.config.get('memory')}"
    features = {
        TIME: {"kernels' share of time": Figure(total.kernel_seconds / total.seconds, scope)}
    }
    if total.transfer_seconds is not None:
        share = total.transfer_seconds / total.seconds
        features[TIME]["transfer's share of time"] = Figure(share, scope)
    if replay.own and replay.complete:
        spread = replay.degree_spread * replay.vertices / max(1, replay.arcs)
        features[REPLAY] = {
            "log rounds": Figure(math.log1p(replay.rounds)),
            "peak active share": Figure(replay.peak_active / graph.vertices),
            "log reads of an arc": Figure(math.log1p(replay.arcs / max(1, graph.edges))),
            "log active degree skew": Figure(math.log1p(spread)),
            # Of the balances, this one depends neither on the grid nor on the configuration.
            "useful lanes by warp": Figure(character.lanes.shares.get("warp") or 0.0),
        }
    return Workload(graph, character.algorithm, character.created, character.backend, features)


def merged(past: Iterable[Workload], own: Sequence[Workload] = ()) -> list[Workload]:
    """One of each, with `own` last.

    Of repeats, what is in `own` counts first, then what ran on its backend, then the latest.
    """
    backends = {one.backend for one in own}
    ordered = [*sorted(past, key=lambda one: (one.backend in backends, one.created)), *own]
    usable = [one for one in ordered if one.algorithm in ALGORITHMS]
    deepest = sorted(
        (one.graph for one in usable if one.graph.structure),
        key=lambda graph: graph.structure.depth if graph.structure else 0,
    )
    graphs = {graph.fingerprint: graph for graph in deepest}
    found: dict[Key, Workload] = {}
    for one in usable:
        if one.graph.fingerprint in graphs:
            earlier = found.pop(one.key, one)
            features = earlier.features | one.features
            features |= dict(_described(graphs[one.graph.fingerprint], one.algorithm))
            found[one.key] = replace(one, features=features, winner=one.winner or earlier.winner)
    return list(found.values())


def _described(graph: GraphEntry, name: str) -> Iterator[tuple[Group, dict[str, Figure]]]:
    assert graph.structure
    traits, algorithm = graph.structure.traits, ALGORITHMS[name]
    figures = {
        "log vertices": math.log1p(graph.vertices),
        "log mean degree": math.log1p(graph.edges / max(1, graph.vertices)),
        "log degree skew": math.log1p(traits.degree_skew),
        "share without arcs": traits.empty_share,
        "log gap between ids": traits.mean_log_gap,
    }
    yield GRAPH, {feature: Figure(value) for feature, value in figures.items()}
    if not graph.structure.depth_is_bound:
        yield DEPTH, {"log depth": Figure(math.log1p(graph.structure.depth))}
    habits = {
        "has a source": algorithm.takes_source,
        "reads weights": algorithm.uses_weights and graph.weighted,
        "iterates to a tolerance": "power" in algorithm.methods,
        "gives pairs": algorithm.pairwise,
    }
    yield ALGORITHM, {feature: Figure(float(value)) for feature, value in habits.items()}
