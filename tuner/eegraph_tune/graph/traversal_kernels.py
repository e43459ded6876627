"""The compiled loops of `traversal`. They stand apart, since importing Numba takes a while."""

import numpy as np
from numba import int64

from eegraph_tune.support.jit import cached_jit

VERTEX_WORK = 8
"""A jump to a row costs about as much as reading this many arcs."""


@cached_jit
def push(
    offsets: np.ndarray,
    targets: np.ndarray,
    seen: np.ndarray,
    queue: np.ndarray,
    starts: np.ndarray,
    head: int,
    tail: int,
    depth: int,
    left: int,
    wide: int,
) -> tuple[int, int, int, int]:
    """Expand levels, from `queue[head:tail]`, until one is empty or wide or `left` is negative."""
    while head < tail and left >= 0:
        arcs = 0
        for place in range(head, tail):
            arcs += int64(offsets[queue[place] + 1]) - int64(offsets[queue[place]])
        if arcs > wide:
            break
        level_end = tail
        while head < level_end and left >= 0:
            start, stop = int64(offsets[queue[head]]), int64(offsets[queue[head] + 1])
            head += 1
            left -= stop - start + VERTEX_WORK
            for arc in range(start, stop):
                target = targets[arc]
                if not seen[target >> 3] >> (target & 7) & 1:
                    seen[target >> 3] |= 1 << (target & 7)
                    queue[tail] = target
                    tail += 1
        if tail > level_end:
            depth += 1
            starts[depth] = level_end
    return head, tail, depth, left


@cached_jit
def pull(
    offsets: np.ndarray,
    targets: np.ndarray,
    seen: np.ndarray,
    after: np.ndarray,
    first: int,
    found: np.ndarray,
    allowed: int,
) -> tuple[int, int]:
    """List the unseen vertices from `first` on that have a seen neighbour. Also gives the work."""
    count = spent = 0
    for vertex in range(first, first + len(found)):
        if seen[vertex >> 3] >> (vertex & 7) & 1:
            continue
        spent += VERTEX_WORK
        if spent > allowed:
            break
        for arc in range(int64(offsets[vertex]), int64(offsets[vertex + 1])):
            spent += 1
            if seen[targets[arc] >> 3] >> (targets[arc] & 7) & 1:
                after[vertex >> 3] |= 1 << (vertex & 7)
                found[count] = vertex
                count += 1
                break
    return count, spent
