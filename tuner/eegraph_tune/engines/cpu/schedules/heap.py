"""A binary heap of vertices, as three arrays: the vertices, their keys, and each vertex's place."""

from typing import Any

import numpy as np

from eegraph_tune.engines.cpu.compiler import inlined


@inlined
def sift(heap: tuple, size: int, place: int, vertex: np.uint32, key: Any) -> None:
    """Put a vertex into the heap, starting from a place that is free."""
    vertices, keys, places = heap
    while True:
        other = (place - 1) >> 1
        if not place or keys[other] <= key:
            other = 2 * place + 1
            other += other + 1 < size and keys[other + 1] < keys[other]
            if other >= size or keys[other] >= key:
                break
        vertices[place], keys[place], places[vertices[other]] = vertices[other], keys[other], place
        place = other
    vertices[place], keys[place], places[vertex] = vertex, key, place
