"""Goes through a replay within a limit of work, and sums up its rounds."""

from collections.abc import Iterable, Sequence

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.characterize.lanes import Dealer
from eegraph_tune.characterize.record import Active, Replayed, Round
from eegraph_tune.characterize.replays import replay

Shares = dict[str, float | None]

MOST_ROUNDS = 50_000
MOST_WORK = 1 << 32
"""In arcs. The round that passes it is the last."""
KEPT_ROUNDS = 500

_VERTEX_WORK = 16


def tally(
    problem: Problem, source: int | None, dealer: Dealer
) -> tuple[Replayed, list[Active], Shares]:
    """The replay's totals, each of its rounds, and each schedule's useful lanes over them all."""
    sets, method, own = replay(problem, source)
    degrees, schedules, rounds = problem.graph.degrees(), dealer.schedules(), list[Active]()
    lanes, work, previous, complete = np.zeros((len(schedules), 2)), 0, None, True
    for active in sets:
        if len(rounds) == MOST_ROUNDS or work > MOST_WORK:
            complete = False
            break
        if active is not previous:
            rows, previous = dealer.rows(active), active
            dealt = [schedule(rows) for schedule in schedules.values()]
            summary = _summary(degrees[active], _shares(schedules, dealt))
            work += _VERTEX_WORK * len(active)
        rounds.append(summary)
        lanes += dealt
        work += summary.vertices + summary.arcs
    vertices, arcs = sum(one.vertices for one in rounds), sum(one.arcs for one in rounds)
    squares = sum(
        one.vertices * (one.degree_spread**2 + (one.mean_degree - arcs / vertices) ** 2)
        for one in rounds
    )
    peak, spread = max(one.vertices for one in rounds), (squares / vertices) ** 0.5
    totals = Replayed(method, own, complete, len(rounds), peak, vertices, arcs, spread)
    return totals, rounds, _shares(schedules, lanes.tolist())


def side_by_side(replayed: Sequence[Active], measured: Sequence[int]) -> list[Round]:
    """The rounds that are kept of either, with what is known of them from both."""
    kept = thinned([one.vertices for one in replayed], KEPT_ROUNDS) | thinned(measured, KEPT_ROUNDS)
    own, counts = dict(enumerate(replayed)), dict(enumerate(map(int, measured)))
    return [Round(place + 1, own.get(place), counts.get(place)) for place in sorted(kept)]


def thinned(counts: Sequence[int], most: int) -> set[int]:
    """Up to `most` places, evenly spread from the first to the last, and that of the largest."""
    if len(counts) <= most:
        return set(range(len(counts)))
    return {*np.linspace(0, len(counts) - 1, most - 1, dtype=int).tolist(), int(np.argmax(counts))}


def _summary(degrees: np.ndarray, lane_shares: Shares) -> Active:
    degrees, count = np.sort(degrees), len(degrees)
    arcs = int(degrees.sum(dtype=np.uint64))
    return Active(
        vertices=count,
        arcs=arcs,
        least_degree=int(degrees[0]),
        median_degree=(int(degrees[(count - 1) // 2]) + int(degrees[count // 2])) / 2,
        mean_degree=arcs / count,
        largest_degree=int(degrees[-1]),
        degree_spread=float(np.square(degrees - arcs / count).sum() / count) ** 0.5,
        lane_shares=lane_shares,
    )


def _shares(schedules: Iterable[str], dealt: Sequence[Sequence[float]]) -> Shares:
    shares = (useful / held if held else None for useful, held in dealt)
    return dict(zip(schedules, shares, strict=True))
