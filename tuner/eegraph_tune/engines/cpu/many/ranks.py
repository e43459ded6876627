"""Personalised PageRank by power iteration, with an entry for each source in a vertex's row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, Listed
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.pr import is_weighted, out_weights
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.cpu.many.base import Searcher, arrays_of
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.support.jit import cached_jit


class Ranks(Searcher):
    bytes_a_vertex, bytes_an_entry = 8, 16

    def __init__(self, problem: Problem, batch: int) -> None:
        graph, self._arrays, self._batch = problem.graph, arrays_of(problem), batch
        self._outflow = (
            out_weights(graph) if is_weighted(problem) else graph.degrees().astype(float)
        )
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
                best = [_best(own, query.top) for own in ranks.T]
                values = np.concatenate([own[at] for own, at in zip(ranks.T, best, strict=True)])
                yield Listed(
                    first, np.array([len(at) for at in best]), np.concatenate(best), values
                )
            else:
                yield Dense(first, (ranks if query.targets is None else ranks[query.targets]).T)


def _best(ranks: np.ndarray, top: int) -> np.ndarray:
    """The vertices of the `top` largest ranks that are not 0, with the lowest of any that tie."""
    least = np.partition(ranks, -top)[-top] if top < len(ranks) else 0
    ties = np.flatnonzero(ranks == least)[: top if least else 0]
    return np.concatenate([np.flatnonzero(ranks > least), ties]).astype(np.uint32)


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
