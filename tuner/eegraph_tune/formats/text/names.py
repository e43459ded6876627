"""A compiled hash table of the names that the scanner finds, so that Python sees each only once."""

import threading

import numpy as np

from eegraph_tune.formats.edges import Edges
from eegraph_tune.formats.source import decode
from eegraph_tune.formats.text.digits import NONE, ONE, U, compiled

_HALF, _LOW_HALF = U(32), U(2**32 - 1)
_MIXER = U(0x9E3779B97F4A7C15)
_NEWLINE = ord("\n")


class NameTable:
    """Gives the codes that `Edges.numbered` would. Threads may use it at once."""

    def __init__(self, edges: Edges) -> None:
        self._edges = edges
        self._lock = threading.Lock()
        self._count = 0
        self._slots: np.ndarray = np.zeros(1, np.uint64)
        """Half of a name's hash above its number from 1, or 0."""
        self._text: np.ndarray = np.empty(0, np.uint8)
        """The names in the order of their numbers, each closed by a newline."""
        self._starts: np.ndarray = np.zeros(1, np.uint64)
        self._codes: np.ndarray = np.empty(0, np.int64)

    def codes(self, block: bytes, spans: np.ndarray) -> np.ndarray:
        """The code of each name in the block. A span is its first byte above its length."""
        numbers = spans.astype(np.uint64)
        with self._lock:
            self._make_room(len(spans), len(block))
            old, text = self._count, np.frombuffer(block, np.uint8)
            self._count = new = _number(text, numbers, self._slots, self._text, self._starts, old)
            added = self._text[self._starts[old] : self._starts[new]].tobytes()
            self._codes[old:new] = self._edges.numbered(decode(added).split("\n")[:-1])
            return self._codes[numbers]

    def _make_room(self, names: int, size: int) -> None:
        most = self._count + names
        self._text = _grown(self._text, int(self._starts[self._count]) + size + 1)
        self._starts, self._codes = _grown(self._starts, most + 1), _grown(self._codes, most)
        if 2 * most >= len(self._slots):
            slots = np.zeros(2 << most.bit_length(), np.uint64)
            _move(self._slots, slots)
            self._slots = slots


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


@compiled
def _number(block, spans, slots, text, starts, count):  # type: ignore[no-untyped-def]
    """Replace each span by its name's number, and return how many names there now are."""
    mask = U(len(slots) - 1)
    for place in range(len(spans)):
        first, length = spans[place] >> _HALF, spans[place] & _LOW_HALF
        name, digest = block[first : first + length], NONE
        for byte in name:
            digest = (digest ^ U(byte)) * _MIXER
        digest >>= _HALF
        at = digest & mask
        while slots[at]:
            number = (slots[at] & _LOW_HALF) - ONE
            if slots[at] >> _HALF == digest and _is_next(text[starts[number] :], name):
                break
            at = (at + ONE) & mask
        if not slots[at]:
            start = starts[count]
            for offset in range(len(name)):
                text[start + U(offset)] = name[offset]
            text[start + length] = _NEWLINE
            count += 1
            starts[count] = start + length + ONE
            slots[at] = digest << _HALF | U(count)
        spans[place] = (slots[at] & _LOW_HALF) - ONE
    return count


@compiled
def _is_next(text, name):  # type: ignore[no-untyped-def]
    """Whether `text` starts with this name and its newline."""
    at = 0
    while at < len(name) and text[at] == name[at]:
        at += 1
    return at == len(name) and text[at] == _NEWLINE


@compiled
def _move(old, new):  # type: ignore[no-untyped-def]
    mask = U(len(new) - 1)
    for slot in old:
        if slot:
            at = (slot >> _HALF) & mask
            while new[at]:
                at = (at + ONE) & mask
            new[at] = slot
