"""What the CPU engine asks of a way to answer many sources."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.deadline import Deadline

_BYTES = {"threadwise": (53, 0), "bitwise": (36, 4), "lanewise": (8, 16), "bidirectional": (86, 0)}
"""What a method's thread holds for each vertex, and for each vertex and source of a batch."""
_TURNED_BYTES = 24
"""For each arc, while the arcs are reversed."""


def host_bytes(problem: Problem, config: Config, threads: int) -> int:
    """About the most that a method takes beside the graph."""
    graph, searches = problem.graph, Query.of(problem).searches
    a_vertex, an_entry = _BYTES[config.method]
    each = (a_vertex + an_entry * min(config.batch, searches)) * graph.vertices
    turned = _TURNED_BYTES * graph.edges * (config.pulls and graph.directed)
    return min(threads, -(-searches // (config.batch or 1))) * each + turned


class Searcher(ABC):
    """One thread's working state. A query that is cut off leaves it fit for the next."""

    rounds = 0

    @abstractmethod
    def __init__(self, problem: Problem, batch: int) -> None: ...

    @abstractmethod
    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        """The answers to these searches, in order, each for as many as is convenient."""
