"""How alike two configurations are, and shortlists that do not hold one idea many times over."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from eegraph_tune.space.config import AXES, NUMBERS, Config
from eegraph_tune.space.wide import default_threads

_WEIGHTS = {"memory": 1.5, "method": 1.0, "direction": 1.5, "balance": 0.7, "layout": 0.5}
_OTHER_AXIS = 0.3
_NUMBER_IS_SET = 0.3
_NUMBER_DOUBLES = 0.12
_SHARED_SHARE = 0.3
"""Of the variance: effects that one value of an axis has wherever it occurs."""


class ConfigSimilarity:
    """A covariance over a list of configurations, which falls with each difference between two."""

    def __init__(self, configs: Sequence[Config]) -> None:
        self._axes = np.array([[AXES[a].index(getattr(c, a)) for c in configs] for a in AXES])
        self._weights = np.array([_WEIGHTS.get(axis, _OTHER_AXIS) for axis in AXES])[:, None]
        columns = {key: [getattr(c, key) for c in configs] for key in NUMBERS}
        columns["threads"] = [c.threads or default_threads(c) for c in configs]
        numbers = np.array([*columns.values()])
        self._is_set = numbers > 0
        self._octaves = np.log2(np.maximum(numbers, 1))

    def to(self, entry: int) -> np.ndarray:
        """Every entry's covariance with this one; 1 with itself."""
        by_axes = (self._weights * (self._axes != self._axes[:, [entry]])).sum(axis=0)
        octaves = np.abs(self._octaves - self._octaves[:, [entry]]).sum(axis=0)
        switches = (self._is_set != self._is_set[:, [entry]]).sum(axis=0)
        distance = by_axes + _NUMBER_DOUBLES * octaves + _NUMBER_IS_SET * switches
        shared = 1 - by_axes / self._weights.sum()
        return _SHARED_SHARE * shared + (1 - _SHARED_SHARE) * np.exp(-distance)


COPIES = 2
"""Of one idea, while other ideas are waiting."""


def idea(config: Config) -> Hashable:
    """Equal for near-copies: those that differ only in update, driver or the size of a number."""
    c = config
    options = frozenset(c.numbers) - {"threads"}
    return c.memory, c.method, c.direction, c.balance, c.activation, c.layout, options


def leaders(ranked: Sequence[Config], axis: str, count: int | None = None) -> list[Config]:
    """The first with each of the first `count` values that an axis takes."""
    firsts: dict[str, Config] = {}
    for config in ranked:
        firsts.setdefault(getattr(config, axis), config)
    return list(firsts.values())[:count]


def varied(chosen: Iterable[Config], ranked: Sequence[Config], size: int) -> list[Config]:
    """`chosen`, filled up to `size` from `ranked` in order, except that near-copies come last."""
    picked = dict.fromkeys(chosen)
    seen = Counter(map(idea, picked))
    fresh: list[Config] = []
    copies: list[Config] = []
    for config in ranked:
        if config not in picked:
            seen[idea(config)] += 1
            (fresh if seen[idea(config)] <= COPIES else copies).append(config)
    return [*picked, *(fresh + copies)[: max(0, size - len(picked))]]
