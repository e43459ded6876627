"""Draws the edges of a Graph500 Kronecker (R-MAT) graph, six levels of recursion at a time."""

from functools import cache

import numpy as np
from numba import njit, uint32, uint64

QUADRANTS = np.array([[0.57, 0.19], [0.19, 0.05]])
"""The chance that a level adds this row's bit to the source and this column's to the target."""

_LEVELS = 6  # a draw takes 32 random bits: 12 pick a slot of the alias table, 20 toss its coin
_SIDE = 1 << _LEVELS
_SLOTS = _SIDE * _SIDE
_COIN = (1 << 32) // _SLOTS


def edges(
    bits: np.random.BitGenerator, count: int, scale: int, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sources and targets of `count` edges. The three uint32 `keys` choose the shuffle of ids."""
    sources, targets = np.zeros(count, np.uint32), np.zeros(count, np.uint32)
    for start in range(0, count, 1 << 16):  # the random words stay in cache
        ends = sources[start : start + (1 << 16)], targets[start : start + (1 << 16)]
        for _ in range(0, scale, _LEVELS):
            words = bits.random_raw((len(ends[0]) + 1) // 2).view(np.uint32)
            _descend(words, _alias_table(), *ends)
        for end in ends:
            _shuffle(end, scale, keys)
    return sources, targets


@cache
def _alias_table() -> np.ndarray:
    """Walker's table over the cells of six levels: a slot's threshold above its other cell."""
    chances = np.ones((1, 1))
    for _ in range(_LEVELS):
        chances = np.kron(chances, QUADRANTS)
    share = (chances.ravel() * _SLOTS).tolist()
    table = np.arange(_SLOTS, dtype=np.uint32)
    light = [cell for cell in range(_SLOTS) if share[cell] < 1]
    heavy = [cell for cell in range(_SLOTS) if share[cell] >= 1]
    while light and heavy:
        cell, other = light.pop(), heavy.pop()
        table[cell] = int(share[cell] * _COIN) * _SLOTS + other
        share[other] -= 1 - share[cell]
        (light if share[other] < 1 else heavy).append(other)
    return table


@njit(cache=True, nogil=True)
def _descend(
    words: np.ndarray, table: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> None:
    for edge in range(len(sources)):
        word = uint64(words[edge])
        slot = word % uint64(_SLOTS)
        entry = uint64(table[slot])
        stays = word // uint64(_SLOTS) < entry // uint64(_SLOTS)
        cell = slot if stays else entry % uint64(_SLOTS)
        sources[edge] = sources[edge] * uint64(_SIDE) + cell // uint64(_SIDE)
        targets[edge] = targets[edge] * uint64(_SIDE) + cell % uint64(_SIDE)


@njit(cache=True, nogil=True)
def _shuffle(vertices: np.ndarray, scale: int, keys: np.ndarray) -> None:
    """Permute the `scale`-bit numbers: every step can be undone, and no table is looked up."""
    mask, shift = uint32((1 << scale) - 1), uint32((scale + 1) // 2)
    for round_key in keys:
        for place in range(len(vertices)):
            mixed = uint32(uint32(vertices[place] + round_key) * uint32(0x9E3779B1)) & mask
            vertices[place] = mixed ^ (mixed >> shift)
