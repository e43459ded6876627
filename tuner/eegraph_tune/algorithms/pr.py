"""PageRank: unweighted, summing to 1, with the rank of sinks shared evenly.

A result is right when its L1 distance from the true vector is within the tolerance. With a fixed
number of iterations, it is compared with that many synchronous steps from the uniform vector.
"""

from collections import deque
from collections.abc import Iterator

import numba
import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph

_LEAST_RESIDUAL = 1e-12
"""A query ends at a residual of tolerance x (1 - damping), and float64 fails under this."""


_REFERENCE_SLACK = 0.01
"""The reference vector's own error, as a share of the tolerance."""


class PageRank(Algorithm):
    name = "pr"
    title = "PageRank"
    methods = ("power", "residual")

    def check(self, problem: Problem) -> None:
        damping, least = problem.parameter("damping"), _LEAST_RESIDUAL / (1 - damping_of(problem))
        if problem.parameter("tolerance") < least and not problem.parameter("iterations"):
            raise InputError(f"--damping {damping} needs a --tolerance of at least {least:.2g}")

    def value_type(self, graph: Graph) -> np.dtype:
        return np.dtype(np.float64)

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        return _within(problem, deque(steps(problem, _REFERENCE_SLACK), 1)[0], 1 + _REFERENCE_SLACK)

    def agreeing(self, problem: Problem, trusted: np.ndarray) -> Verifier:
        return _within(problem, trusted, 2 + _REFERENCE_SLACK)


def damping_of(problem: Problem) -> float:
    """Never quite 0, since kernels divide by it. No rank moves by as much as float64 shows."""
    return max(problem.parameter("damping"), 1e-100)


def _within(problem: Problem, expected: np.ndarray, tolerances: float) -> Verifier:
    tolerance = problem.parameter("tolerance")

    def verify(values: np.ndarray) -> str | None:
        if values.shape != expected.shape:
            return f"the result is not {len(expected)} values"
        distance = float(np.abs(values - expected).sum())
        if distance <= tolerances * tolerance:
            return None
        return f"the ranks are {distance:.3g} from the true ones, over {tolerance:g}"

    return verify


def steps(problem: Problem, slack: float = 1.0) -> Iterator[np.ndarray]:
    """The ranks before and after each plain step, until within `slack` times the tolerance."""
    graph, count = problem.graph, problem.parameter("iterations")
    damping, enough = damping_of(problem), slack * problem.parameter("tolerance")
    yield (rank := np.full(graph.vertices, 1 / graph.vertices))
    for _ in range(int(np.log(enough / 2) / np.log(damping)) + 1 if count is None else count):
        previous, rank = rank, _step(graph.offsets, graph.targets, damping, rank)
        yield rank
        if count is None and np.abs(rank - previous).sum() * damping <= enough * (1 - damping):
            return


@numba.njit(cache=True, nogil=True)
def _step(offsets: np.ndarray, targets: np.ndarray, damping: float, rank: np.ndarray) -> np.ndarray:
    received = np.zeros(len(rank))
    in_sinks = 0.0
    for vertex in range(len(rank)):
        begin, end = np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])
        if begin == end:
            in_sinks += rank[vertex]
            continue
        share = damping * rank[vertex] / (end - begin)
        for arc in range(begin, end):
            received[targets[arc]] += share
    for vertex in range(len(rank)):
        received[vertex] += (1 - damping + damping * in_sinks) / len(rank)
    return received
