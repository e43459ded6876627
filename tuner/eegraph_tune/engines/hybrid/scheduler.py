"""Chooses the segments that the GPU takes, so that a round ends soonest."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

_MOST_MOVES = 3
_CPU_HANDICAPS = (1, 2, 4, 1e6)


@dataclass(frozen=True)
class Times:
    """One processor's seconds for each segment by itself, and how they add up."""

    alone: np.ndarray
    together: float = 1.0
    """The time of many segments in one go, as a share of the sum of their times alone."""
    start: float = 0.0
    """Paid once a round, if it has any work."""

    def of(self, chosen: np.ndarray) -> np.ndarray:
        times = chosen * self.alone
        busy = np.maximum(self.together * times.sum(axis=1), times.max(axis=1))
        return busy + self.start * chosen.any(axis=1)


@dataclass(frozen=True)
class Costs:
    """The methods take a row for each schedule, which is true where the GPU has the segment."""

    cpu: Times
    gpu: Times
    exchange: float
    """Seconds to exchange all the values, when each processor has one range of vertices."""
    extra_range: float
    overlaps: bool
    """The exchange holds up the GPU alone."""
    arcs: np.ndarray
    room: int
    """The arcs that the device can hold."""

    def exchanging(self, on_gpu: np.ndarray) -> np.ndarray:
        borders = (on_gpu[:, 1:] != on_gpu[:, :-1]).sum(axis=1)
        return np.where(borders, self.exchange + self.extra_range * (borders - 1), 0.0)

    def round(self, on_gpu: np.ndarray) -> np.ndarray:
        """Seconds; infinite for what does not fit."""
        cpu, gpu, exchange = self.cpu.of(~on_gpu), self.gpu.of(on_gpu), self.exchanging(on_gpu)
        both = np.maximum(cpu, gpu + exchange) if self.overlaps else np.maximum(cpu, gpu) + exchange
        return np.where(on_gpu @ self.arcs <= self.room, both, np.inf)


def soonest(costs: Costs) -> np.ndarray:
    """From the best likely schedule, move up to three segments at a time while that helps."""
    rows, moves = _likely(costs), _moves(len(costs.arcs))
    best, least = rows[0], np.inf
    while True:
        seconds = costs.round(rows)
        if seconds.min() >= least:
            return best
        best, least = rows[seconds.argmin()], seconds.min()
        rows = best ^ moves


def proposals(costs: Costs) -> list[np.ndarray]:
    """The soonest schedule, and those that give the GPU more in case the CPU proves slower.

    Beside a working GPU it often does: the values that it is sent are not in its caches.
    """
    by_count: dict[int, np.ndarray] = {}
    for handicap in _CPU_HANDICAPS:
        slowed = replace(costs.cpu, alone=handicap * costs.cpu.alone)
        chosen = soonest(replace(costs, cpu=slowed))
        by_count.setdefault(int(chosen.sum()), chosen)
        if chosen.all():
            break
    return list(by_count.values())


def _likely(costs: Costs) -> np.ndarray:
    """One range for either processor, or for the GPU those that it speeds up most."""
    places = np.arange(len(costs.arcs))
    firsts, ends = np.triu_indices(len(places) + 1)
    windows = (firsts[:, None] <= places) & (places < ends[:, None])
    ranks = np.argsort(np.argsort(costs.gpu.alone / costs.cpu.alone))
    return np.concatenate([windows, ~windows, ranks <= places[:, None]])


@cache
def _moves(count: int) -> np.ndarray:
    rows = []
    for size in range(1, min(count, _MOST_MOVES) + 1):
        moved = np.array(list(combinations(range(count), size)))
        rows.append(np.eye(count, dtype=bool)[moved].any(axis=1))
    return np.concatenate(rows)
