"""Deals a query's searches out to the threads, and hands their answers on in order."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from eegraph_tune.algorithms.answers import Answer, searches_in
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.base import ManyRunner, Placed, QueryStats, Runner
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.many.base import Searcher
from eegraph_tune.engines.cpu.many.bitwise import Bitwise
from eegraph_tune.engines.cpu.many.ranks import Ranks
from eegraph_tune.engines.cpu.many.searches import Apart
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds

_SEARCHERS: dict[str, type[Searcher]] = {"threadwise": Apart, "bitwise": Bitwise, "lanewise": Ranks}
_MOST_AHEAD = 64
"""Searches whose answers a thread may hold while earlier ones are being read."""


def host_bytes(problem: Problem, config: Config, threads: int) -> int:
    kind, searches = _SEARCHERS[config.method], Query.of(problem).searches
    each = kind.bytes_a_vertex + kind.bytes_an_entry * min(config.batch, searches)
    return min(threads, -(-searches // (config.batch or 1))) * each * problem.graph.vertices


def compile_for(problem: Problem, config: Config) -> None:
    """By one search on a graph of one loop, whose arrays have the problem's types."""
    graph, origin, weights = problem.graph, np.zeros(1, np.uint32), problem.graph.weights
    if weights is not None:  # the largest weight decides the type of the values
        wide = weights.dtype.kind != "f" and Query.of(problem).value_type.itemsize == 8
        weights = np.array(
            [min(2**32 - 1, np.iinfo(weights.dtype).max) if wide else 1], weights.dtype
        )
    tiny = Graph(np.arange(2, dtype=graph.offsets.dtype), origin, weights, True, VertexIds(1))
    stand_in = replace(problem, graph=tiny, ends=Ends.of(origin))
    searcher = _SEARCHERS[config.method](stand_in, config.batch)
    next(searcher.answers(Query.of(stand_in), range(1), Deadline(math.inf)))


class GraphInPlace(Placed):
    """These methods read the graph's own arrays."""

    def __init__(self, problem: Problem, thread_pool: ThreadPool) -> None:
        self._problem, self._thread_pool = problem, thread_pool

    def bind(self, config: Config, problem: Problem | None = None) -> Runner:
        return _ThreadsRunner(problem or self._problem, config, self._thread_pool)

    def close(self) -> None:
        pass


class _ThreadsRunner(ManyRunner):
    def __init__(self, problem: Problem, config: Config, thread_pool: ThreadPool) -> None:
        self._new = partial(_SEARCHERS[config.method], problem, config.batch)
        self._searchers, self._batch, self._thread_pool = [self._new()], config.batch, thread_pool

    def query_many(self, problem: Problem, seconds: float = math.inf) -> Iterator[Answer]:
        query, deadline, threads = Query.of(problem), Deadline(seconds), self._thread_pool.threads
        for searcher in self._searchers:
            searcher.rounds = 0
        done, share = 0, self._batch
        if not share:  # many small searches end in one call, and no thread is woken
            answer = next(self._searchers[0].answers(query, range(query.searches), deadline))
            done = len(searches_in(answer))
            share = done if query.only_totals else min(done, _MOST_AHEAD)
            yield answer
        for first in range(done, query.searches, share * threads):
            wave = range(first, min(first + share * threads, query.searches))
            spans = [wave[at : at + share] for at in range(0, len(wave), share)]
            self._searchers += [self._new() for _ in spans[len(self._searchers) :]]
            parts = zip(self._searchers, spans, strict=False)
            jobs: list[Callable[[], list[Answer]]] = [
                partial(list, one.answers(query, span, deadline)) for one, span in parts
            ]
            for answers in self._thread_pool.each(jobs):
                yield from answers
        self.stats = QueryStats(max(searcher.rounds for searcher in self._searchers), 0)

    def close(self) -> None:
        self._searchers = []
