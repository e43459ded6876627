"""Deals a query's searches out to the threads, and hands their answers on in order."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from eegraph_tune.algorithms.answers import Answer, searches_in
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.base import ManyRunner, QueryStats
from eegraph_tune.engines.config import Config
from eegraph_tune.engines.cpu.many.base import Searcher
from eegraph_tune.engines.cpu.many.bitwise import Bitwise
from eegraph_tune.engines.cpu.many.pairs import BothEnds
from eegraph_tune.engines.cpu.many.ranks import Pushes, Ranks
from eegraph_tune.engines.cpu.many.searches import Apart
from eegraph_tune.engines.cpu.many.trees import tree_of
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.engines.deadline import Deadline
from eegraph_tune.engines.together import is_deep
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds

_SEARCHERS: dict[str, type[Searcher]] = {
    "threadwise": Apart,
    "bitwise": Bitwise,
    "lanewise": Ranks,
    "bidirectional": BothEnds,
}
_MOST_AHEAD = 64
"""Searches whose answers a thread may hold while earlier ones are being read."""
_PUSHES_A_TURN = 8


def _searcher(problem: Problem, config: Config) -> type[Searcher]:
    return Pushes if problem.parameter("epsilon") else _SEARCHERS[config.method]


def compile_for(problem: Problem, config: Config) -> None:
    """By one search on a graph of one loop, whose arrays have the problem's types."""
    graph, origin, weights = problem.graph, np.zeros(1, np.uint32), problem.graph.weights
    if weights is not None:  # the largest weight decides the type of the values
        wide = weights.dtype.kind != "f" and Query.of(problem).value_type.itemsize == 8
        largest = min(2**32 - 1, np.iinfo(weights.dtype).max) if wide else 1
        weights = np.array([largest], weights.dtype)
    tiny = Graph(np.arange(2, dtype=graph.offsets.dtype), origin, weights, False, VertexIds(1))
    stand_in = replace(problem, graph=tiny, ends=Ends.of(origin, origin))
    query = Query.of(stand_in)
    if config.together:
        searcher = _searcher(problem, config)(stand_in, config.batch)
        next(searcher.answers(query, range(1), Deadline(math.inf)))
    elif query.needs_tree:
        stand_in = replace(stand_in, graph=replace(tiny, directed=graph.directed))
        tree_of(stand_in, origin, np.full(1, query.start), math.inf, is_deep(graph))


class ThreadsRunner(ManyRunner):
    """Answers many sources on threads, from the graph's own arrays, so nothing is placed."""

    def __init__(self, problem: Problem, config: Config, thread_pool: ThreadPool) -> None:
        self._new = partial(_searcher(problem, config), problem, config.batch)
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
            share = _PUSHES_A_TURN if query.epsilon else share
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
