"""Chooses the vertices that tuning starts its queries from."""

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph.arcs import rows_at
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.traversal import traverse

_TRIAL_BUDGET = 1 << 22  # a vertex whose search outlasts this work is taken to reach far
_SPARE_TRIALS = 24
_RIVALS = 4


def reach(graph: Graph, source: int) -> int:
    """The number of vertices that `source` reaches along out-arcs, itself included."""
    return traverse(graph, source).reached


def choose_sources(graph: Graph, count: int = 3, seed: int = 0) -> list[int]:
    """`count` distinct seeded vertices that reach a large part of the graph, or all that do.

    Those that reach less than half as far as the best one found are left out, so a tiny or
    shattered graph may give fewer. A graph with any vertex gives at least one.
    """
    if not graph.edges:
        return list(range(min(count, graph.vertices)))
    reached: dict[int, int] = {}
    for vertex in _candidates(graph, count + _SPARE_TRIALS, np.random.default_rng(seed % 2**64)):
        search = traverse(graph, vertex, _TRIAL_BUDGET)
        reached[vertex] = search.reached if search.complete else graph.vertices
        if sum(2 * far >= graph.vertices for far in reached.values()) >= count:
            break
    best = max(reached.values())
    return [vertex for vertex, far in reached.items() if 2 * far >= best][:count]


def draw_sources(graph: Graph, count: int, seed: int = 0) -> np.ndarray:
    """`count` seeded vertices, each as likely as any other that has an arc. Some may repeat."""
    linked = np.flatnonzero(graph.degrees()) if graph.edges else np.arange(graph.vertices)
    return np.random.default_rng(seed % 2**64).choice(linked, count, replace=count > len(linked))


def typical_sources(graph: Graph, listed: np.ndarray, count: int = 3) -> list[int]:
    """Some of `listed` to stand for all. They come from the better connected half, which does the
    work: a search from a vertex with no arcs says nothing about the rest."""
    distinct = np.unique(listed)
    ranked = distinct[(graph.offsets[distinct + 1] - graph.offsets[distinct]).argsort(stable=True)]
    upper = ranked[min(len(ranked) // 2, max(0, len(ranked) - count)) :]
    return upper[:: max(1, len(upper) // count)][:count][::-1].tolist()


def _candidates(graph: Graph, count: int, rng: np.random.Generator) -> list[int]:
    """Distinct vertices, each the best connected of a few drawn in proportion to their degree.

    Such a vertex is likely to lie in the giant component and to keep a neighbour in a sample.
    """
    rivals = rows_at(graph.offsets, rng.integers(graph.edges, size=(count, _RIVALS)))
    degrees = graph.offsets[rivals + 1] - graph.offsets[rivals]
    winners = rivals[np.arange(count), degrees.argmax(axis=1)]
    return list(dict.fromkeys([*winners.tolist(), *rivals.ravel().tolist()]))[:count]


def find_source(graph: Graph, label: str) -> int:
    """The vertex that the user knows by this id."""
    vertex = graph.ids.find(label)
    if vertex is None:
        first, last = graph.ids.label(0), graph.ids.label(graph.vertices - 1)
        raise InputError(
            f"source {label!r} is not a vertex of the graph, whose ids run from {first} to {last}"
        )
    return vertex
