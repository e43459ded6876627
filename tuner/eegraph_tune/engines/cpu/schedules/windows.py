"""Cuts a long list of independent items into rounds, so that the deadline is seen between them."""

import numpy as np

from eegraph_tune.engines.cpu.compiler import compiled
from eegraph_tune.engines.cpu.rounds import EFFORT, ITEMS, OWN

FIRST = OWN  # the place in the list of the round's item 0
_TOTAL, _SIZE, _EACH = range(OWN + 1, OWN + 4)
FREE = OWN + 4  # the first slot that is left to the schedule

_EFFORT_A_THREAD = 1 << 23
_ITEMS_A_THREAD = 4  # with fewer, threads would spend much of a round waiting for the last


@compiled
def open_windows(
    board: np.ndarray, total: int, effort_each: int, threads: int, most: int = _EFFORT_A_THREAD
) -> None:
    """Plan the first round over `total` items. No round has more than `most` for each thread."""
    board[_SIZE] = threads * min(max(_ITEMS_A_THREAD, _EFFORT_A_THREAD // effort_each), most)
    board[_TOTAL], board[_EACH] = total, effort_each
    board[FIRST] = board[ITEMS] = 0
    next_window(board)


@compiled
def next_window(board: np.ndarray) -> None:
    """Plan the next round, which has no items once the list is done."""
    board[FIRST] += board[ITEMS]
    board[ITEMS] = min(board[_SIZE], board[_TOTAL] - board[FIRST])
    board[EFFORT] = board[ITEMS] * board[_EACH]
