"""A heap of vertices for Dijkstra's algorithm, with four children to a place."""

from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.algorithms.queries import NO_VERTEX
from eegraph_tune.engines.cpu.compiler import inlined


class Heap(NamedTuple):
    """A heap whose size the caller keeps. Entries hold their values, so sifting stays in cache."""

    vertices: np.ndarray
    values: np.ndarray
    places: np.ndarray
    """By vertex: where it lies in the heap, or NO_VERTEX."""

    @staticmethod
    def empty(count: int, value_type: np.dtype) -> "Heap":
        places = np.full(count, NO_VERTEX, np.uint32)
        return Heap(np.empty(count, np.uint32), np.empty(count, value_type), places)


@inlined
def beats(value: Any, other: Any, widest: bool) -> bool:
    return bool(value > other if widest else value < other)


@inlined
def offer_to(heap: Heap, size: int, vertex: Any, value: Any, widest: bool) -> int:
    """Add a vertex, or improve its value. Returns the new size."""
    vertices, values, places = heap
    place = np.uint64(size) if places[vertex] == NO_VERTEX else np.uint64(places[vertex])
    grown = size + (place == np.uint64(size))
    while place:
        above = (place - np.uint64(1)) >> np.uint64(2)
        if not beats(value, values[above], widest):
            break
        vertices[place], values[place] = vertices[above], values[above]
        places[vertices[place]], place = place, above
    vertices[place], values[place], places[vertex] = vertex, value, place
    return int(grown)


@inlined
def drop_best(heap: Heap, size: int, widest: bool) -> int:
    """Remove the first entry. Returns the new size."""
    vertices, values, places = heap
    best, last, place = vertices[0], np.uint64(size - 1), np.uint64(0)
    vertex, value = vertices[last], values[last]
    while np.uint64(4) * place + np.uint64(1) < last:
        first = np.uint64(4) * place + np.uint64(1)
        child, least = first, values[first]
        for step in range(1, 4):  # past the end it meets the entry that is sinking, which is no win
            other = min(first + np.uint64(step), last)
            wins = beats(values[other], least, widest)
            child, least = other if wins else child, values[other] if wins else least
        if not beats(least, value, widest):
            break
        vertices[place], values[place] = vertices[child], least
        places[vertices[place]], place = place, child
    vertices[place], values[place], places[vertex] = vertex, value, place
    places[best] = NO_VERTEX
    return size - 1
