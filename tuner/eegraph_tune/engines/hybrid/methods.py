"""What the host knows of each algorithm: the values that are exchanged, and when to stop."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.pr import FLOAT32_ERROR
from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.methods.power import MAX_RANK_ROUNDS
from eegraph_tune.engines.cuda.sources import Module, algorithm_module

DAMPING = 0.85
"""Schedules take no other."""
SUMS = abi.constant("SUMS", "core/driver.cuh")
"""How many figures each processor adds up in a round."""
_RANK_SUMS = abi.enumeration("RankSum", "methods/ranks.cuh")
MASS, IN_SINKS, DISTANCE, DRIFT = (
    int(_RANK_SUMS[name]) for name in ("MASS", "IN_SINKS", "DISTANCE", "DRIFT")
)
IMPROVED = 0


class Method(ABC):
    arrays: tuple[str, ...]
    """That the rounds write by turns. Each processor has its own copy of them."""
    value_type: np.dtype
    round_cap: int
    reads_degrees = False
    """Whether its rule needs the offsets of the out-arcs too."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @property
    def module(self) -> Module:
        module = replace(
            algorithm_module(self.problem), file=f"hybrid/{self.problem.algorithm.name}.cu"
        )
        return replace(module, value="float") if self.value_type == np.float32 else module

    @property
    def in_place(self) -> bool:
        return len(self.arrays) == 1

    def array_after(self, rounds: int) -> str:
        return self.arrays[rounds % len(self.arrays)]

    def scalar(self, sums: np.ndarray) -> float:
        """What a round needs to know of the one before."""
        return 0.0

    @abstractmethod
    def done(self, sums: np.ndarray, rounds: int) -> bool:
        """After 0 rounds, the sums are those of the reset."""


class RankMethod(Method):
    """Power iteration, with the stopping rule of `kernels/methods/ranks.cuh`."""

    arrays = ("even", "odd")
    reads_degrees = True

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        precise = problem.parameter("tolerance") < 10 * FLOAT32_ERROR
        self.value_type = np.dtype(np.float64 if precise else np.float32)
        self.round_cap = problem.parameter("iterations") or MAX_RANK_ROUNDS
        self._tolerance = problem.parameter("tolerance") - (0 if precise else FLOAT32_ERROR)

    def scalar(self, sums: np.ndarray) -> float:
        teleported = (1 - DAMPING) * sums[MASS] + DAMPING * sums[IN_SINKS]
        return float(teleported) / self.problem.graph.vertices

    def done(self, sums: np.ndarray, rounds: int) -> bool:
        if self.problem.parameter("iterations") is not None:
            return rounds == self.problem.parameter("iterations")
        error = DAMPING * (sums[DISTANCE] + abs(sums[DRIFT]))
        return rounds > 0 and error <= self._tolerance * sums[MASS] * (1 - DAMPING)


class DistanceMethod(Method):
    """Bellman-Ford. In a round that improves nothing, both processors saw the final values."""

    arrays = ("values",)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.value_type = problem.algorithm.value_type(problem.graph)
        self.round_cap = problem.graph.vertices + 1

    def done(self, sums: np.ndarray, rounds: int) -> bool:
        return rounds > 0 and not sums[IMPROVED]


def method_of(problem: Problem) -> Method:
    return RankMethod(problem) if problem.algorithm.name == "pr" else DistanceMethod(problem)
