"""Every algorithm, by the name that users type."""

from eegraph_tune.algorithms import (
    apsp,
    bc,
    bfs,
    cc,
    coloring,
    friends,
    mis,
    msf,
    ppr,
    pr,
    spmv,
    sssp,
    sswp,
    triangles,
)
from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.errors import InputError


def _by_name(*algorithms: Algorithm) -> dict[str, Algorithm]:
    return {algorithm.name: algorithm for algorithm in algorithms}


CORE = _by_name(
    bfs.BreadthFirstSearch(),
    cc.ConnectedComponents(),
    pr.PageRank(),
    sssp.ShortestPaths(),
    sswp.WidestPaths(),
)
"""The thesis's five, which are tuned by default."""

PLAIN = CORE | _by_name(
    bc.Betweenness(),
    coloring.Coloring(),
    mis.IndependentSet(),
    msf.SpanningForest(),
    spmv.Product(),
    apsp.AllPairs(),
    friends.Friends(),
    triangles.Triangles(),
)
"""Those that answer a plain query, by `Runner.query`."""

ALGORITHMS = PLAIN | _by_name(ppr.PersonalisedPageRank())


def algorithm_named(name: str) -> Algorithm:
    """Look an algorithm up by the name that users type."""
    name = "pr" if name.lower() == "pagerank" else name  # as NetworkX's users know it
    if name.lower() not in ALGORITHMS:
        raise InputError(f"unknown algorithm {name!r}; choose from {', '.join(ALGORITHMS)}")
    return ALGORITHMS[name.lower()]


def title(algorithm: str) -> str:
    return ALGORITHMS[algorithm].title if algorithm in ALGORITHMS else algorithm.capitalize()
