"""What the engine asks of a schedule."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.layout import CpuArcs, CpuLayout
from eegraph_tune.engines.cpu.rounds import EFFORT, ITEMS
from eegraph_tune.errors import InputError

State = TypeVar("State", bound=tuple)

_STAND_IN_VERTICES = 4096


@dataclass(frozen=True)
class Schedule(ABC, Generic[State]):
    """One configuration of one problem. Its state is a named tuple of arrays and numbers."""

    problem: Problem
    config: Config
    rule: Any = None
    """A named tuple of compiled functions, which `work` and `advance` are specialised on."""
    threads: int = 1
    """In the thread pool that runs it."""

    work: ClassVar[Callable[..., None]]
    """Compiled: `(rule, state, counters, begin, end, buffers, shared)` does a range of items."""
    advance: ClassVar[Callable[..., None]]
    """Compiled: `(rule, state, counters)` ends a round on one thread, and plans the next."""
    output: ClassVar[str]
    """The field of the state that holds the values, unless `result` works them out."""

    def layout(self) -> CpuLayout:
        return CpuLayout()

    def least_threads(self) -> int:
        """The smallest thread pool that gets through a round sooner than one thread does."""
        return 2

    @abstractmethod
    def allocate(self, arcs: CpuArcs, vertices: int) -> State:
        """New state. Its types must not depend on `vertices`, and its size only linearly."""

    def prepare(self, state: State) -> None:
        """Fill the parts of new state that no query changes."""
        return

    def load(self, state: State, vector: np.ndarray) -> None:
        """Replace the problem's vector."""
        raise InputError(f"{self.problem.algorithm.title} takes no vector")

    def reset(self, state: State, counters: np.ndarray, source: int | None) -> None:
        """Start a query on cleared counters, whatever the last one left in the state."""
        self.plan_sweep(counters)

    def result(self, state: State, counters: np.ndarray) -> np.ndarray:
        """A finished query's values, as a new array."""
        return getattr(state, self.output).copy()

    def stand_in_state(self, vertices: int = 0) -> State:
        """The state for a small edgeless graph, which has the real types."""
        return self.allocate(self.layout().stand_in(self.problem.graph, vertices), vertices)

    def stand_in_bytes(self, vertices: int) -> int:
        parts = self.stand_in_state(vertices)
        return sum({id(p): p.nbytes for p in parts if isinstance(p, np.ndarray)}.values())

    def state_bytes(self) -> int:
        fixed = self.stand_in_bytes(0)
        growth = self.stand_in_bytes(_STAND_IN_VERTICES) - fixed
        return fixed + growth * self.problem.graph.vertices // _STAND_IN_VERTICES

    def plan_sweep(self, counters: np.ndarray) -> None:
        """Make the first round one over the whole graph."""
        graph = self.problem.graph
        counters[ITEMS], counters[EFFORT] = graph.vertices, graph.vertices + graph.edges
