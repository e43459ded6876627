"""Finds the tree of best paths on the host, from the values that a plain search has left."""

import time
from contextlib import closing
from typing import Any

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.queries import NO_VERTEX, Query
from eegraph_tune.engines.cpu.many.base import arrays_of
from eegraph_tune.engines.cpu.schedules.tree import Tree
from eegraph_tune.engines.cpu.thread_pool import ThreadPool
from eegraph_tune.support import host
from eegraph_tune.support.jit import cached_jit


def tree_of(
    problem: Problem, starts: np.ndarray, values: np.ndarray, seconds: float, deep: bool
) -> np.ndarray:
    """Each vertex's predecessor, or NO_VERTEX, given the values of a search from `starts`.

    A `deep` graph's levels are thin and scattered, so there one pass in order is far quicker.
    """
    query, deadline = Query.of(problem), time.perf_counter() + seconds
    if deep and not query.widest:
        parents = np.full(len(values), NO_VERTEX, np.uint32)
        rising, ties = _lowest_parents(*arrays_of(problem), values, query.unreached, parents)
        if rising:
            _settle(ties[values[ties >> 32].argsort(kind="stable")], parents)
            return parents
    with closing(ThreadPool(host.cores())) as pool:
        return Tree.of(problem).grow(starts, values, deadline, pool)


@cached_jit
def _lowest_parents(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: Any,
    values: np.ndarray,
    unreached: Any,
    parents: np.ndarray,
) -> tuple[bool, np.ndarray]:
    """Give each vertex its lowest parent, and list its other attaining arcs, head above tail.

    False if an attaining arc adds nothing to the value, since parents could then form a cycle.
    """
    kind, ties = values.dtype.type, [np.int64(0)][:0]
    for tail in range(len(values)):
        for arc in range(offsets[tail], offsets[tail + (values[tail] != unreached)]):
            head, offer = targets[arc], values[tail] + kind(1 if weights is None else weights[arc])
            if offer != values[head] or head == tail:
                continue
            if offer == values[tail]:
                return False, np.array(ties)
            if parents[head] == NO_VERTEX:
                parents[head] = tail
            elif weights is not None:
                ties.append(np.int64(head) << 32 | tail)
    return True, np.array(ties)


@cached_jit
def _settle(ties: np.ndarray, parents: np.ndarray) -> None:
    """Let the parent of fewer hops win each tie. Nearer ties come first, so its hops are final."""
    hops = np.zeros(len(parents), np.uint32)
    for tie in ties:
        head, tail = tie >> 32, tie & NO_VERTEX
        if _hops_to(tail, parents, hops) < _hops_to(np.int64(parents[head]), parents, hops):
            parents[head] = tail


@cached_jit
def _hops_to(vertex: int, parents: np.ndarray, hops: np.ndarray) -> int:
    """Walks up to a vertex whose hops are known, and notes those of all on the way."""
    above, steps = np.int64(vertex), 0
    while not hops[above] and parents[above] != NO_VERTEX:
        above, steps = np.int64(parents[above]), steps + 1
    below = np.int64(vertex)
    for left in range(steps, 0, -1):
        hops[below], below = hops[above] + left, np.int64(parents[below])
    return hops[vertex]
