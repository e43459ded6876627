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

_STAND_IN_VERTICES = 4096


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

    def least_threads(self) -> int:
        """The smallest team that gets through a round sooner than one thread does."""
        return 2

    @abstractmethod
    def allocate(self, arcs: Arcs, vertices: int) -> State:
        """New state. Its types must not depend on `vertices`, and its size only in proportion."""

    @abstractmethod
    def reset(self, state: State, board: np.ndarray, source: int | None) -> None:
        """Start a query on a cleared board, whatever the last one left in the state."""

    @abstractmethod
    def result(self, state: State, board: np.ndarray) -> np.ndarray:
        """A finished query's values, as a new array."""

    def stand_in_state(self) -> State:
        """The state for a small edgeless graph: the real types, and sizes in proportion."""
        arcs = self.layout().stand_in(self.problem.graph, _STAND_IN_VERTICES)
        return self.allocate(arcs, _STAND_IN_VERTICES)

    def state_bytes(self) -> int:
        arrays = {id(part): part for part in self.stand_in_state() if isinstance(part, np.ndarray)}
        size = sum(array.nbytes for array in arrays.values())
        return size * self.problem.graph.vertices // _STAND_IN_VERTICES

    def plan_sweep(self, board: np.ndarray) -> None:
        """Make the first round one over the whole graph."""
        graph = self.problem.graph
        board[ITEMS], board[EFFORT] = graph.vertices, graph.vertices + graph.edges
