"""Widens a shortlist, so that it does not hold one idea many times over."""

from collections.abc import Iterable, Sequence

from eegraph_tune.space.config import Config

_AXES = ("method", "direction", "memory", "balance", "activation", "driver")


def varied(chosen: Iterable[Config], ranked: Sequence[Config], size: int) -> list[Config]:
    """`chosen`, filled up to `size` from `ranked`: first by the best with each unseen value of an
    axis, then by the best of the rest."""
    picked = list(dict.fromkeys(chosen))
    for axis in _AXES:
        for config in ranked:
            unseen = all(getattr(config, axis) != getattr(other, axis) for other in picked)
            if unseen and len(picked) < size:
                picked.append(config)
    rest = [config for config in ranked if config not in picked]
    return picked + rest[: max(0, size - len(picked))]
