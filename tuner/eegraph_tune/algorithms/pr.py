"""PageRank, summing to 1. Jumps, and the rank of sinks, go to all vertices evenly or as
`personalize` says. If it is `weighted`, a vertex whose arcs all weigh 0 is a sink.

A result is right when its L1 distance from the true vector is within the tolerance. With a fixed
number of iterations, it is compared with that many synchronous steps from the jumps' vector.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.algorithms.base import Algorithm, Problem, Verifier, is_weighted
from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import frozen_rows, row_spans
from eegraph_tune.graph.csr import Arrays, Graph
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit

_LEAST_RESIDUAL = 1e-12
"""A query ends at a residual of tolerance x (1 - damping), and float64 fails under this."""

FLOAT32_ERROR = 5e-6
"""What rounding the shares to float32 can add to the L1 error, at a damping up to 0.85."""

_REFERENCE_SLACK = 0.01
"""The reference vector's own error, as a share of the tolerance."""

_ARCS_A_THREAD = 1 << 21

_out_weights: WeakKeyDictionary[Graph, np.ndarray] = WeakKeyDictionary()


class PageRank(Algorithm):
    name = "pr"
    title = "PageRank"
    methods: tuple[str, ...] = ("power", "residual")
    usual_type = np.float64
    counts_arcs = True
    on_ignored_weights = "PageRank ignores the graph's weights; --weighted follows them"

    def check(self, problem: Problem) -> None:
        if is_weighted(problem):
            if (low := problem.graph.weight_range.low) < 0:
                raise InputError(f"--weighted needs weights of 0 or more, and this graph has {low}")
            totals = out_weights(problem.graph)
            if totals.max() > 1e100 or totals.min(initial=1, where=totals > 0) < 1e-100:
                raise InputError(
                    "--weighted needs a vertex's weights to add up to between 1e-100 and 1e100"
                )
        damping, least = problem.parameter("damping"), _LEAST_RESIDUAL / (1 - damping_of(problem))
        if problem.parameter("tolerance") < least and not problem.parameter("iterations"):
            raise InputError(f"--damping {damping} needs a --tolerance of at least {least:.2g}")

    def verifier(self, problem: Problem, source: int | None) -> Verifier:
        if problem.parameter("iterations") is None:
            return _SteppingVerifier(problem)
        return _within(problem, deque(steps(problem), 1)[0], 1 + _REFERENCE_SLACK)

    def agreeing(self, problem: Problem, trusted: np.ndarray) -> Verifier:
        return _within(problem, trusted, 2 + _REFERENCE_SLACK)


def damping_of(problem: Problem) -> float:
    """Never quite 0, since kernels divide by it. No rank moves by as much as float64 shows."""
    return max(problem.parameter("damping"), 1e-100)


def float32_error(problem: Problem) -> float:
    return FLOAT32_ERROR * max(1, (1 - 0.85) / (1 - damping_of(problem)))


def needs_float64(problem: Problem) -> bool:
    """Whether float32 shares would be too coarse for the tolerance, or could underflow."""
    biased = is_weighted(problem) or jumps_of(problem) is not None
    tight = problem.parameter("tolerance") < 10 * float32_error(problem)
    return biased or tight or damping_of(problem) < 0.01


def out_weights(graph: Graph) -> np.ndarray:
    """The sum of each vertex's weights."""
    if graph not in _out_weights:
        _out_weights[graph] = _row_sums(graph.offsets, graph.weights)
    return _out_weights[graph]


def jumps_of(problem: Problem) -> np.ndarray | None:
    """Each vertex's share of the jumps, or None if all are equal.

    Tuning knows only how many vertices have a share, and draws that many.
    """
    count, vertices = problem.parameter("personalize"), problem.graph.vertices
    if count is None or problem.vector is not None:
        return problem.vector
    return _drawn_jumps(vertices, min(count, vertices))


@lru_cache(maxsize=1)  # so that setup does not time the drawing
def _drawn_jumps(vertices: int, count: int) -> np.ndarray:
    random, jumps = np.random.default_rng(0), np.zeros(vertices)
    jumps[random.choice(vertices, count, replace=False)] = random.uniform(0.5, 1.5, count)
    return jumps / jumps.sum()


@cached_jit
def _row_sums(offsets: np.ndarray, weights: Any) -> np.ndarray:
    sums = np.zeros(len(offsets) - 1)
    for vertex in range(len(sums)):
        for weight in weights[offsets[vertex] : offsets[vertex + 1]]:
            sums[vertex] += np.float64(weight)
    return sums


def _within(problem: Problem, expected: np.ndarray, tolerances: float) -> Verifier:
    tolerance = problem.parameter("tolerance")

    def verify(values: np.ndarray) -> str | None:
        if values.shape != expected.shape:
            return f"the result is not {len(expected)} values"
        if (distance := _distance(values, expected)) <= tolerances * tolerance:
            return None
        return f"the ranks are {distance:.3g} from the true ones, over {tolerance:g}"

    return verify


class _SteppingVerifier:
    """Takes plain steps from the first result, until their proven error settles each verdict.

    A right result usually needs one step, where a start from the jumps would need many.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, self._reference, self._error = problem, np.empty(0), np.inf

    def __call__(self, values: np.ndarray) -> str | None:
        problem = self._problem
        tolerance, damping = problem.parameter("tolerance"), damping_of(problem)
        if values.shape != (problem.graph.vertices,):
            return f"the result is not {problem.graph.vertices} values"
        if not (size := np.abs(values).sum()) < 2 + tolerance:
            return f"the ranks add up to {size:.3g}, and the true ones to 1"
        if self._error == np.inf:
            self._reference, self._error = values, size + 1
        step = _stepper(problem)
        while self._error > _REFERENCE_SLACK * tolerance:
            if _distance(values, self._reference) + self._error <= tolerance:
                return None
            previous, self._reference = self._reference, step(self._reference)
            moved = _distance(self._reference, previous)
            self._error = damping * min(self._error, moved / (1 - damping))
        return _within(problem, self._reference, 1 + _REFERENCE_SLACK)(values)


def _distance(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.abs(one - other).sum())


def steps(problem: Problem, slack: float = 1.0) -> Iterator[np.ndarray]:
    """The ranks before and after each plain step, until within `slack` times the tolerance."""
    count, step = problem.parameter("iterations"), _stepper(problem)
    damping, enough = damping_of(problem), slack * problem.parameter("tolerance")
    yield (rank := _every_jump(problem))
    for _ in range(int(np.log(enough / 2) / np.log(damping)) + 1 if count is None else count):
        previous, rank = rank, step(rank)
        yield rank
        if count is None and _distance(rank, previous) * damping <= enough * (1 - damping):
            return


def _every_jump(problem: Problem) -> np.ndarray:
    jumps, vertices = jumps_of(problem), problem.graph.vertices
    return np.full(vertices, 1 / vertices) if jumps is None else jumps


def _stepper(problem: Problem) -> Callable[[np.ndarray], np.ndarray]:
    """A step takes any vector nearer to the true ranks, by the damping at least."""
    damping, jumps = damping_of(problem), _every_jump(problem)
    push = _pusher(problem.graph, problem.uses_weights)

    def step(rank: np.ndarray) -> np.ndarray:
        received, in_sinks = push(rank)
        return damping * received + (1 - damping + damping * in_sinks) * jumps

    return step


def _pusher(graph: Graph, weighted: bool) -> Callable[[np.ndarray], tuple[np.ndarray, float]]:
    """From the ranks to what each vertex receives, and the rank that lies in sinks.

    Each thread adds into an array of its own. Together those are no larger than the targets.
    """
    most = graph.edges // max(_ARCS_A_THREAD, 2 * graph.vertices)
    threads = max(1, min(host.cores(), most))
    rows, spans = frozen_rows(graph, weighted), row_spans(graph.offsets, graph.edges // threads + 1)
    sums = np.empty((len(spans), graph.vertices))

    def push(rank: np.ndarray) -> tuple[np.ndarray, float]:
        jobs = [(rows, rank, at.start, at.stop, own) for at, own in zip(spans, sums, strict=True)]
        in_sinks = parallel.each(lambda job: _push_rows(*job), jobs)
        received = np.empty(graph.vertices)
        parallel.each(lambda at: sums[:, at].sum(0, out=received[at]), parallel.spans(len(rank)))
        return received, sum(in_sinks)

    return push


@cached_jit
def _push_rows(rows: Arrays, rank: np.ndarray, first: int, last: int, into: np.ndarray) -> float:
    (offsets, targets, weights), into[:], in_sinks = rows, 0, 0.0
    for vertex in range(first, last):
        begin, end = np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])
        total = 0.0 if len(weights) else float(end - begin)
        for weight in weights[begin:end]:
            total += np.float64(weight)
        if not total:
            in_sinks += rank[vertex]
            continue
        share = rank[vertex] / total
        for arc in range(begin, end):
            into[targets[arc]] += share * weights[arc] if len(weights) else share
    return in_sinks
