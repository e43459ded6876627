"""A breadth-first search that measures a graph, and stops when its budget of work is spent.

Work is counted, not timed, so the result is the same on every machine. Narrow levels are pushed
by one thread. On an undirected graph a wide level is pulled by all threads instead, which reads
few of its arcs (Beamer's direction-optimising search).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import frozen_rows
from eegraph_tune.graph.csr import Arrays, Graph
from eegraph_tune.support.jit import cached_jit

int64: Any = np.int64  # in a kernel it is a plain integer

_VERTEX_WORK = 8  # a jump to a row costs about as much as reading this many arcs
_PULL_DISCOUNT = 16  # pulling runs on every core and reads the rows in order
_WIDE_SHARE = 16  # a level is wide if it holds more than one arc in this many
_PULL_SPAN = 1 << 18  # vertices a task: whole bytes of the bitmap
_UNLIMITED = 1 << 56


@dataclass(frozen=True)
class Traversal:
    """What a search saw. Unless it is `complete`, the figures are lower bounds."""

    reached: int
    depth: int
    widest_level: int
    complete: bool


def traverse(graph: Graph, source: int, budget: int | None = None) -> Traversal:
    """Search along out-arcs from `source`, for at most the work of reading `budget` arcs."""
    order, starts, complete = by_level(graph, source, budget)
    widest = int(np.diff(starts, append=len(order)).max())
    return Traversal(len(order), len(starts) - 1, widest, complete)


def by_level(graph: Graph, source: int, budget: int | None) -> tuple[np.ndarray, np.ndarray, bool]:
    """The vertices found, where each level starts among them, and whether the search ended."""
    if not 0 <= source < graph.vertices:
        raise IndexError(f"vertex {source} is not among the {graph.vertices} vertices")
    rows, left = frozen_rows(graph), _UNLIMITED if budget is None else budget
    wide = _UNLIMITED if graph.directed else max(parallel.BLOCK, graph.edges) // _WIDE_SHARE
    seen = np.zeros(graph.vertices // 8 + 1, np.uint8)
    queue = np.empty(graph.vertices, np.uint32)
    seen[source // 8], queue[0] = 1 << source % 8, source
    starts = np.zeros(graph.vertices, np.uint32)
    head, tail, depth = 0, 1, 0
    while head < tail and left >= 0:
        head, tail, depth, left = _push(rows, (seen, queue, starts), head, tail, depth, left, wide)
        if head < tail and left >= 0:
            found, seen, left = _pull_level(rows, seen, left)
            head, tail = tail, tail + len(found)
            queue[head:tail] = found
            if head < tail:
                depth += 1
                starts[depth] = head
    return queue[:tail], starts[: depth + 1], left >= 0 or tail == graph.vertices


def path_to(graph: Graph, order: np.ndarray, starts: np.ndarray, place: int) -> np.ndarray:
    """A path of fewest hops to `order[place]` from the source of a search `by_level`."""
    levels = starts[: starts.searchsorted(place, side="right")]
    return _retrace(frozen_rows(graph), order, levels, order[place])


def _pull_level(rows: Arrays, seen: np.ndarray, left: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The next level, the bitmap with that level in it, and the budget that is then left."""
    offsets, after = rows.offsets, seen.copy()
    whole = int(offsets[-1]) + (len(offsets) - 1) * _VERTEX_WORK

    def work(span: slice) -> tuple[np.ndarray, int, bool]:
        found = np.empty(span.stop - span.start, np.uint32)
        size = int(offsets[span.stop] - offsets[span.start]) + len(found) * _VERTEX_WORK
        allowed = min(size, left * _PULL_DISCOUNT * size // whole)
        count, spent = _pull(rows, seen, after, span.start, found, allowed)
        return found[:count], spent, spent <= allowed

    spans = parallel.spans(len(offsets) - 1, _PULL_SPAN)
    found, spent, ended = zip(*parallel.each(work, spans), strict=True)
    return np.concatenate(found), after, left - sum(spent) // _PULL_DISCOUNT if all(ended) else -1


@cached_jit
def _push(
    rows: Arrays, search: tuple, head: int, tail: int, depth: int, left: int, wide: int
) -> tuple[int, int, int, int]:
    """Expand levels, from `queue[head:tail]`, until one is empty or wide or `left` is negative."""
    (offsets, targets, _), (seen, queue, starts) = rows, search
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
            left -= stop - start + _VERTEX_WORK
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
def _retrace(rows: Arrays, order: np.ndarray, starts: np.ndarray, end: int) -> np.ndarray:
    """In each earlier level, look for a vertex with an arc to the path so far."""
    (offsets, targets, _), path = rows, np.full(len(starts), -1, np.int64)
    path[-1] = end
    for level in range(len(starts) - 1, 0, -1):
        for vertex in order[starts[level - 1] : starts[level]]:
            for arc in range(int64(offsets[vertex]), int64(offsets[vertex + 1])):
                if targets[arc] == path[level]:
                    path[level - 1] = vertex
            if path[level - 1] >= 0:
                break
    return path


@cached_jit
def _pull(
    rows: Arrays, seen: np.ndarray, after: np.ndarray, first: int, found: np.ndarray, allowed: int
) -> tuple[int, int]:
    """List the unseen vertices from `first` on that have a seen neighbour. Also gives the work."""
    (offsets, targets, _), count, spent = rows, 0, 0
    for vertex in range(first, first + len(found)):
        if seen[vertex >> 3] >> (vertex & 7) & 1:
            continue
        spent += _VERTEX_WORK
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
