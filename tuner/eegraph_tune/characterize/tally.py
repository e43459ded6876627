"""Goes through a replay within a limit of work, and sums up its rounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eegraph_tune.characterize.lanes import Dealer, Schedule
from eegraph_tune.characterize.record import Active, Replayed, Round
from eegraph_tune.characterize.replays import Replay
from eegraph_tune.graph.csr import Graph

MOST_ROUNDS = 50_000
MOST_WORK = 1 << 32
"""In arcs. The round that passes it is the last."""
KEPT_ROUNDS = 500

_VERTEX_WORK = 16


@dataclass(frozen=True)
class Tally:
    totals: Replayed
    rounds: list[Active]
    lane_shares: dict[str, float | None]


def tally(graph: Graph, replay: Replay, dealer: Dealer) -> Tally:
    degrees, schedules = graph.degrees(), dealer.schedules()
    rounds: list[Active] = []
    lanes, work, previous, complete = np.zeros((len(schedules), 2)), 0, None, True
    for active in replay.rounds:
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
    totals = Replayed(
        method=replay.method,
        own=replay.own,
        complete=complete,
        rounds=len(rounds),
        peak_active=max(one.vertices for one in rounds),
        vertices=vertices,
        arcs=arcs,
        degree_spread=(squares / vertices) ** 0.5,
    )
    return Tally(totals, rounds, _shares(schedules, lanes.tolist()))


def side_by_side(replayed: Sequence[Active], measured: Sequence[int]) -> list[Round]:
    """The rounds that are kept of either, with what is known of them from both."""
    kept = thinned([one.vertices for one in replayed], KEPT_ROUNDS) | thinned(measured, KEPT_ROUNDS)
    return [
        Round(
            place + 1,
            replayed[place] if place < len(replayed) else None,
            int(measured[place]) if place < len(measured) else None,
        )
        for place in sorted(kept)
    ]


def thinned(counts: Sequence[int], most: int) -> set[int]:
    """Up to `most` places, evenly spread from the first to the last, and that of the largest."""
    if len(counts) <= most:
        return set(range(len(counts)))
    return {*np.linspace(0, len(counts) - 1, most - 1, dtype=int).tolist(), int(np.argmax(counts))}


def _summary(degrees: np.ndarray, lane_shares: dict[str, float | None]) -> Active:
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


def _shares(
    schedules: dict[str, Schedule], dealt: Sequence[Sequence[float]]
) -> dict[str, float | None]:
    return {
        name: useful / held if held else None
        for name, (useful, held) in zip(schedules, dealt, strict=True)
    }
