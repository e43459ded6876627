"""Judges a challenger against the leader from queries that both have answered.

Sources differ in cost, so only times on the same query are ever compared.
"""

from collections.abc import Sequence
from typing import NamedTuple

_TELLING_SHARE = 0.25
"""Of the mean query. A cheaper one is mostly its launch, and says little of the workload."""
_CLEARLY_BEHIND, _AHEAD, _CLEARLY_AHEAD = 1.15, 0.98, 0.7
_ENOUGH, _MOST = 7, 24


class Pair(NamedTuple):
    challenger: float
    leader: float


def ratio(pairs: Sequence[Pair]) -> float:
    """The challenger's time over the leader's: a median, in which a query counts by its cost."""
    ordered = sorted(pairs, key=lambda pair: pair.challenger / pair.leader)
    left = sum(map(min, ordered)) / 2
    for pair in ordered:
        if (left := left - min(pair)) <= 0:
            break
    return pair.challenger / pair.leader


def wins(pairs: Sequence[Pair], usual_seconds: float) -> bool | None:
    """None while it takes more queries to tell. `usual_seconds` is the leader's mean."""
    telling = [p.challenger / p.leader for p in pairs if max(p) >= _TELLING_SHARE * usual_seconds]
    if len(telling) >= 2 and min(telling) > (_CLEARLY_BEHIND if len(telling) == 2 else 1):
        return False
    if len(telling) >= 2 and max(telling) < (_AHEAD if len(telling) >= 4 else _CLEARLY_AHEAD):
        return True
    return ratio(pairs) < _AHEAD if len(telling) >= _ENOUGH or len(pairs) >= _MOST else None
