"""Searches in NumPy alone, for a command that would spend longer loading Numba.

Work is counted, not timed, so the result is the same on every machine.
"""

from collections.abc import Callable

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import places_in
from eegraph_tune.graph.csr import Graph

_BUDGET = 1 << 24
"""In arcs that one thread pushes: about a fifth of a second."""
_LIMITED_BUDGET = 1 << 21
_LEVEL_WORK = 1 << 11
_PROBES = 16
"""Arcs that a pulling vertex tries one at a time, before it reads the rest of its row."""
_PULL_SPAN = 1 << 18


def by_level(
    graph: Graph, source: int, budget: int | None = None
) -> tuple[np.ndarray, np.ndarray, bool]:
    """As `traversal.by_level`: the vertices, where each level starts, and whether it ended."""
    offsets, targets = np.asarray(graph.offsets), np.asarray(graph.targets)
    seen, last_place = np.zeros(graph.vertices, bool), np.empty(graph.vertices, np.uint32)
    wide = graph.edges if graph.directed else _wide(graph.edges)
    level, levels, left = np.array([source]), [], budget or _BUDGET
    while len(level):
        seen[level] = True
        levels.append(level)
        firsts = offsets[level].astype(np.int64)
        arcs = int((degrees := offsets[level + 1].astype(np.int64) - firsts).sum())
        left -= _LEVEL_WORK + (graph.vertices // 2 if arcs > wide else arcs)
        if left < 0:
            break
        if arcs > wide:
            level = _pulled(offsets, targets, seen)
            continue
        heads = targets[places_in(firsts, degrees)]
        heads = heads[~seen[heads]].astype(np.intp)
        last_place[heads] = places = np.arange(len(heads))  # one copy of each, with no sort
        level = heads[last_place[heads] == places]
    sizes = [len(one) for one in levels]
    return np.concatenate(levels), np.cumsum([0, *sizes[:-1]]), left >= 0 or bool(seen.all())


def _wide(edges: int) -> int:
    """The arcs from which a level is pulled. A vertex then meets it within a few probes."""
    return max(parallel.BLOCK // 4, min(edges // 6, _BUDGET // 4), edges // 24)


def _pulled(offsets: np.ndarray, targets: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The unseen vertices that have a seen neighbour."""

    def within(span: slice) -> np.ndarray:
        bounds = offsets[span.start : span.stop + 1].astype(np.int64)
        waiting = np.flatnonzero(~seen[span] & (bounds[:-1] < bounds[1:]))
        places, ends, found = bounds[waiting], bounds[waiting + 1], []
        for _ in range(_PROBES):
            met = seen[targets[places]]
            found.append(waiting[met])
            going = np.flatnonzero(~met & (places + 1 < ends))
            waiting, places, ends = waiting[going], places[going] + 1, ends[going]
        if len(waiting):
            rest = ends - places
            met = seen[targets[places_in(places, rest)]]
            found.append(waiting[np.logical_or.reduceat(met, rest.cumsum() - rest)])
        return span.start + np.concatenate(found)

    return np.concatenate(parallel.each(within, parallel.spans(len(seen), _PULL_SPAN)))


def limited_work(
    graph: Graph, source: int, limit: float, lengths: Callable[[np.ndarray], np.ndarray | float]
) -> tuple[int, int, int] | None:
    """The rounds, vertices and arcs of a search that goes no further than `limit`.

    `lengths` gives those of the arcs at some places. None if the search outlasts its budget.
    """
    offsets, targets = np.asarray(graph.offsets), np.asarray(graph.targets)
    distances, active = np.full(graph.vertices, np.inf), np.array([source])
    distances[source], rounds, vertices, arcs = 0, 0, 0, 0
    while len(active):
        rounds, vertices = rounds + 1, vertices + len(active)
        firsts, ends = offsets[active].astype(np.int64), offsets[active + 1].astype(np.int64)
        degrees = np.where(distances[active] < limit, ends - firsts, 0)
        arcs += int(degrees.sum())
        if arcs + rounds * _LEVEL_WORK > _LIMITED_BUDGET:
            return None
        places = places_in(firsts, degrees)
        heads, found = targets[places], distances[active].repeat(degrees) + lengths(places)
        better = (found <= limit) & (found < distances[heads])
        np.minimum.at(distances, heads[better], found[better])
        active = np.unique(heads[better]).astype(np.intp)
    return rounds, vertices, arcs
