"""A compiled hash table of names, since PyArrow's is slower and cannot be added to."""

import threading
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eegraph_tune.support.jit import cached_jit

# Nothing here allocates, and counting references to arrays would cost more than the work.
_compiled = partial(cached_jit, _nrt=False)

_U = np.uint64
_NONE, _ONE, _HALF, _LOW_HALF = map(_U, (0, 1, 32, 2**32 - 1))
_LENGTH_BITS, _LENGTH = _U(24), _U(2**24 - 1)
_MIXER = _U(0x9E3779B97F4A7C15)
_GROUP = 128  # names that are looked up together


class NameTable:
    """Numbers names as they first occur. Threads may use it at once."""

    def __init__(self) -> None:
        self._count, self._lock = 0, threading.Lock()
        self._slots = np.zeros((1, 2), _U)
        """Half of a name's hash above its number from 1, or 0; then its start above its length."""
        self._text, self._starts = np.zeros(1, np.uint8), np.zeros(1, _U)

    def codes(self, names: Any) -> np.ndarray:
        """The number of each name in an Arrow array of `large_string`."""
        _, offsets, data = names.buffers()
        bounds = np.frombuffer(offsets, _U)[names.offset :][: len(names) + 1]
        block, found = np.frombuffer(data, np.uint8), np.empty(len(names), _U)
        _hash(block, bounds, found)
        with self._lock:
            known = self._slots, self._text, self._count
        places = np.empty(len(names), _U)
        places = places[: _look_up(block, bounds, found, places, *known, np.empty(_GROUP, _U))]
        with self._lock:  # only new names take turns
            most = self._count + len(places)
            self._text = _grown(self._text, int(self._starts[self._count]) + len(block) + 1)
            self._starts = _grown(self._starts, most + 1)
            if 3 * most >= 2 * len(self._slots):
                old, self._slots = self._slots, np.zeros((1 << (3 * most // 2).bit_length(), 2), _U)
                _move(old, self._slots)
            table = self._slots, self._text, self._starts, self._count
            self._count = _add(block, bounds, found, places, *table)
        return found

    def in_order(self) -> tuple[list[str], np.ndarray]:
        """The names, ascending, and the place there of each number."""
        buffers = [None, pa.py_buffer(self._starts), pa.py_buffer(self._text)]
        names = pa.Array.from_buffers(pa.large_string(), self._count, buffers)
        order, places = pc.sort_indices(names), np.empty(self._count, np.uint32)
        places[np.from_dlpack(order).view(np.int64)] = np.arange(self._count)
        return names.take(order).to_pylist(), places


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    return array if size <= len(array) else np.concatenate([array, np.empty(size, array.dtype)])


@_compiled
def _hash(block, bounds, digests):  # type: ignore[no-untyped-def]
    for place in range(len(digests)):
        digest = _NONE
        for at in range(bounds[place], bounds[place + 1]):
            digest = (digest ^ _U(block[at])) * _MIXER
        digests[place] = digest >> _HALF


@_compiled
def _slot_of(block, first, length, digest, slots, text, count):  # type: ignore[no-untyped-def]
    """The slot that holds a name, or else the first that is empty or has a number past `count`."""
    mask = _U(len(slots) - 1)
    at = digest & mask
    while _NONE < slots[at, 0] & _LOW_HALF <= _U(count):
        if slots[at, 0] >> _HALF == digest and (slots[at, 1] ^ length) & _LENGTH == 0:
            start, same = slots[at, 1] >> _LENGTH_BITS, _NONE
            while same < length and text[start + same] == block[first + same]:
                same += _ONE
            if same == length:
                break
        at = (at + _ONE) & mask
    return at


@_compiled
def _look_up(block, bounds, found, missing, slots, text, count, fetched):  # type: ignore[no-untyped-def]
    """Replace the digests of the first `count` names by their numbers, and list the other places.

    Another thread may be adding names meanwhile. Returns the length of the list.
    """
    mask, misses = _U(len(slots) - 1), 0
    for place in range(len(found)):
        if place % _GROUP == 0:  # fetch what a whole group needs, so that its cache misses overlap
            ahead = min(_GROUP, len(found) - place)
            for step in range(ahead):
                fetched[step] = slots[found[place + step] & mask, 1] >> _LENGTH_BITS
            for step in range(ahead):
                fetched[step] = text[min(fetched[step], _U(len(text) - 1))]
        first = bounds[place]
        at = _slot_of(block, first, bounds[place + 1] - first, found[place], slots, text, count)
        number = slots[at, 0] & _LOW_HALF
        if _NONE < number <= _U(count):
            found[place] = number - _ONE
        else:
            missing[misses] = place
            misses += 1
    return misses


@_compiled
def _add(block, bounds, found, places, slots, text, starts, count):  # type: ignore[no-untyped-def]
    """Replace the digests at these places by numbers, and return how many names there now are."""
    for place in places:
        first, digest = bounds[place], found[place]
        length = bounds[place + _ONE] - first
        at = _slot_of(block, first, length, digest, slots, text, count)
        if not slots[at, 0]:
            start, count = starts[count], count + 1
            for offset in range(length):
                text[start + _U(offset)] = block[first + _U(offset)]
            starts[count] = start + length
            slots[at, 0] = digest << _HALF | _U(count)
            slots[at, 1] = start << _LENGTH_BITS | length & _LENGTH
        found[place] = (slots[at, 0] & _LOW_HALF) - _ONE
    return count


@_compiled
def _move(old, new):  # type: ignore[no-untyped-def]
    mask = _U(len(new) - 1)
    for place in range(len(old)):
        if old[place, 0]:
            at = (old[place, 0] >> _HALF) & mask
            while new[at, 0]:
                at = (at + _ONE) & mask
            new[at, 0], new[at, 1] = old[place, 0], old[place, 1]
