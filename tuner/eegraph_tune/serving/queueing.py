"""Simulates the dispatcher on a table of costs, and searches for the best policy."""

import heapq
import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.choose.explore import silent_study
from eegraph_tune.serving.demand import Demand
from eegraph_tune.serving.policy import Policy
from eegraph_tune.support import host

_MOST_UTILISATION, _MOST_HOST_UTILISATION = 0.9, 0.5
"""Requests are handled under the interpreter's lock, which the lanes also need, and need soon."""
_LATENCY_MARGIN = 0.9
_LEAST_REQUESTS, _BATCHES_A_LANE = 1000, 30
_BISECTIONS = 7
_TIE_BREAK = 0.02
_UNMET = 1e3


class Run(NamedTuple):
    """One request or batch on a lane, while all the lanes are busy."""

    seconds: float
    joules: float = 0.0
    """The device's, above its idle power."""
    core_seconds: float = 0.0


@dataclass(frozen=True)
class Cell:
    """What one arrangement of lanes costs with one size of batch."""

    policy: Policy
    alone: Run
    full: Run | None = None
    fixed_share: float = 1.0
    """The part of a full batch's cost that even an empty one would have."""
    config: str | None = None

    @cached_property
    def runs(self) -> np.ndarray:
        """A `Run` for each number of requests, from 0."""
        filled = np.arange(self.policy.batch + 1) / self.policy.batch
        runs = np.outer(self.fixed_share + (1 - self.fixed_share) * filled, self.full or self.alone)
        runs[1] = self.alone
        return runs

    @cached_property
    def min_batch(self) -> int | None:
        """The fewest requests that are answered sooner together than in turn, if any are."""
        sizes = range(2, self.policy.batch + 1)
        return next((n for n in sizes if self.runs[n, 0] < n * self.alone.seconds), None)


@dataclass(frozen=True)
class Costs:
    cells: Sequence[Cell]
    """The first is for one request at a time."""
    request_seconds: float
    """The host's time to take a request in and hand its result out."""
    idle_watts: float | None
    """The device's. None if its energy is unknown."""
    core_watts: float | None = None
    """What a busy core adds, unless that is unknown or the device's own figure has it."""
    host_idle_watts: float = 0.0
    asleep: Run | None = None
    """If the host sleeps: the seconds that a run takes longer, and all its core seconds."""
    slowdown: float = 1.0

    def assuming(self, host_watts: float | None, on_gpu: bool) -> "Costs":
        """With the user's figure for all the cores, where that is the one that is missing."""
        if not host_watts or on_gpu == (self.idle_watts is None):
            return self
        return replace(
            self, idle_watts=self.idle_watts or 0.0, core_watts=host_watts / host.cores()
        )


class Figures(NamedTuple):
    p50: float
    p99: float
    mean: float
    busy_joules: float
    """What a request adds to the idle machine's energy."""
    core_seconds: float


def arrivals(rate: float, count: int, longest_gap: float, seed: int) -> np.ndarray:
    """Seeded Poisson arrivals. A gap in which all work ends anyway is cut short."""
    gaps = np.random.default_rng(seed % 2**64).exponential(size=count)
    return np.minimum(gaps / (gaps.mean() * rate), longest_gap).cumsum()


@dataclass(frozen=True)
class Model:
    """One policy, as the table says it would behave."""

    costs: Costs
    cell: Cell
    max_wait: float = 0.0
    sleep: bool = False
    seed: int = 0

    @property
    def policy(self) -> Policy:
        policy = replace(self.cell.policy, min_batch=self.cell.min_batch)
        return replace(policy, max_wait=self.max_wait, sleep=self.sleep)

    @cached_property
    def _runs(self) -> np.ndarray:
        runs, asleep = self.cell.runs * (self.costs.slowdown, 1, 1), self.costs.asleep
        return runs * (1, 1, 0) + asleep if self.sleep and asleep else runs

    @cached_property
    def ceiling(self) -> float:
        """The highest rate at which the queue stays short."""
        policy, costs = self.cell.policy, self.costs
        lanes = _MOST_UTILISATION * policy.lanes * policy.batch / self._runs[-1, 0]
        return float(min(lanes, _MOST_HOST_UTILISATION / (costs.request_seconds * costs.slowdown)))

    def at(self, rate: float) -> Figures:
        policy, costs = self.cell.policy, self.costs
        count = max(_LEAST_REQUESTS, _BATCHES_A_LANE * policy.batch * policy.lanes)
        times = arrivals(rate, count, 100 * (self._runs[:, 0].max() + self.max_wait), self.seed)
        sizes, ends = map(np.array, self._dispatch(times.tolist()))
        latencies = np.repeat(ends + costs.request_seconds * (1 + sizes / 2), sizes) - times
        _, joules, core_seconds = (self._runs[sizes].sum(axis=0) / count).tolist()
        core_seconds += costs.request_seconds
        p50, p99 = np.percentile(latencies, (50, 99)).tolist()
        joules += (costs.core_watts or 0) * core_seconds
        return Figures(p50, p99, float(latencies.mean()), joules, core_seconds)

    def _dispatch(self, times: list[float]) -> tuple[list[int], list[float]]:
        """The size of each run, and when it ends."""
        batch, fewest, seconds = (
            self.cell.policy.batch,
            self.cell.min_batch,
            self._runs[:, 0].tolist(),
        )
        free, sizes, ends = [0.0] * self.cell.policy.lanes, [], []
        first, start = 0, 0.0
        while first < len(times):
            arrived, last = times[first], min(first + batch, len(times))
            start = max(start, free[0])
            waited = min(arrived + self.max_wait, times[last - 1])
            start = arrived if arrived >= start else max(start, waited)
            size = bisect_right(times, start, first, last) - first
            size = size if fewest and size >= fewest else 1
            heapq.heapreplace(free, start + seconds[size])
            sizes.append(size)
            ends.append(start + seconds[size])
            first += size
        return sizes, ends

    def meets(self, rate: float, limit: float) -> bool:
        return rate <= self.ceiling and self.at(rate).p99 <= _LATENCY_MARGIN * limit

    def max_rate(self, limit: float, met: float = 0.0) -> float:
        """The highest rate within the limit on latency, given one that is known to be `met`."""
        low, high = met, self.ceiling
        if self.meets(high, limit):
            return high
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (middle, high) if self.meets(middle, limit) else (low, middle)
        return low

    def joules(self, rate: float, figures: Figures | None = None) -> float | None:
        """A request's energy, with its part of the waiting."""
        if (idle := self.costs.idle_watts) is None:
            return None
        return (idle + self.costs.host_idle_watts) / rate + (figures or self.at(rate)).busy_joules


def _cost(model: Model, rate: float, objective: str) -> float:
    """A logarithm. Near ties go to low latency, then room for a burst, then less memory."""
    figures, policy = model.at(rate), model.policy
    seconds = math.log(figures.mean)
    outlay = math.log(policy.lanes**2 * policy.batch) + bool(policy.max_wait)
    rest = _TIE_BREAK * (_TIE_BREAK * outlay - math.log(model.ceiling) / 4)
    if objective == "time" or not (joules := model.joules(rate, figures)):
        return seconds + rest
    return math.log(joules) + seconds * (1 if objective == "edp" else _TIE_BREAK) + rest


def search(costs: Costs, demand: Demand, objective: str, seed: int = 0, trials: int = 24) -> Model:
    """The best policy that meets the demand, or else the one that serves the highest rate.

    Every cell is tried with no wait, and then Optuna has this many `trials`.
    """
    cells, rate, limit = costs.cells, demand.rate, demand.max_latency
    longest_wait = min(limit / 2, max(0.01, 5 * cells[0].alone.seconds))

    @cache
    def cost(cell: int, wait: float, sleep: bool) -> float:
        model = Model(costs, cells[cell], wait, sleep, seed)
        if model.meets(rate, limit):
            return _cost(model, rate, objective)
        if most := model.max_rate(limit):
            return _UNMET - math.log(most) + _TIE_BREAK * _cost(model, most, objective)
        return 2 * _UNMET + model.at(min(rate, model.ceiling / 2)).p99

    def suggested(trial: Any) -> float:
        cell = trial.suggest_categorical("cell", range(len(cells)))
        wait = trial.suggest_int("wait", 0, 20) / 20 * longest_wait * (cells[cell].full is not None)
        sleep = trial.suggest_categorical("sleep", (False, True)) and costs.asleep is not None
        tried.append((cell, wait, sleep))
        return cost(*tried[-1])

    tried = [(cell, 0.0, False) for cell in range(len(cells))]
    if trials:
        with silent_study(seed) as study:
            for cell, _, _ in tried:
                study.enqueue_trial({"cell": cell, "wait": 0, "sleep": False})
            study.optimize(suggested, len(cells) + trials)
    cell, wait, sleep = min(tried, key=lambda one: cost(*one))
    return Model(costs, cells[cell], wait, sleep, seed)
