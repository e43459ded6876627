"""What the CPU engine asks of a way to answer many sources."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from eegraph_tune.algorithms.answers import Answer
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.graph.parallel import frozen


class Searcher(ABC):
    """One thread's working state. A query that is cut off leaves it fit for the next."""

    bytes_a_vertex = 0
    bytes_an_entry = 0
    """For each vertex and each source of a batch."""
    rounds = 0

    @abstractmethod
    def __init__(self, problem: Problem, batch: int) -> None: ...

    @abstractmethod
    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        """The answers to these searches, in order, each for as many as is convenient."""


def arrays_of(problem: Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Read-only whatever the graph's are, so that one compiled function serves all."""
    graph = problem.graph
    weights = frozen(graph.weights) if problem.uses_weights and graph.weights is not None else None
    return frozen(graph.offsets), frozen(graph.targets), weights
