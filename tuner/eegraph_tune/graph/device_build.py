"""Builds the same graph as `build.py` on a GPU: numbers the ids, sorts once, and cuts the rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.graph import parallel
from eegraph_tune.graph.arcs import Arcs
from eegraph_tune.graph.build import any_of, firsts, order_ties, paired_up
from eegraph_tune.graph.csr import WEIGHT_TYPES, Arrays, Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.on_device import FEWEST_EDGES, DeviceGraph, Workshop, offered
from eegraph_tune.graph.weights import converted, exact_types
from eegraph_tune.support.host import on_host

_MOST_EDGES = 2**30 - 1
"""Their arcs are counted in 31 bits."""
_BYTES_AN_EDGE, _BYTES_A_WEIGHTED_EDGE = 100, 256
"""Bounds on the memory that building takes."""


class DeviceBuilt(NamedTuple):
    graph: Graph
    repeats: int
    ascending: bool
    """Whether every source is less than its target."""


def build(
    chunks: Sequence[Callable[[], Arcs]],
    count: int,
    ids: VertexIds | None,
    directed: bool,
    keep: bool,
    on_device: bool = False,
) -> DeviceBuilt | None:
    """The graph of `count` edges, whose ends are vertex numbers with `ids`, and otherwise ids.

    None if the host should build it: no device pays or has room, or there is something to refuse.
    """
    fewest, offer = 1 if on_device else FEWEST_EDGES, offered.get()
    if not (offer and fewest <= count <= _MOST_EDGES):
        return None
    if not (workshop := offer()).pays_for(count, on_device):
        return None

    def uploaded(chunk: Callable[[], Arcs]) -> list[Any]:
        return [workshop.upload(column) for column in chunk() if column is not None]

    def work() -> DeviceBuilt | None:
        columns = list(zip(*(c for c in parallel.each(uploaded, chunks) if len(c[0])), strict=True))
        weights = _weights(columns.pop()) if columns[2:] else None
        ends = [_joined(columns.pop(0)), _joined(columns.pop())]
        if not (found := ids or _number(ends)):
            return None
        ends = [end.astype(np.uint32, copy=False) for end in ends]
        return _built(workshop, Arcs(ends[0], ends[1], weights), found, directed, keep)

    size = count * (_BYTES_AN_EDGE if chunks[0]().weights is None else _BYTES_A_WEIGHTED_EDGE)
    with suppress(InputError):  # the host's reader knows which row is at fault
        return workshop.attempt(work, size + _BYTES_AN_EDGE * (ids.count if ids else 1 << 16))
    return None


def _joined(parts: Sequence[Any]) -> Any:
    return np.concatenate(parts) if parts[1:] else parts[0]


def _weights(parts: Sequence[Any]) -> Any:
    """In the narrowest exact type."""
    types: Sequence[type] = WEIGHT_TYPES
    for part in parts:
        if not np.isfinite([part.min().item(), part.max().item()]).all():
            raise InputError("a weight is not a finite number")
        types = exact_types(part, types)
    return _joined([converted(part, types[0]) for part in parts])


def _number(ends: list[Any]) -> VertexIds | None:
    """Replace the ids in both columns by vertex numbers."""
    low, high = min(int(end.min()) for end in ends), max(int(end.max()) for end in ends)
    if high >= 2**63 or any(end.dtype.kind == "f" for end in ends):  # signed joined to unsigned
        return None
    reach = max(1 << 16, 4 * len(ends[0]))
    if high - low >= reach:
        ends[:] = (end.astype(np.int64, copy=False) for end in ends)
        listed = np.concatenate(ends)
        listed.sort()
        listed = listed[firsts(listed)]
        ends[:] = (np.searchsorted(listed, end).astype(np.uint32) for end in ends)
        return VertexIds.ascending(on_host(listed))
    base = 0 if 0 <= low <= high < reach else low
    if base or any(end.dtype.itemsize < 4 or end.dtype == np.uint64 for end in ends):
        ends[:] = (end.astype(np.int64) - base for end in ends)
    seen = np.zeros(high - base + 1, bool, like=ends[0])
    for end in ends:
        seen[end] = True
    listed = np.flatnonzero(seen)
    if len(listed) < len(seen):
        numbers = np.empty(len(seen), np.uint32, like=seen)
        numbers[listed] = np.arange(len(listed), dtype=np.uint32, like=seen)
        ends[:] = (numbers[end] for end in ends)
    if len(listed) == high - low + 1:
        return VertexIds(len(listed), low)
    return VertexIds.ascending(on_host(listed + base if base else listed))


def _built(
    workshop: Workshop, edges: Arcs, ids: VertexIds, directed: bool, keep: bool
) -> DeviceBuilt:
    count, same = len(edges.sources), edges.sources == edges.targets
    looping = edges.sources[same if any_of(same) else slice(0)]
    ascending = not (len(looping) or any_of(edges.sources > edges.targets))
    keys, weights = _sorted(edges, directed, keep, bool(len(looping)))
    rows = np.arange(ids.count + 1, dtype=np.uint64, like=keys)
    rows <<= 32
    arrays = Arrays(np.searchsorted(keys, rows).astype(np.uint32), keys.astype(np.uint32), weights)
    loops = len(looping)
    if loops and weights is None and not keep:
        looping.sort()
        loops = len(looping[firsts(looping)])
    graph = DeviceGraph.of(arrays, ids, directed, workshop).described(loops=loops)
    return DeviceBuilt(
        graph, count - (len(keys) if directed else (len(keys) + loops) // 2), ascending
    )


def _sorted(edges: Arcs, directed: bool, keep: bool, has_loops: bool) -> tuple[Any, Any]:
    """The keys and weights of the graph's arcs, by the rules of `Builder`."""
    sources, targets, weights = edges
    back = Arcs(targets, sources, weights).pick(slice(0 if directed else None))
    if has_loops and not directed and (keep or weights is not None):
        back = back.pick(sources != targets)
    count = len(sources)
    keys = np.empty(count + len(back.sources), np.uint64, like=sources)
    keys[:count], keys[count:] = sources, back.sources
    keys <<= 32
    for part, heads in ((keys[:count], targets), (keys[count:], back.targets)):
        part |= heads
    if weights is None:
        keys.sort()
        return keys if keep or not any_of(keys[1:] == keys[:-1]) else keys[firsts(keys)], None
    order = keys.argsort()
    keys, weights = keys[order], np.concatenate([weights, back.weights])[order]
    if not (directed or keep):
        return paired_up(keys, weights, order >= count)
    order_ties(keys, weights)
    return keys, weights
