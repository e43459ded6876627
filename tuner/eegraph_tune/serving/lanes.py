"""A lane answers one request, or one batch, at a time. Lanes run side by side on one graph."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.answers import searches_in
from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS, Problem
from eegraph_tune.algorithms.queries import Query
from eegraph_tune.engines.base import Account, Runner
from eegraph_tune.engines.shelf import Shelf
from eegraph_tune.errors import DoesNotFit
from eegraph_tune.graph.csr import Graph
from eegraph_tune.running.misfits import enforced
from eegraph_tune.running.notes import on_kind
from eegraph_tune.running.options import RunOptions
from eegraph_tune.running.placement import ResidentGraph
from eegraph_tune.serving.policy import Policy
from eegraph_tune.support import progress


class Answered(NamedTuple):
    config: str
    remarks: tuple[str, ...]
    rounds: int
    found: Any
    """A plain query's values, or else the answers to `query`."""
    query: Query | None
    seconds: float
    """Without any setup."""


class Lane:
    def __init__(self, resident: ResidentGraph) -> None:
        self.resident = resident
        self.display: progress.Display | None = None
        """Where its present request reports progress."""
        self._plain: tuple[Problem, Runner, str, tuple[str, ...]] | None = None
        """The last plain problem, and what answered it."""
        self._holds_own_vector = True
        """False once a query has loaded another vector than its problem's."""

    def one(
        self,
        problem: Problem,
        source: int | None,
        seconds: float,
        vector: np.ndarray | None = None,
        on_device: bool = False,
    ) -> Answered:
        """Answer a plain query."""
        if (plain := self._plain) is None or plain[0] is not problem:
            plain = self._plain = problem, *self._ready(problem)
        _, runner, config, remarks = plain
        if vector is not None:
            self._holds_own_vector = False
            runner.load(vector)
        elif not self._holds_own_vector and problem.vector is not None:
            runner.load(problem.vector)
            self._holds_own_vector = True
        began = perf_counter()
        if on_device:
            stats, found = runner.query_on_device(source)
        else:
            stats = runner.query(source, min(seconds, LONGEST_QUERY_SECONDS))
            found = runner.download_narrow()
        config = runner.answered_by or config
        return Answered(config, remarks, stats.rounds, found, None, perf_counter() - began)

    def many(self, problem: Problem, seconds: float) -> Answered:
        """Answer a problem that has ends."""
        (runner, config, remarks), found = self._ready(problem), []
        began, query = perf_counter(), Query.of(problem)
        with progress.step("Searching", query.searches) as advance:
            for answer in runner.query_many(problem, seconds):
                found.append(answer)
                advance(len(searches_in(answer)))
        config, rounds = runner.answered_by or config, runner.stats.rounds
        return Answered(config, remarks, rounds, found, query, perf_counter() - began)

    def _ready(self, problem: Problem) -> tuple[Runner, str, tuple[str, ...]]:
        self._plain = None  # making room may close its runner
        ready, options = self.resident.ready(problem), self.resident.options
        remarks = enforced(on_kind(options, problem, ready.config), options.strict)
        return ready.runner, ready.config.name, tuple(remarks)


def first_lane(options: RunOptions, graph: Graph, policy: Policy, queries: int) -> Lane:
    """Later lanes and batches will share its upload of the graph, and its cap on memory."""
    lending = None if options.tune else Shelf(keeps=False)  # a live race times cold setups
    engine = replace(
        options.engine,
        shelf=options.engine.shelf or lending,
        account=Account(),
        share=policy.share or 1 / policy.lanes,
        sleeps=policy.sleep,
    )
    return Lane(ResidentGraph(replace(options, engine=engine), graph, queries))


def add_lanes(lanes: list[Lane], problem: Problem, count: int) -> None:
    """Make them `count`, as far as they fit. Only a graph in device memory can be shared."""
    first = lanes[0].resident
    config = first.ready(problem).config
    with suppress(DoesNotFit):
        while len(lanes) < count and config.memory == "device" and not config.digest:
            lanes.append(Lane(first.twin(problem)))


def close_lanes(lanes: Sequence[Lane]) -> None:
    with ExitStack() as closing:
        for lane in lanes:
            closing.enter_context(lane.resident)
