"""A compiled hash table of sparse integer ids, several times quicker than sorting them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit

_compiled = partial(cached_jit, _nrt=False)  # nothing here allocates
_inlined = partial(_compiled, inline="always")

_U = np.uint64
_ONE, _HALF, _MIXER = _U(1), _U(32), _U(0x9E3779B97F4A7C15)
_ABSENT = 2**32 - 1
_GROUP = 64  # ids that are looked up together


class IdTable:
    """The distinct ids of some columns, all of which `dtype` holds."""

    def __init__(self, columns: Sequence[Callable[[], np.ndarray]], dtype: type) -> None:
        self._dtype, self._slots = dtype, np.zeros((1, 2), _U)
        """An id, and its number from 1; or two zeros."""
        self._count, found, done = 0, list[np.ndarray](), 0
        while done < len(columns):  # the first columns are all new, so batches start small
            batch = columns[done:][: min(done + 1, 2 * host.cores())]
            for unknown in parallel.each(self._unknown, batch):
                found.append(self._add(unknown))
            done += len(batch)
        self.listed: np.ndarray = np.sort(np.concatenate(found).view(dtype))
        """Ascending."""
        self._slots, self._count = np.zeros((1, 2), _U), 0
        self._add(self.listed.view(_U).copy())

    def places(self, ids: np.ndarray) -> np.ndarray:
        """Where each is in `listed`. Any thread may ask."""
        found = np.empty(len(ids), np.uint32)
        _find(self._slots, self._bits(ids), found, np.empty(_GROUP, _U))
        return found

    def _bits(self, ids: np.ndarray) -> np.ndarray:
        return parallel.frozen(ids.astype(self._dtype, copy=False).view(_U))

    def _unknown(self, column: Callable[[], np.ndarray]) -> np.ndarray:
        ids = self._bits(column())
        return ids[self.places(ids.view(self._dtype)) == _ABSENT]

    def _add(self, ids: np.ndarray) -> np.ndarray:
        """Returns those that were new."""
        if 3 * (most := self._count + len(ids)) >= 2 * len(self._slots):
            old = self._slots[self._slots[:, 1] > 0, 0]
            self._slots = np.zeros((1 << (3 * most // 2).bit_length(), 2), _U)
            _insert(self._slots, old, 0, np.empty(_GROUP, _U))
        new = _insert(self._slots, ids, self._count, np.empty(_GROUP, _U))
        self._count += new
        return ids[:new].copy()


@_inlined
def _home(bits, mask):  # type: ignore[no-untyped-def]
    mixed = (bits ^ bits >> _HALF) * _MIXER
    return (mixed ^ mixed >> _HALF) * _MIXER >> _U(24) & mask


@_inlined
def _slot_of(slots, ids, place, fetched):  # type: ignore[no-untyped-def]
    """The slot that holds an id, or the empty one where it belongs."""
    mask = _U(len(slots) - 1)
    if place % _GROUP == 0:  # fetch a whole group's slots, so that their cache misses overlap
        for step in range(min(_GROUP, len(ids) - place)):
            fetched[step] = slots[_home(ids[place + step], mask), 1]
    at = _home(ids[place], mask)
    while slots[at, 1] and slots[at, 0] != ids[place]:
        at = (at + _ONE) & mask
    return at


@_compiled
def _find(slots, ids, found, fetched):  # type: ignore[no-untyped-def]
    for place in range(len(ids)):
        found[place] = slots[_slot_of(slots, ids, place, fetched), 1] - _ONE


@_compiled
def _insert(slots, ids, count, fetched):  # type: ignore[no-untyped-def]
    """Number the new ids from `count`, move them to the front, and return how many they are."""
    new = 0
    for place in range(len(ids)):
        at = _slot_of(slots, ids, place, fetched)
        if not slots[at, 1]:
            ids[new] = slots[at, 0] = ids[place]
            new += 1
            slots[at, 1] = count + new
    return new
