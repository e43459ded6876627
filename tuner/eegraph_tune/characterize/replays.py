"""Plain synchronous, data-driven versions of the algorithms, which show who is active each round.

Engines only count their active vertices, so the sets come from here. An algorithm that has no
entry in `_REPLAYS` is shown as one sweep.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from eegraph_tune.algorithms import pr
from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.greedy import GreedyAlgorithm
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.parallel import frozen
from eegraph_tune.support.jit import cached_jit

Rounds = Iterator[np.ndarray]
"""Each round's active vertices, in order. Rounds with the same ones may give the same array."""

_MOST_SOURCES = 4
_ADD, _NARROW, _COPY = range(3)


@dataclass(frozen=True)
class Replay:
    method: str
    rounds: Rounds
    own: bool = True


def replay(problem: Problem, source: int | None) -> Replay:
    return _REPLAYS.get(problem.algorithm.name, _sweep)(problem, source)


def _sweep(problem: Problem, source: int | None) -> Replay:
    method = "one sweep over every vertex's arcs, as the algorithm has no replay of its own"
    return Replay(method, iter([_everyone(problem.graph)]), own=False)


def _product(problem: Problem, source: int | None) -> Replay:
    return Replay("one sweep over every row", iter([_everyone(problem.graph)]))


def _hops(problem: Problem, source: int | None) -> Replay:
    return Replay("breadth-first search; a round is a level", _levels(problem.graph, source))


def _distances(problem: Problem, source: int | None) -> Replay:
    method = "Bellman-Ford; a vertex is active after its distance falls"
    return Replay(method, _shortest(problem, source))


def _widths(problem: Problem, source: int | None) -> Replay:
    graph = problem.graph
    widths = np.zeros(graph.vertices, problem.algorithm.value_type(graph))
    widths[source] = infinity(widths.dtype)
    rounds = _relaxed(graph, graph.weights, widths, np.array([source]), _NARROW)
    return Replay("Bellman-Ford; a vertex is active after its width grows", rounds)


def _all_pairs(problem: Problem, source: int | None) -> Replay:
    graph = problem.graph
    sources = _some(graph, _everyone(graph))
    method = f"Bellman-Ford from {len(sources)} of the {graph.vertices:,} vertices, in turn"
    return Replay(method, chain.from_iterable(_shortest(problem, one) for one in sources))


def _betweenness(problem: Problem, source: int | None) -> Replay:
    def rounds() -> Rounds:
        for pivot in sources:
            levels = []
            for level in _levels(problem.graph, pivot):
                levels.append(level)
                yield level
            yield from levels[-2:0:-1]  # the last level is owed nothing, and the pivot gains none

    pivots = pivots_of(problem)
    sources = _some(problem.graph, pivots)
    method = f"Brandes's levels, out and back, from {len(sources)} of the {len(pivots):,} sources"
    return Replay(f"{method}, in turn", rounds())


def _components(problem: Problem, source: int | None) -> Replay:
    graph = problem.graph

    def rounds() -> Rounds:
        labels, everyone = np.arange(graph.vertices, dtype=np.uint32), _everyone(graph)
        while True:
            last = everyone
            for last in _relaxed(graph, None, labels, everyone, _COPY):
                yield last
            # A change cannot wake a vertex's in-neighbours, so only a quiet full round proves rest.
            if not graph.directed or last is everyone:
                return

    return Replay("label propagation; a vertex is active after its label falls", rounds())


def _ranks(problem: Problem, source: int | None) -> Replay:
    everyone = _everyone(problem.graph)
    rounds = (everyone for _ in islice(pr.steps(problem), 1, None))
    return Replay("power iteration; every vertex is active in every round", rounds)


def _colours(problem: Problem, source: int | None) -> Replay:
    def rounds() -> Rounds:
        rows, places = _rows(problem.graph), _places(problem)
        awaited = _earlier_neighbours(*rows, places)
        active, found = np.flatnonzero(awaited == 0), np.empty(len(places), np.int64)
        while len(active):
            yield active
            active = np.sort(found[: _count_down(*rows, places, active, awaited, found)])

    return Replay("a vertex is active once, when its earlier neighbours have colours", rounds())


def _independent_set(problem: Problem, source: int | None) -> Replay:
    def rounds() -> Rounds:
        places, active = _places(problem), _everyone(problem.graph)
        undecided = np.ones(len(places), np.bool_)
        while len(active):
            yield active
            _decide(*_rows(problem.graph), places, active, undecided)
            active = active[undecided[active]]

    return Replay("Luby's method; a vertex is active until it is in or out", rounds())


def _forest(problem: Problem, source: int | None) -> Replay:
    from scipy.sparse import coo_array, csgraph

    graph = problem.graph

    def rounds() -> Rounds:
        active = trees = _everyone(graph)
        weights = None if graph.weights is None else frozen(graph.weights)
        while len(active):
            yield active
            nearest = np.full(trees.max() + 1, -1)
            active = active[_lightest_exits(*_rows(graph), weights, trees, active, nearest)]
            joining = np.flatnonzero(nearest >= 0)
            links = np.ones(len(joining)), (joining, nearest[joining])
            joined = csgraph.connected_components(coo_array(links, shape=nearest.shape * 2))[1]
            trees = joined.astype(np.int64)[trees]

    method = "Boruvka's method; a vertex is active until it finds no edge out of its tree"
    return Replay(method, rounds())


_REPLAYS: dict[str, Callable[[Problem, int | None], Replay]] = {
    "bfs": _hops,
    "cc": _components,
    "pr": _ranks,
    "sssp": _distances,
    "sswp": _widths,
    "bc": _betweenness,
    "coloring": _colours,
    "mis": _independent_set,
    "msf": _forest,
    "spmv": _product,
    "apsp": _all_pairs,
}


def _everyone(graph: Graph) -> np.ndarray:
    return np.arange(graph.vertices, dtype=np.int64)


def _rows(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    return frozen(graph.offsets), frozen(graph.targets)


def _some(graph: Graph, sources: np.ndarray) -> list[int]:
    """A few, evenly spread over those that have an arc."""
    leading = sources[graph.degrees()[sources] > 0]
    sources = leading if len(leading) else sources
    return sources[:: -(-len(sources) // _MOST_SOURCES)].tolist()


def _places(problem: Problem) -> np.ndarray:
    """Each vertex's place in the order of choosing."""
    assert isinstance(problem.algorithm, GreedyAlgorithm)
    return np.argsort(problem.algorithm.order(problem.graph))


def _levels(graph: Graph, source: int | None) -> Rounds:
    return _from_source(graph, None, np.dtype(np.uint32), source)


def _shortest(problem: Problem, source: int | None) -> Rounds:
    graph = problem.graph
    return _from_source(graph, graph.weights, problem.algorithm.value_type(graph), source)


def _from_source(
    graph: Graph, weights: np.ndarray | None, value_type: np.dtype, source: int | None
) -> Rounds:
    distances = np.full(graph.vertices, infinity(value_type))
    distances[source] = 0
    return _relaxed(graph, weights, distances, np.array([source]), _ADD)


def _relaxed(
    graph: Graph, weights: np.ndarray | None, values: np.ndarray, active: np.ndarray, rule: int
) -> Rounds:
    arcs = *_rows(graph), None if weights is None else frozen(weights)
    known, found = values.copy(), np.empty(graph.vertices, np.int64)
    both_ways = rule == _COPY and graph.directed
    while len(active):
        yield active
        active = np.sort(found[: _relax(*arcs, known, values, active, rule, both_ways, found)])
        known[active] = values[active]


@cached_jit
def _relax(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    known: np.ndarray,
    values: np.ndarray,
    active: np.ndarray,
    rule: int,
    both_ways: bool,
    found: np.ndarray,
) -> int:
    """Offer the `known` values along arcs, and list the vertices whose `values` improve."""
    changed, weight = 0, values.dtype.type(1)
    for near in active:
        for arc in range(np.int64(offsets[near]), np.int64(offsets[near + 1])):
            far, offer = np.int64(targets[arc]), known[near]
            if weights is not None:
                weight = values.dtype.type(weights[arc])
            if rule == _ADD:
                offer += weight
            elif rule == _NARROW:
                offer = min(offer, weight)
            elif both_ways and known[far] < offer:
                far, offer = near, known[far]
            if offer > values[far] if rule == _NARROW else offer < values[far]:
                if values[far] == known[far]:
                    found[changed] = far
                    changed += 1
                values[far] = offer
    return changed


@cached_jit
def _earlier_neighbours(offsets: np.ndarray, targets: np.ndarray, places: np.ndarray) -> np.ndarray:
    counts = np.zeros_like(places)
    for near in range(len(places)):
        for far in targets[offsets[near] : offsets[near + 1]]:
            counts[near] += places[far] < places[near]
    return counts


@cached_jit
def _count_down(
    offsets: np.ndarray,
    targets: np.ndarray,
    places: np.ndarray,
    active: np.ndarray,
    awaited: np.ndarray,
    found: np.ndarray,
) -> int:
    ready = 0
    for near in active:
        for far in targets[offsets[near] : offsets[near + 1]]:
            if places[far] > places[near]:
                awaited[far] -= 1
                if not awaited[far]:
                    found[ready] = far
                    ready += 1
    return ready


@cached_jit
def _decide(
    offsets: np.ndarray,
    targets: np.ndarray,
    places: np.ndarray,
    active: np.ndarray,
    undecided: np.ndarray,
) -> None:
    """Those with no earlier undecided neighbour are in, and their neighbours are out."""
    members, joined = np.empty_like(active), 0
    for near in active:
        for far in targets[offsets[near] : offsets[near + 1]]:
            if undecided[far] and places[far] < places[near]:
                break
        else:
            members[joined] = near
            joined += 1
    for near in members[:joined]:
        undecided[near] = False
        for far in targets[offsets[near] : offsets[near + 1]]:
            undecided[far] = False


@cached_jit
def _lightest_exits(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    trees: np.ndarray,
    active: np.ndarray,
    nearest: np.ndarray,
) -> np.ndarray:
    """Note the tree to which each tree's lightest edge leads. Returns who has an edge out."""
    leaves = np.zeros(len(active), np.bool_)
    best_arcs, best_ends = np.empty_like(nearest), np.empty_like(nearest)
    for place, near in enumerate(active):
        tree = trees[near]
        for arc in range(np.int64(offsets[near]), np.int64(offsets[near + 1])):
            far = np.int64(targets[arc])
            if trees[far] == tree:
                continue
            leaves[place] = True
            ends = min(near, far) << 32 | max(near, far)
            lighter = nearest[tree] < 0 or ends < best_ends[tree]
            if weights is not None:  # noqa: SIM102 (Numba prunes only a bare test for None)
                if nearest[tree] >= 0 and weights[arc] != weights[best_arcs[tree]]:
                    lighter = weights[arc] < weights[best_arcs[tree]]
            if lighter:
                nearest[tree], best_arcs[tree], best_ends[tree] = trees[far], arc, ends
    return leaves
