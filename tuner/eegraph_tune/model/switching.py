"""The work of a BFS that switches between pushing and pulling, level by level."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from eegraph_tune.graph.traits import Stretch, Traits, Walk
from eegraph_tune.space.config import Config

_ARCS_A_PIECE = 32
_VERSION_1_ALPHAS = (2, 4, 16)

TERMS = {
    "pushed arcs": "arcs",
    "pushed longest rows": "hubs",
    "pulls x vertices": "scans",
    "pulling vertices": "scans",
    "arcs up to a hit": "arcs",
    "arcs pulled in vain": "arcs",
    "longest rows pulled in vain": "hubs",
}
VERSION_1_TERMS = {
    f"{what} at alpha {alpha}": "arcs" for alpha in _VERSION_1_ALPHAS for what in ("missed", "hubs")
}
"""Only models of that version have rates for these."""


def amounts(traits: Traits, configs: Sequence[Config]) -> dict[str, Any]:
    """Each of `TERMS` by configuration, as if all switched, and `VERSION_1_TERMS`."""

    @cache
    def by_rule(alpha: int, beta: int, leads: bool) -> np.ndarray:
        return np.mean([_work(traits, walk, alpha, beta, leads) for walk in traits.walks], axis=0)

    own = np.transpose([by_rule(config.alpha, config.beta, config.lead > 0) for config in configs])
    wasted = np.mean(
        [[_wasted(traits, walk, alpha) for alpha in _VERSION_1_ALPHAS] for walk in traits.walks], 0
    )
    return dict(zip(TERMS | VERSION_1_TERMS, [*own, *wasted.ravel()], strict=True))


def _level(stretches: Sequence[Stretch]) -> tuple[float, float]:
    """The vertices and arcs of a level of the first stretch, if there is one."""
    levels, vertices, arcs, _ = stretches[0] if stretches else (1, 0, 0, 0)
    return vertices / levels, arcs / levels


def _longest_row(stretches: Sequence[Stretch]) -> float:
    return max((one.longest_rows / one.levels for one in stretches), default=0)


def _work(traits: Traits, walk: Walk, alpha: int, beta: int, leads: bool) -> np.ndarray:
    """It follows the kernels' own rules for when to pull.

    In a pull, a vertex of the next level reads its row until it meets the frontier, and one that
    lies further off reads all of it in vain.
    """
    work, pulls, before = np.zeros(len(TERMS)), False, 0.0
    arcs_left, vertices_left = traits.edges, traits.vertices * (1 - traits.empty_share)
    for place, stretch in enumerate(walk.stretches):
        # A stretch of several levels is judged by its middle one, which its own levels follow.
        later = walk.stretches[place + (stretch.levels == 1) :]
        (vertices, arcs), following = _level([stretch]), (stretch.levels - 1) / 2
        arcs_left, vertices_left = arcs_left - stretch.arcs, vertices_left - stretch.vertices
        left, unseen = arcs_left + following * arcs, max(0, vertices_left + following * vertices)
        wide, before = vertices > before or vertices * beta > traits.vertices, vertices
        if not leads:
            pulls = arcs * alpha > left and arcs * beta > traits.vertices and (wide or not pulls)
        elif pulls:
            pulls = wide
        else:
            pieces = (vertices + arcs / _ARCS_A_PIECE) / (
                traits.vertices + traits.edges / _ARCS_A_PIECE
            )
            pulls = alpha * max(pieces, arcs / max(1, traits.edges)) > 1
        pulls &= place > 0 or stretch.levels > 1  # the source always pushes
        if pulls:
            found, their_arcs = _level(later)
            hits = min(their_arcs, found * (left + arcs) / max(1, arcs))
            missed = max(0, left - their_arcs) if walk.complete or later else 0
            each = traits.vertices, unseen, hits, missed, _longest_row(later[1:])
            work[2:] += stretch.levels * np.array(each)
        else:
            work[:2] += stretch.arcs, stretch.longest_rows
    if not walk.complete:  # the rest is taken to be found in one pull
        work[2:5] += traits.vertices, unseen, unseen
    return work


def _wasted(traits: Traits, walk: Walk, alpha: int) -> tuple[float, float]:
    """The arcs and the longest rows that are pulled in vain, going by `alpha` alone."""
    missed = longest = 0.0
    left = traits.edges if walk.complete else 0
    for place, stretch in enumerate(walk.stretches):
        later = walk.stretches[place + 1 :]
        left -= stretch.arcs
        if left > 0 and stretch.arcs / stretch.levels * alpha > left:
            missed += stretch.levels * (left - _level(later)[1])
            longest += stretch.levels * _longest_row(later[1:])
    return missed, longest
