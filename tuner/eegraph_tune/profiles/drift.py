"""How far a graph has moved from the one that a profile was tuned on, by its traits alone."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import msgspec

from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.features import degree_sums
from eegraph_tune.graph.traits import Traits, skew
from eegraph_tune.profiles.profile import Profile, name_of

_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e30)]


@dataclass(frozen=True)
class Outline:
    """The traits that are compared. A pin's `graph` has these keys. None is unknown."""

    vertices: Annotated[int, msgspec.Meta(ge=1)]
    edges: Annotated[int, msgspec.Meta(ge=0)]
    directed: bool | None = None
    weighted: bool | None = None
    max_degree: _Amount | None = None
    degree_skew: _Amount | None = None
    depth: _Amount | None = None
    empty_share: _Amount | None = None
    weight_skew: _Amount | None = None
    locality: _Amount | None = None

    @staticmethod
    def tuned(profile: Profile) -> "Outline":
        graph = profile["graph"]
        try:
            if structure := graph.get("structure"):
                depth = None if structure["depth_is_bound"] else structure["depth"]
                graph = structure["traits"] | graph | {"depth": depth}
            return msgspec.convert(graph, Outline)
        except (msgspec.ValidationError, KeyError, TypeError) as error:
            raise InputError(f"the graph in {name_of(profile)} is damaged: {error}") from None

    @staticmethod
    def of(graph: Graph) -> "Outline":
        """In one pass over the offsets, and so with no depth, weight skew or locality."""
        largest, empty, squares = degree_sums(graph)
        kind = graph.vertices, graph.edges, graph.directed, graph.weights is not None
        return Outline(*kind, largest, skew(graph, squares), empty_share=empty / graph.vertices)

    @staticmethod
    def examined(traits: Traits) -> "Outline":
        levels = [sum(part.levels for part in walk.stretches) for walk in traits.walks]
        depth = max(levels) - 1 if all(walk.complete for walk in traits.walks) else None
        kind = traits.vertices, traits.edges, traits.directed, traits.weight_bytes > 0
        degrees = traits.max_degree, traits.degree_skew
        others = depth, traits.empty_share, traits.weight_skew, traits.locality
        return Outline(*kind, *degrees, *others)

    @property
    def mean_degree(self) -> float:
        return self.edges / self.vertices


class Limit(NamedTuple):
    """How far one trait may move."""

    title: str
    factor: float
    cushion: float
    """Added to both values first, since a small one doubles by chance."""
    ceiling: float = math.inf
    """A larger value counts as this one."""


LIMITS = {
    "vertices": Limit("vertices", 2.0, 0),
    "edges": Limit("arcs", 2.0, 8),
    "mean_degree": Limit("mean degree", 1.5, 0.1),
    "degree_skew": Limit("degree skew", 1.5, 1),
    "max_degree": Limit("largest degree", 4.0, 8),
    "depth": Limit("depth", 2.0, 3),
    "empty_share": Limit("share of vertices with no arcs", 1.25, 1),
    # A larger skew rests on a few heavy arcs, and varies too much between samples to compare.
    "weight_skew": Limit("weight skew", 1.25, 1, ceiling=1.5),
    # Only this shows that the vertices were renumbered, which changes CC's winner most.
    "locality": Limit("locality", 2.0, 0.05),
}


@dataclass(frozen=True)
class Drift:
    trait: str
    before: str
    now: str
    factor: float | None
    """At least 1. None for a trait that is no number."""
    limit: float | None

    @property
    def too_far(self) -> bool:
        return self.factor is None or self.limit is None or self.factor > self.limit

    def __str__(self) -> str:
        return f"{self.trait} from {self.before} to {self.now}"


def drifts(before: Outline, now: Outline, weights_count: bool = True) -> list[Drift]:
    """Of each number that both know, and of any difference in kind."""
    found = []
    kinds = [("direction", "directed"), ("weights", "weighted")]
    for trait, key in kinds if weights_count else kinds[:1]:
        if getattr(before, key) not in (None, getattr(now, key)):
            words = (key, f"un{key}") if getattr(before, key) else (f"un{key}", key)
            found.append(Drift(trait, *words, None, None))
    if not (weights_count and before.weighted and now.weighted):
        now = replace(now, weight_skew=None)
    for key, limit in LIMITS.items():
        old, new = getattr(before, key), getattr(now, key)
        if old is not None and new is not None:
            low, high = sorted(min(value, limit.ceiling) + limit.cushion for value in (old, new))
            found.append(Drift(limit.title, _shown(old), _shown(new), high / low, limit.factor))
    return found


def _shown(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
