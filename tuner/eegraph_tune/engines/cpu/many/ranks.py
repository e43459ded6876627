"""Personalised PageRank by power iteration, with an entry for each source in a vertex's row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, best_of
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.pr import is_weighted, out_weights
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.cpu.many.base import Searcher, arrays_of
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.support.jit import cached_jit


class Ranks(Searcher):
    def __init__(self, problem: Problem, batch: int) -> None:
        graph, self._arrays, self._batch = problem.graph, arrays_of(problem), batch
        self._outflow = out_weights(graph) if is_weighted(problem) else graph.degrees() * 1.0
        self._damping = float(problem.parameter("damping"))
        self._enough = problem.parameter("tolerance") * (1 - self._damping)

    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        for first in span[:: self._batch]:
            sources = np.array(query.sources[first : min(span.stop, first + self._batch)])
            ranks, later = np.zeros((2, len(self._outflow), len(sources)))
            ranks[sources, np.arange(len(sources))] = 1
            change, steps = np.inf, 0
            while not change * self._damping <= self._enough:
                deadline.left()
                change = _step(*self._arrays, self._outflow, self._damping, sources, ranks, later)
                ranks, later, steps = later, ranks, steps + 1
            self.rounds = max(self.rounds, steps)
            if query.top:
                yield from (best_of(at, own, query.top) for at, own in enumerate(ranks.T, first))
            else:
                yield Dense(first, (ranks if query.targets is None else ranks[query.targets]).T)


@cached_jit
def _step(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: Any,
    outflow: np.ndarray,
    damping: float,
    sources: np.ndarray,
    ranks: np.ndarray,
    later: np.ndarray,
) -> float:
    """Returns the largest L1 change of any source's ranks."""
    slots = len(sources)
    shares, in_sinks, change = np.empty(slots), np.zeros(slots), np.zeros(slots)
    later[:] = 0
    for vertex in range(len(ranks)):
        held = 0.0
        for slot in range(slots):
            held += ranks[vertex, slot]
            if outflow[vertex]:
                shares[slot] = damping * ranks[vertex, slot] / outflow[vertex]
            else:
                in_sinks[slot] += ranks[vertex, slot]
        if held and outflow[vertex]:
            for arc in range(np.int64(offsets[vertex]), np.int64(offsets[vertex + 1])):
                other, weight = targets[arc], 1.0 if weights is None else np.float64(weights[arc])
                for slot in range(slots):
                    later[other, slot] += shares[slot] * weight
    for slot in range(slots):
        later[sources[slot], slot] += 1 - damping + damping * in_sinks[slot]
    for vertex in range(len(ranks)):
        for slot in range(slots):
            change[slot] += abs(later[vertex, slot] - ranks[vertex, slot])
    return change.max()
