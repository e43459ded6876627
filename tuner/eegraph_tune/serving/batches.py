"""Answers requests that differ only in their sources together, and gives each its own part."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from time import perf_counter
from typing import Any

import numpy as np

from eegraph_tune.algorithms.answers import Answer, Dense, Listed, Narrow, Totals, spread
from eegraph_tune.algorithms.base import Ends, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines import space
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.errors import CutOff, TuneError
from eegraph_tune.graph.sources import draw_sources
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.serving.lanes import Answered, Lane
from eegraph_tune.serving.policy import Policy

_FEWEST = 4
"""Sources for which a batch is tried, unless the policy says."""
_PATIENCE_SECONDS = 0.05
"""How long the first batch waits for its kernels. Until they are ready, requests go in turn."""
_RETRY_AFTER = 20
"""A size of batch that did not pay is tried again after this many times its duration."""
_NEWEST_WEIGHT = 0.2


class Kind:
    """The requests that are `problem` but for their sources. A batch runs in `config`, if given."""

    def __init__(self, problem: Problem, policy: Policy, config: Candidate | None = None) -> None:
        self.problem, self.config, self._policy = problem, config, policy
        self.waiting: OrderedDict[Any, None] = OrderedDict()
        """The dispatcher's tickets of this kind, which have `waiting_sources` in all."""
        self.waiting_sources = 0
        self._targets = problem.ends and problem.ends.targets
        self._widest: Problem | None = None
        """What a batch's runner is set up for, once it has been chosen."""
        self._choosing: threading.Thread | None = None
        self._remarks: tuple[str, ...] = ()
        self._alone_seconds: float | None = None
        self._together: dict[int, tuple[float, float]] = {}
        """By the bits in a batch's size: its seconds a source, and when that figure lapses."""

    @staticmethod
    def admits(problem: Problem, batch: int = 1) -> bool:
        """Whether it is a search from one source, or from few enough to share such a batch."""
        sources = len(problem.ends.sources) if problem.ends else 1
        is_search = problem.algorithm.takes_source and not problem.parameter("nearest")
        return is_search and sources <= max(1, batch // 2)

    def posed(self, sources: Any) -> Problem:
        return replace(self.problem, ends=Ends.of(sources, self._targets))

    def alone(self, sources: Sequence[int], lane: Lane, seconds: float) -> Answered:
        """Answer one request by the configuration for a lone one."""
        if ends := self.problem.ends:
            is_posed = ends.sources.tolist() == sources  # by the request that made this kind
            answered = lane.many(self.problem if is_posed else self.posed(sources), seconds)
        else:
            answered = lane.one(self.problem, sources[0], seconds)
        each, usual = answered.seconds / len(sources), self._alone_seconds
        self._alone_seconds = usual + _NEWEST_WEIGHT * (each - usual) if usual else each
        self._remarks = answered.remarks
        return answered

    def choose(self, resident: ResidentGraph) -> None:
        """Compile the likeliest way to answer a full batch, if one fits in device memory."""
        engine, modes = resident.engine, resident.options.modes or ("device",)
        widest = self.posed(draw_sources(self.problem.graph, self._policy.batch))
        likeliest = space.candidates(engine.info().backend, widest, ("device",))
        shared = (one for one in likeliest if one.together and "device" in modes)
        with suppress(TuneError):
            fitting = (one for one in shared if not engine.needs(widest, one).shortfall)
            if config := self.config or next(fitting, None):
                engine.start(widest, [config])
                self.config, self._widest = config, widest

    def set_up(self, lanes: Sequence[Lane]) -> None:
        """Do now what the first batch would wait for. Raises DoesNotFit."""
        if self._widest is None:
            self.choose(lanes[0].resident)
        if self._widest and self.config:
            for lane in lanes:
                lane.resident.beside(self._widest, self.config)

    def pays(self, sources: int) -> bool:
        """Whether a batch of so many is likely to be quicker than answering them in turn."""
        if self._policy.min_batch:
            return sources >= min(self._policy.min_batch, self._policy.batch)
        if sources < min(_FEWEST, self._policy.batch) or self._alone_seconds is None:
            return False
        each, lapses = self._together.get(sources.bit_length(), (0.0, 0.0))
        return each < self._alone_seconds or perf_counter() > lapses

    def is_ready(self, lane: Lane) -> bool:
        if self._widest is None and self._choosing is None:
            self._choosing = choosing = threading.Thread(
                target=self.choose, args=[lane.resident], name="eegraph-tune-compile", daemon=False
            )
            choosing.start()
            choosing.join(_PATIENCE_SECONDS)
        return self._widest is not None

    def together(
        self, lane: Lane, requests: Sequence[Sequence[int]], seconds: float
    ) -> list[Answered]:
        """An answer for each request's sources."""
        assert self._widest and self.config
        problem, began, each = self.posed([*chain(*requests)]), perf_counter(), math.inf
        query = Query.of(problem)
        try:
            runner = lane.resident.beside(self._widest, self.config)
            began = perf_counter()
            parts = list(self._parts(query, requests, runner.query_many(problem, seconds)))
            each = (perf_counter() - began) / query.searches
        except CutOff:  # its callers were in a hurry, which says little of the batch
            each = (perf_counter() - began) / query.searches
            raise
        finally:
            lapses = perf_counter() + _RETRY_AFTER * (perf_counter() - began)
            self._together[query.searches.bit_length()] = each, lapses
        name, rounds = self.config.name, runner.stats.rounds
        return [Answered(name, self._remarks, rounds, found, own, each) for found, own in parts]

    def _parts(
        self, query: Query, requests: Sequence[Sequence[int]], answers: Iterator[Answer]
    ) -> list[tuple[Any, Query | None]]:
        searches = iter([(answer, row) for answer in answers for row in range(len(answer[1]))])
        terms = {name: getattr(query, name) for name in Query.__annotations__ if name != "sources"}
        parts: list[tuple[Any, Query | None]] = []
        for sources in requests:
            own = Query(sources=np.array(sources, np.uint32), **terms)
            found = [_search(*next(searches), place) for place in range(len(sources))]
            if self.problem.ends:
                parts.append((found, own))
            else:
                parts.append((_Unspread(own, found[0], self.problem.graph.vertices), None))
        return parts


def _search(answer: Answer, row: int, place: int) -> Answer:
    """One search of an answer, as number `place`. Copying its rows keeps no batch alive."""
    at = slice(row, row + 1)
    if isinstance(answer, Totals):
        if (total := answer.total[at]).dtype == object and total[0] < 2**63:
            total = total.astype(np.uint64)  # it was another search that needed more
        return Totals(place, answer.reached[at], total, answer.largest[at])
    if isinstance(answer, Listed):
        own = slice(first := int(answer.counts[:row].sum()), first + int(answer.counts[row]))
        columns = (_rows(one, own) for one in (answer.vertices, answer.values, answer.parents))
        return Listed(place, answer.counts[at], *columns)
    return Dense(place, _rows(answer.values, at), _rows(answer.parents, at), answer.columns)


def _rows(table: Any, rows: slice) -> Any:
    if isinstance(table, Narrow):
        return replace(table, data=table.data[rows].copy())
    return None if table is None else table[rows].copy()


class _Unspread(Narrow):
    """A plain query's values as a batch gave them. Like any narrow row, it is widened when read."""

    def __init__(self, query: Query, answer: Answer, vertices: int) -> None:
        self._query, self._answer, self._vertices = query, answer, vertices

    def __getitem__(self, row: int) -> np.ndarray:
        if isinstance(self._answer, Dense) and self._answer.columns is None:
            return self._answer.values[row]
        return spread(self._query, self._answer, self._vertices)
