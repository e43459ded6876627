"""Keeps a shortlist from holding one idea many times over."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from eegraph_tune.space.config import Config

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
