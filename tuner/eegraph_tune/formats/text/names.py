"""A compiled hash table of the names that the scanner finds, so that Python sees each only once."""

import threading

import numpy as np

from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import decode
from eegraph_tune.formats.text.digits import NONE, ONE, U, compiled

_HALF, _LOW_HALF = U(32), U(2**32 - 1)
_MIXER = U(0x9E3779B97F4A7C15)
_NEWLINE = ord("\n")
_SHORT, _IS_LONG, _BYTE = U(8), U(2**31), U(8)
_PADDING = U(int.from_bytes(b"\n" * 8))
_GROUP = 128  # names that are looked up together


class NameTable:
    """Gives the codes that `Edges.numbered` would. Threads may use it at once."""

    def __init__(self, edges: Edges) -> None:
        self._edges = edges
        self._lock = threading.Lock()
        self._count = 0
        self._slots: np.ndarray = np.zeros((1, 2), np.uint64)
        """Half of a name's hash above its number from 1, or 0; then a short name, or where a long
        one starts. So most look-ups miss the cache once or twice."""
        self._text: np.ndarray = np.empty(0, np.uint8)
        """The names in the order of their numbers, each closed by a newline."""
        self._starts: np.ndarray = np.zeros(1, np.uint64)
        self._codes: np.ndarray = np.empty(0, np.int64)
        self._codes_are_numbers = True

    def codes(self, block: bytes, spans: np.ndarray) -> np.ndarray:
        """The code of each name in the block. A span is its first byte above its length."""
        numbers, text = spans.astype(np.uint64), np.frombuffer(block, np.uint8)
        digests, words = np.empty_like(numbers), np.empty_like(numbers)
        _hash(text, numbers, digests, words)
        with self._lock:
            self._make_room(len(spans), len(block))
            old, table = self._count, (self._slots, self._text, self._starts)
            fetched = np.empty(_GROUP, np.uint64)
            self._count = new = _number(text, numbers, digests, words, *table, old, fetched)
            added = self._text[self._starts[old] : self._starts[new]].tobytes()
            self._codes[old:new] = self._edges.numbered(decode(added).split("\n")[:-1])
            self._codes_are_numbers &= np.array_equal(self._codes[old:new], np.arange(old, new))
            return numbers.view(np.int64) if self._codes_are_numbers else self._codes[numbers]

    def _make_room(self, names: int, size: int) -> None:
        most = self._count + names
        self._text = _grown(self._text, int(self._starts[self._count]) + size + 1)
        self._starts, self._codes = _grown(self._starts, most + 1), _grown(self._codes, most)
        if 3 * most >= 2 * len(self._slots):
            slots = np.zeros((1 << (3 * most // 2).bit_length(), 2), np.uint64)
            _move(self._slots, slots)
            self._slots = slots


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


@compiled
def _hash(block, spans, digests, words):  # type: ignore[no-untyped-def]
    """A digest's top bit says whether the name is long. A short one is its word, after newlines."""
    for place in range(len(spans)):
        first, length, digest, word = (
            spans[place] >> _HALF,
            spans[place] & _LOW_HALF,
            NONE,
            _PADDING,
        )
        for at in range(first, first + length):
            digest, word = (digest ^ U(block[at])) * _MIXER, word << _BYTE | U(block[at])
        digests[place] = digest >> _HALF >> ONE | (_IS_LONG if length > _SHORT else NONE)
        words[place] = word


@compiled
def _number(block, spans, digests, words, slots, text, starts, count, fetched):  # type: ignore[no-untyped-def]
    """Replace each span by its name's number, and return how many names there now are."""
    mask = U(len(slots) - 1)
    for place in range(len(spans)):
        if place % _GROUP == 0:
            _fetch(digests[place : place + _GROUP], slots, text, fetched)
        first, length, digest = spans[place] >> _HALF, spans[place] & _LOW_HALF, digests[place]
        at = digest & mask
        while slots[at, 0]:
            if slots[at, 0] >> _HALF == digest:
                start, same = slots[at, 1], NONE
                if length <= _SHORT:
                    if start == words[place]:
                        break
                else:
                    while same < length and text[start + same] == block[first + same]:
                        same += ONE
                    if same == length and text[start + same] == _NEWLINE:
                        break
            at = (at + ONE) & mask
        if not slots[at, 0]:
            start = starts[count]
            for offset in range(length):
                text[start + U(offset)] = block[first + U(offset)]
            text[start + length] = _NEWLINE
            count += 1
            starts[count] = start + length + ONE
            slots[at, 0] = digest << _HALF | U(count)
            slots[at, 1] = words[place] if length <= _SHORT else start
        spans[place] = (slots[at, 0] & _LOW_HALF) - ONE
    return count


@compiled
def _fetch(digests, slots, text, fetched):  # type: ignore[no-untyped-def]
    """Bring what these names will need into the cache, so that a whole group's misses overlap."""
    mask = U(len(slots) - 1)
    for place in range(len(digests)):
        at = digests[place] & mask
        fetched[place] = slots[at, 1] * (slots[at, 0] >> _HALF >= _IS_LONG)
    for place in range(len(digests)):
        fetched[place] = text[fetched[place]]


@compiled
def _move(old, new):  # type: ignore[no-untyped-def]
    mask = U(len(new) - 1)
    for place in range(len(old)):
        if old[place, 0]:
            at = (old[place, 0] >> _HALF) & mask
            while new[at, 0]:
                at = (at + ONE) & mask
            new[at, 0], new[at, 1] = old[place, 0], old[place, 1]
