"""The algorithms: one module each, with its definition and its verifier."""

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.algorithms.bfs import BreadthFirstSearch
from eegraph_tune.algorithms.cc import ConnectedComponents
from eegraph_tune.algorithms.pr import PageRank
from eegraph_tune.algorithms.sssp import ShortestPaths
from eegraph_tune.algorithms.sswp import WidestPaths
from eegraph_tune.errors import InputError

ALGORITHMS: dict[str, Algorithm] = {
    algorithm.name: algorithm
    for algorithm in (
        BreadthFirstSearch(),
        ConnectedComponents(),
        PageRank(),
        ShortestPaths(),
        WidestPaths(),
    )
}


def algorithm_named(name: str) -> Algorithm:
    """Look an algorithm up by the name that users type."""
    if name.lower() not in ALGORITHMS:
        raise InputError(f"unknown algorithm {name!r}; choose from {', '.join(ALGORITHMS)}")
    return ALGORITHMS[name.lower()]
