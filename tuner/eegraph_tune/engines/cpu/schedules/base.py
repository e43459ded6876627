"""What the engine asks of a schedule."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.cpu.layout import Arcs, Layout
from eegraph_tune.engines.cpu.rounds import EFFORT, ITEMS
from eegraph_tune.space.config import Config

State = TypeVar("State", bound=tuple)


@dataclass(frozen=True)
class Schedule(ABC, Generic[State]):
    """One configuration of one problem. Its state is a named tuple of arrays and numbers."""

    problem: Problem
    config: Config
    rule: Any = None
    """A named tuple of compiled functions, which `work` and `advance` are specialised on."""

    work: ClassVar[Callable[..., None]]
    """Compiled: `(rule, state, board, begin, end, buffers, shared)` does a range of the items."""
    advance: ClassVar[Callable[..., None]]
    """Compiled: `(rule, state, board)` ends a round on one thread, and plans the next."""

    def layout(self) -> Layout:
        return Layout()

    @abstractmethod
    def allocate(self, arcs: Arcs, vertices: int) -> State:
        """New state. Its types must not depend on `vertices`, and its size only in proportion."""

    @abstractmethod
    def reset(self, state: State, board: np.ndarray, source: int | None) -> None:
        """Start a query on a cleared board, whatever the last one left in the state."""

    @abstractmethod
    def result(self, state: State, board: np.ndarray) -> np.ndarray:
        """A finished query's values, as a new array."""

    def plan_sweep(self, board: np.ndarray) -> None:
        """Make the first round one over the whole graph."""
        graph = self.problem.graph
        board[ITEMS], board[EFFORT] = graph.vertices, graph.vertices + graph.edges
