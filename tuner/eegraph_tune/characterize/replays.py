"""Plain synchronous, data-driven versions of the algorithms, which show who is active each round.

Engines only count their active vertices, so the sets come from here. An algorithm that has no
entry in `_REPLAYS` is shown as one sweep.
"""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import numpy as np

from eegraph_tune.algorithms import pr
from eegraph_tune.algorithms.base import Problem, infinity
from eegraph_tune.algorithms.bc import pivots_of
from eegraph_tune.algorithms.greedy import GreedyAlgorithm
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.parallel import frozen
from eegraph_tune.graph.traversal import by_level
from eegraph_tune.support.jit import cached_jit

Rounds = Iterator[np.ndarray]
"""Each round's active vertices, in order. Rounds with the same ones may give the same array."""

_MOST_SOURCES = 4
_ADD, _NARROW, _COPY = range(3)


def replay(problem: Problem, source: int | None) -> tuple[Rounds, str, bool]:
    """The rounds, their method in words, and whether that is the algorithm's own."""
    sweep = _sweep, "one sweep over every vertex's arcs, as the algorithm has no replay of its own"
    rounds, method = _REPLAYS.get(problem.algorithm.name, sweep)
    return rounds(problem, source or 0), method, problem.algorithm.name in _REPLAYS


def _sweep(problem: Problem, source: int) -> Rounds:
    yield _everyone(problem.graph)


def _ranks(problem: Problem, source: int) -> Rounds:
    everyone = _everyone(problem.graph)
    return (everyone for _ in islice(pr.steps(problem), 1, None))


def _levels(problem: Problem, source: int) -> Rounds:
    found, starts, _ = by_level(problem.graph, source, None)
    for first, end in pairwise(np.append(starts, len(found))):
        yield np.sort(found[first:end]).astype(np.int64)


def _betweenness(problem: Problem, source: int) -> Rounds:
    search = _distances if problem.uses_weights else _levels
    for pivot in _few_sources(problem.graph, pivots_of(problem)):
        settled_in = np.full(problem.graph.vertices, -1)
        for turn, active in enumerate(search(problem, pivot)):
            settled_in[active] = turn
            yield active
        by_round = np.argsort(settled_in, kind="stable")
        rounds = np.split(by_round, np.bincount(settled_in + 1).cumsum()[:-1])[1:]
        yield from filter(len, rounds[-2:0:-1])  # the last is owed nothing; the pivot gains none


def _distances(problem: Problem, source: int) -> Rounds:
    graph = problem.graph
    distances = np.full(graph.vertices, infinity(problem.algorithm.value_type(graph)))
    distances[source] = 0
    return _relaxed(graph, distances, np.array([source]), _ADD)


def _all_pairs(problem: Problem, source: int) -> Rounds:
    for start in _few_sources(problem.graph, _everyone(problem.graph)):
        yield from _distances(problem, start)


def _widths(problem: Problem, source: int) -> Rounds:
    widths = np.zeros(problem.graph.vertices, problem.algorithm.value_type(problem.graph))
    widths[source] = infinity(widths.dtype)
    return _relaxed(problem.graph, widths, np.array([source]), _NARROW)


def _components(problem: Problem, source: int) -> Rounds:
    graph = problem.graph
    labels, everyone = np.arange(graph.vertices, dtype=np.uint32), _everyone(graph)
    while True:
        last = everyone
        for last in _relaxed(graph, labels, everyone, _COPY):
            yield last
        # A change cannot wake a vertex's in-neighbours, so only a quiet full round proves rest.
        if not graph.directed or last is everyone:
            return


def _greedy(problem: Problem, source: int) -> Rounds:
    """In colouring a vertex is active in the round that decides it; in MIS, until then."""
    graph, algorithm = problem.graph, problem.algorithm
    assert isinstance(algorithm, GreedyAlgorithm)
    excludes = algorithm.name == "mis"
    deciding = _deciding_rounds(*_rows(graph), algorithm.order(graph), excludes)
    by_round = np.argsort(deciding, kind="stable")
    for first, end in pairwise(np.bincount(deciding).cumsum()):
        yield np.sort(by_round[first:]) if excludes else by_round[first:end]


def _forest(problem: Problem, source: int) -> Rounds:
    from scipy.sparse import coo_array, csgraph

    graph = problem.graph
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


_REPLAYS: dict[str, tuple[Callable[[Problem, int], Rounds], str]] = {
    "bfs": (_levels, "breadth-first search; a round is a level"),
    "cc": (_components, "label propagation; a vertex is active after its label falls"),
    "pr": (_ranks, "power iteration; every vertex is active in every round"),
    "sssp": (_distances, "Bellman-Ford; a vertex is active after its distance falls"),
    "sswp": (_widths, "Bellman-Ford; a vertex is active after its width grows"),
    "bc": (_betweenness, f"a search's rounds, out and back, from up to {_MOST_SOURCES} sources"),
    "coloring": (_greedy, "a vertex is active once, when its earlier neighbours have colours"),
    "mis": (_greedy, "Luby's method; a vertex is active until it is in or out"),
    "msf": (_forest, "Boruvka's method; a vertex is active until no edge of it leaves its tree"),
    "spmv": (_sweep, "one sweep over every row"),
    "apsp": (_all_pairs, f"Bellman-Ford from up to {_MOST_SOURCES} vertices in turn"),
}


def _everyone(graph: Graph) -> np.ndarray:
    return np.arange(graph.vertices, dtype=np.int64)


def _rows(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    return frozen(graph.offsets), frozen(graph.targets)


def _few_sources(graph: Graph, sources: np.ndarray) -> list[int]:
    """A few of the sources, evenly spread over those that have an arc."""
    leading = sources[graph.degrees()[sources] > 0]
    sources = leading if len(leading) else sources
    return sources[:: -(-len(sources) // _MOST_SOURCES)].tolist()


def _relaxed(graph: Graph, values: np.ndarray, active: np.ndarray, rule: int) -> Rounds:
    arcs = *_rows(graph), None if graph.weights is None or rule == _COPY else frozen(graph.weights)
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
def _deciding_rounds(
    offsets: np.ndarray, targets: np.ndarray, order: np.ndarray, excludes: bool
) -> np.ndarray:
    """The round, from 1, in which each vertex chooses: the one after all its earlier neighbours.

    With `excludes`, a vertex that chooses decides its later neighbours in the same round.
    """
    rounds, chose = np.zeros(len(order), np.int64), np.zeros(len(order), np.bool_)
    for near in order:
        latest = excluded_in = 0
        for far in targets[offsets[near] : offsets[near + 1]]:
            theirs = int(rounds[far])  # a later neighbour still has 0
            latest = max(latest, theirs)
            if excludes and chose[far]:
                excluded_in = min(excluded_in or theirs, theirs)
        rounds[near], chose[near] = excluded_in or latest + 1, not excluded_in
    return rounds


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
