"""Up to 64 breadth-first searches at once, as the bits of a word for each vertex."""

from collections.abc import Iterator

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from eegraph_tune.algorithms.answers import Answer, Dense, Totals
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.cpu.many.base import Searcher
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays
from eegraph_tune.support.jit import cached_jit

_CALL_ARCS = 1 << 22


class Bitwise(Searcher):
    def __init__(self, problem: Problem, batch: int) -> None:
        self._rows, self._batch, count = frozen_rows(problem.graph), batch, problem.graph.vertices
        self._words, self._lists = np.empty((3, count), np.uint64), np.empty((2, count), np.uint32)

    def answers(self, query: Query, span: range, deadline: Deadline) -> Iterator[Answer]:
        count = self._words.shape[1]
        columns = np.arange(count, dtype=np.int32)
        if query.targets is not None:
            columns.fill(-1)
            columns[query.targets], count = np.arange(len(query.targets)), len(query.targets)
        for first in span[:: self._batch]:
            sources = query.sources[first : min(span.stop, first + self._batch)]
            hops = np.full((0 if query.summary else count, len(sources)), query.unreached)
            sums = np.zeros((3, len(sources)), np.uint64)
            self._words.fill(0)
            bits = np.uint64(1) << np.arange(len(sources), dtype=np.uint64)
            np.bitwise_or.at(self._words[0], sources, bits)
            starts = np.unique(sources)
            self._lists[0, : len(starts)], level, size = starts, 0, len(starts)
            state = self._words, self._lists, columns, hops, sums, count * len(sources)
            while size:
                deadline.left()
                level, size = _spread(self._rows, state, int(query.worst), level, size)
            self.rounds = max(self.rounds, level)
            if query.summary:
                yield Totals(first, sums[0], sums[1], sums[2].astype(query.value_type))
            else:
                yield Dense(first, hops.T)


@cached_jit
def _spread(rows: Arrays, state: tuple, deepest: int, level: int, size: int) -> tuple[int, int]:
    """Goes through some levels. `words` holds two frontiers by turns, and then what is seen."""
    (offsets, targets, _), (words, lists, columns, hops, sums, wanted) = rows, state
    seen, arcs = words[2], 0
    while size and arcs < _CALL_ARCS:
        frontier, listed = words[level & 1], lists[level & 1, :size]
        arriving, later, size = words[~level & 1], lists[~level & 1], 0
        for vertex in listed:
            seen[vertex] |= frontier[vertex]
            left = frontier[vertex] if columns[vertex] >= 0 else np.uint64(0)
            while left:
                slot, left = trailing_zeros(left), left & (left - np.uint64(1))
                sums[0, slot] += np.uint64(1)
                sums[1, slot] += np.uint64(level)
                sums[2, slot] = level
                if len(hops):
                    hops[columns[vertex], slot] = level
        if level >= deepest or sums[0].sum() == wanted:
            return level + 1, 0
        for vertex in listed:
            bits, frontier[vertex] = frontier[vertex], 0
            arcs += 1 + np.int64(offsets[vertex + 1] - offsets[vertex]).item()
            for other in targets[offsets[vertex] : offsets[vertex + 1]]:
                news = bits & ~seen[other]
                if news:
                    if not arriving[other]:
                        later[size], size = other, size + 1
                    arriving[other] |= news
        level += 1
    return level, size
