"""Times many configurations on one graph as cheaply as possible, straight on the engine."""

import math
from collections.abc import Collection, Hashable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from statistics import median_low
from time import perf_counter

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines.base import Engine, Placed, QueryStats, Runner
from eegraph_tune.errors import CutOff, DoesNotFit
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import Status
from eegraph_tune.model.records import GraphTimings, Run
from eegraph_tune.search.budget import Budget
from eegraph_tune.space.config import Config

_CLOSE = 1.3
"""Within this multiple of the leader, a query is repeated most, and its answer is compared."""
_ONE_QUERY_MARGIN = 1.6
"""A query runs on while it could bring setup and one query within this multiple of the best."""
_COSTLY_SETUP_SECONDS = 0.05


@dataclass(frozen=True)
class Care:
    """How much time a sweep spends on each figure."""

    margins: tuple[float, float]
    """The least and the most that a loser runs, in multiples of the leader. Time decides."""
    repeats: int
    """Of a setup, a download, or a query that is close to the leader's."""
    repeat_seconds: float
    """No further repeat starts after this long."""
    noisy: bool = False
    """Other work shares the processor: keep the least of the repeats, and try losers twice."""
    least_deadline: float = 0.0004


class Sweep:
    """`spared` configurations, and each memory mode until it has a time, get much longer."""

    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        source: int,
        care: Care,
        budget: Budget,
        spared: Collection[Config] = (),
    ) -> None:
        self._engine, self._problem, self._care, self._budget = engine, problem, care, budget
        self._source = source if problem.algorithm.takes_source else None
        self._spared, self._timeout = spared, budget.left / 6
        self._quickest = self._cheapest = math.inf
        self._chances: dict[str, int] = {}
        self._waiting = 0
        self._answer: np.ndarray | None = None
        self._download: float | None = None
        self._setups: list[float] = []
        self._runs: dict[str, Run] = {}

    def run(
        self, shares: Mapping[Config, float | None], traits: Traits, overtime: float
    ) -> GraphTimings:
        """Try each configuration at its resident share, until `overtime` past the budget."""
        limit, self._waiting = Budget(self._budget.left + overtime), len(shares)
        groups: dict[Hashable, list[Config]] = {}
        for config, share in shares.items():
            key = self._engine.placement(self._problem, config), share
            groups.setdefault(key, []).append(config)
        hopeless: set[str] = set()
        for configs in groups.values():
            first = configs[0]
            if first.memory in hopeless or not limit.left:
                continue
            problem = replace(self._problem, resident_share=shares[first])
            self._engine.start(problem, configs)
            with suppress(DoesNotFit), ExitStack() as held:
                placed = self._place(problem, first, held)
                for config in (config for config in configs if limit.left):
                    with suppress(DoesNotFit), placed.bind(config) as runner:
                        self._runs[config.name] = self._query(runner, config)
                    self._waiting -= 1
                costly = self._setups[-1] > max(_COSTLY_SETUP_SECONDS, 3 * self._cheapest)
                if costly and first.memory != "device" and "device" in self._chances:
                    hopeless.add(first.memory)
        return GraphTimings(traits, self._setups, self._download, self._runs)

    def _typical(self, times: list[float]) -> float:
        return min(times) if self._care.noisy else median_low(times)

    def _wants_more(self, times: list[float], most: int) -> bool:
        return len(times) < most and sum(times) < self._care.repeat_seconds

    def _place(self, problem: Problem, config: Config, held: ExitStack) -> Placed:
        """Time the setup, and keep the last one. A sweep's first also pages the graph in."""
        times: list[float] = []
        least = 1 if config.memory != "device" else 2 if self._setups else 3
        while len(times) < least or self._wants_more(times, self._care.repeats):
            held.close()
            began = perf_counter()
            placed = held.enter_context(self._engine.place(problem, config))
            with placed.bind(config):
                times.append(perf_counter() - began)
        self._setups.append(self._typical(times))
        return placed

    def _deadline(self, config: Config) -> float:
        if self._quickest == math.inf:
            return max(6 * self._timeout, 1.0)
        least, most = (margin * self._quickest for margin in self._care.margins)
        affordable = self._budget.left / self._waiting
        deadline = max(least, min(most, affordable), self._care.least_deadline)
        deadline = max(deadline, _ONE_QUERY_MARGIN * self._cheapest - self._setups[-1])
        favoured = config in self._spared or self._chances.setdefault(config.memory, 1) > 0
        return max(deadline, self._timeout) if favoured else deadline

    def _query(self, runner: Runner, config: Config) -> Run:
        placement, deadline = len(self._setups) - 1, self._deadline(config)
        self._chances[config.memory] = 0
        times: list[float] = []
        began = perf_counter()
        stats = self._once(runner, deadline, times)
        if stats is None and self._care.noisy:
            began = perf_counter()
            stats = self._once(runner, deadline, times)
        if stats is None:  # the round cap can end a query before its deadline
            return Run("cut-off", placement, min(deadline, perf_counter() - began))
        while self._repeats_again(times):
            if not self._once(runner, 1 + 10 * times[0], times):
                return Run("failed", placement, times[0])
        seconds = self._typical(times)
        right = seconds > _CLOSE * self._quickest or self._agrees(runner)
        if right:
            self._quickest = min(self._quickest, seconds)
            self._cheapest = min(self._cheapest, seconds + self._setups[-1])
        status: Status = "ok" if right else "wrong"
        return Run(status, placement, seconds, len(times), stats.rounds, stats.peak_active)

    def _repeats_again(self, times: list[float]) -> bool:
        if min(times) <= _CLOSE * self._quickest:
            return len(times) < 2 or self._wants_more(times, self._care.repeats)
        return len(times) < 2 and times[0] < self._care.repeat_seconds / 5

    def _once(self, runner: Runner, deadline: float, times: list[float]) -> QueryStats | None:
        began = perf_counter()
        try:
            stats = runner.query(self._source, deadline)
        except CutOff:
            return None
        times.append(perf_counter() - began)
        return stats

    def _agrees(self, runner: Runner) -> bool:
        """Compare with the first answer: on a large graph a verifier costs more than the sweep."""
        values = runner.download()
        if self._answer is None:
            self._answer, times = values, []
            for _ in range(self._care.repeats):
                began = perf_counter()
                _values = runner.download()
                times.append(perf_counter() - began)
                del _values
            self._download = self._typical(times)
            return True
        if "power" in self._problem.algorithm.methods:
            return bool(np.abs(values - self._answer).sum() <= 2.1 * self._problem.tolerance)
        if values.dtype.kind == "f":
            return bool(np.allclose(values, self._answer, rtol=2e-4, atol=0))
        return bool(np.array_equal(values, self._answer))
