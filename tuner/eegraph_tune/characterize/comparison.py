"""Compares workloads as Pannotia does: principal components, then hierarchical clustering.

The fields of `Comparison` are the keys of its JSON.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from eegraph_tune.algorithms.registry import title
from eegraph_tune.characterize.workloads import Key, Winner, Workload
from eegraph_tune.support.tables import shortened
from eegraph_tune.support.text import joined

FEWEST = 3
MOST = 2000
"""Clustering takes memory for every pair, so only the latest are compared."""

_NEAREST = 3
_LONGEST_NAME = 32
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Member:
    label: str
    graph: str
    fingerprint: str
    algorithm: str
    winner: Winner | None
    own: bool
    """It is the workload, or one of the profile's, that the others are compared with."""
    features: list[float]
    scores: list[float]
    """On each component."""


@dataclass(frozen=True)
class Component:
    explained_variance: float
    """As a share of all."""
    loadings: list[float]
    """Each feature's weight. Their squares sum to 1."""


@dataclass(frozen=True)
class Merge:
    """A row of SciPy's linkage: workloads are numbered from 0, and merges go on from there."""

    left: int
    right: int
    distance: float


@dataclass(frozen=True)
class Neighbour:
    of: int
    workload: int
    distance: float | None


@dataclass(frozen=True)
class Comparison:
    workloads: list[Member]
    features: list[str]
    left_out: list[str]
    """Why other features, or workloads, are not used."""
    obstacle: str | None
    """Why there are no components and no dendrogram."""
    nearest: list[Neighbour]
    components: list[Component] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    obtained: str = "computed"


def compare(workloads: Sequence[Workload], own: Sequence[Key] = ()) -> Comparison:
    left_out = []
    if len(workloads) > MOST:
        left_out.append(f"all but the latest {MOST:,} of {len(workloads):,} workloads")
        workloads = workloads[-MOST:]
    columns = _comparable(workloads, left_out)
    values = np.array(list(columns.values())).reshape(len(columns), len(workloads)).T
    components, merges = list[Component](), list[Merge]()
    scores, obstacle = np.empty((len(workloads), 0)), None
    if len(workloads) < FEWEST:
        known = "is 1" if len(workloads) == 1 else f"are {len(workloads)}"
        obstacle = f"Components and a dendrogram need {FEWEST} workloads, and there {known}."
    elif not columns:
        obstacle = "The workloads differ in no feature that they all have."
    else:
        components, scores, merges = _analysed(values)
    members = [
        Member(label, one.graph.name, *one.key, one.winner, one.key in own, row.tolist(), score)
        for one, label, row, score in zip(
            workloads, _labels(workloads), values, scores.tolist(), strict=True
        )
    ]
    own_places = (place for place, member in enumerate(members) if member.own)
    nearest = [one for place in own_places for one in _nearest(members, scores, place)]
    return Comparison(members, list(columns), left_out, obstacle, nearest, components, merges)


def _comparable(workloads: Sequence[Workload], left_out: list[str]) -> dict[str, list[float]]:
    """The features that every workload has, and in which they differ."""
    counts = Counter(feature for one in workloads for feature in one.features)
    shared = [feature for feature, count in counts.items() if count == len(workloads)]
    if lacked := dict.fromkeys(feature.name for feature in counts if feature not in shared):
        left_out.append(f"{joined(lacked)}, which some lack or have from another device")
    columns = {feature.name: [one.features[feature] for one in workloads] for feature in shared}
    return {name: column for name, column in columns.items() if np.ptp(column) > _ROUNDING}


def _analysed(values: np.ndarray) -> tuple[list[Component], np.ndarray, list[Merge]]:
    """Every component with any variance is kept, so distances are the standardised features'."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    standard, analysis = StandardScaler().fit_transform(values), PCA(svd_solver="full")
    scores = analysis.fit_transform(standard)
    axes = zip(analysis.explained_variance_ratio_.tolist(), analysis.components_, strict=True)
    components = [Component(share, axis.tolist()) for share, axis in axes if share > _ROUNDING]
    rows = linkage(pdist(standard), "average")
    merges = [Merge(int(left), int(right), float(distance)) for left, right, distance, _ in rows]
    return components, scores[:, : len(components)], merges


def _nearest(members: Sequence[Member], scores: np.ndarray, place: int) -> list[Neighbour]:
    """The nearest of all, of those that have a winner, and of those with the same algorithm."""
    distances = np.linalg.norm(scores - scores[place], axis=1).round(9).tolist()
    alike = [member.algorithm == members[place].algorithm for member in members]
    others = [other for other, member in enumerate(members) if not member.own]
    others.sort(key=lambda other: (distances[other], not alike[other]))
    tuned = [other for other in others if members[other].winner]
    kinds = others, tuned, [other for other in others if alike[other]]
    chosen = {other for kind in kinds for other in kind[:_NEAREST]}
    kept = (other for other in others if other in chosen)
    return [Neighbour(place, other, distances[other] if scores.size else None) for other in kept]


def _labels(workloads: Sequence[Workload]) -> list[str]:
    """Without folders. Graphs of one name are told apart by their fingerprints."""
    names = (shortened(PurePath(one.graph.name).name, _LONGEST_NAME) for one in workloads)
    labels = [f"{title(one.algorithm)} on {n}" for one, n in zip(workloads, names, strict=True)]
    uses, keys = Counter(labels), (one.graph.fingerprint[:6] for one in workloads)
    return [one + f" ({key})" * (uses[one] > 1) for one, key in zip(labels, keys, strict=True)]
