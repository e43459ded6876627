"""Builds a CSR graph from edges in any order, by an external sort that runs on every core.

An arc is one 64-bit key, source above target. Edges are sorted in runs as they arrive, and the
runs go to temporary files. Then the range of keys is cut into buckets of equal numbers of arcs,
whatever the skew, and each bucket is gathered from all runs, sorted and copied into the graph.
The sorts are NumPy's, which are vectorised and need no compiling.
"""

import threading
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eegraph_tune.graph import parallel, scratch
from eegraph_tune.graph.arcs import Arcs, assemble
from eegraph_tune.graph.csr import WEIGHT_TYPES, Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.weights import converted, exact_types, some

_FENCE_STEP = 256
_LEAST_READ = 8192  # arcs that a bucket takes from a run, on average
_MOST_MERGED = 32  # with more runs, sorting bare keys anew is quicker
_ABOVE_ALL_KEYS = 2**64 - 1

_Keyed = tuple[np.ndarray, np.ndarray | None]
"""Keys, and their weights if there are any."""


@dataclass(frozen=True)
class Built:
    """A graph, and how many of the given edges were merged into others."""

    graph: Graph
    repeats: int


@dataclass(frozen=True)
class _Run:
    """Sorted keys and their weights. `fences`, every `_FENCE_STEP`th key, stays in memory."""

    keys: np.ndarray | scratch.Spilled
    weights: np.ndarray | scratch.Spilled | None
    fences: np.ndarray


class Builder:
    """Takes edges in chunks of any size and keeps at most about `memory` bytes of them in memory.

        builder = Builder(directed=True)
        for sources, targets, weights in chunks:
            builder.add(sources, targets, weights)
        built = builder.finish(ids)

    An undirected edge may be given in either direction. With `keep`, every edge stays. Otherwise
    unweighted repeats merge, and weighted ones stay, since their weights may be added up; but an
    undirected edge that is given both ways with one weight is one edge.
    """

    def __init__(self, directed: bool, memory: int = 32 << 20, keep: bool = False) -> None:
        self._directed, self._keep = directed, keep
        self._spill = scratch.Spill(memory)
        self._lock = threading.Lock()
        self._runs: list[_Run] = []
        self._waiting: list[_Keyed] = []
        self._waiting_arcs = self._edges = self._arcs = 0
        self._weight_types: list[type] | None = None

    def add(
        self, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        """Add edges between vertex numbers. Any thread may call it, and may reuse the arrays.

        Either every chunk has weights or none has. Their type may differ from chunk to chunk.
        """
        edges = Arcs(sources, targets, weights)
        spans = parallel.spans(len(sources), 2 * parallel.BLOCK) or [slice(0)]
        description = "Sorting edges" if len(spans) > 4 else None
        parallel.each(lambda span: self._add(edges.pick(span)), spans, description)

    def finish(self, ids: VertexIds, weight_type: type | None = None) -> Built:
        """Make the graph; the builder is spent afterwards.

        Weights take the narrowest exact type, unless `weight_type` names another.
        """
        if self._weight_types:
            weight_type = weight_type or self._weight_types[0]
        loops = []

        def bucket(task: tuple[tuple[int, int], np.ndarray]) -> Arcs:
            keys, weights = self._gather(*task)
            sources, targets = (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
            loops.append(int(np.count_nonzero(sources == targets)))
            return Arcs(sources, targets, weights)

        try:
            if self._waiting_arcs:
                self._add_run(self._waiting)
            graph = assemble(
                bucket,
                self._buckets(),
                most_arcs=self._arcs,
                weight_type=weight_type,
                ids=ids,
                directed=self._directed,
                description="Building the graph",
            )
        finally:
            self._runs, self._waiting = [], []
            self._spill.close()
        distinct = graph.edges if self._directed else (graph.edges + sum(loops)) // 2
        return Built(graph, self._edges - distinct)

    def _add(self, edges: Arcs) -> None:
        weights, types = edges.weights, None
        if weights is not None:
            types = exact_types(weights, self._weight_types or WEIGHT_TYPES)
            weights = converted(weights, types[0])
        parts = [(keys_of(edges.sources, edges.targets), weights)]
        if not self._directed:
            back = Arcs(edges.targets, edges.sources, weights)
            if self._keep or weights is not None:
                back = back.pick(back.sources != back.targets)
            parts.append((keys_of(back.sources, back.targets), back.weights))
        if self._pairs_up(weights):  # a last bit says which way the edge was given
            for way, (keys, _) in enumerate(parts):
                keys <<= 1
                keys |= way
        with self._lock:
            if types:
                self._weight_types = some([t for t in self._weight_types or types if t in types])
            self._edges += len(edges.sources)
            self._waiting += parts
            self._waiting_arcs += len(edges.sources) * len(parts)
            if self._waiting_arcs < parallel.BLOCK:
                return
            parts, self._waiting, self._waiting_arcs = self._waiting, [], 0
        self._add_run(parts)

    def _pairs_up(self, weights: np.ndarray | None) -> bool:
        return weights is not None and not (self._directed or self._keep)

    def _add_run(self, parts: list[_Keyed]) -> None:
        keys, weights = self._sorted(parts)
        if weights is None and not self._keep and not np.diff(keys[::_FENCE_STEP]).all():
            keys = keys[firsts(keys)]  # no cut could divide so many repeats
        kept_weights = None if weights is None else self._spill.keep(weights)
        run = _Run(self._spill.keep(keys), kept_weights, keys[::_FENCE_STEP].copy())
        with self._lock:
            self._runs.append(run)
            self._arcs += len(keys)

    def _sorted(self, parts: list[_Keyed], in_order: bool = False) -> _Keyed:
        """The parts together, in the order of their keys. The parts are let go.

        Where each is `in_order` already, NumPy's stable sort only has to merge them.
        """
        keys = np.concatenate([keys for keys, _ in parts])
        columns = [weights for _, weights in parts if weights is not None]
        merges = in_order and len(parts) <= _MOST_MERGED
        parts.clear()
        if not self._weight_types:
            keys.sort(kind="stable" if merges else None)
            return keys, None
        dtype = self._weight_types[0]
        weights: np.ndarray = np.concatenate(columns, dtype=dtype, casting="unsafe")
        order = keys.argsort(kind="stable" if in_order else None)
        return keys[order], weights[order]

    def _buckets(self) -> list[tuple[tuple[int, int], np.ndarray]]:
        """Each bucket's range of keys, with a span of every run that covers that range."""
        if not self._runs:
            return []
        fences = np.sort(np.concatenate([run.fences for run in self._runs]))
        step = max(1, max(parallel.BLOCK, _LEAST_READ * len(self._runs)) // _FENCE_STEP)
        ends = np.array([0, _ABOVE_ALL_KEYS], np.uint64)
        bounds = np.unique(np.concatenate([ends, fences[step::step] >> 1 << 1]))
        above = np.array([np.searchsorted(run.fences, bounds) for run in self._runs]).T
        spans = np.stack([np.maximum(above[:-1] - 1, 0), above[1:]], axis=-1) * _FENCE_STEP
        return list(zip(pairwise(bounds.tolist()), spans, strict=True))

    def _gather(self, bounds: tuple[int, int], spans: np.ndarray) -> _Keyed:
        """One bucket's arcs, in order."""
        keys, weights = self._sorted(
            [
                (run.keys[start:stop], None if run.weights is None else run.weights[start:stop])
                for run, (start, stop) in zip(self._runs, spans.tolist(), strict=True)
            ],
            in_order=True,
        )
        inside = slice(*np.searchsorted(keys, np.array(bounds, np.uint64)))
        keys = keys[inside]
        if weights is None:
            return keys if self._keep or (new := firsts(keys)).all() else keys[new], None
        if self._pairs_up(weights):
            return paired_up(keys >> 1, weights[inside], keys.astype(np.uint8) & 1)
        order_ties(keys, weights[inside])
        return keys, weights[inside]


def from_edges(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    ids: VertexIds,
    directed: bool,
    keep: bool = False,
) -> Built:
    """Build a graph from vertex numbers. An undirected edge may be given in either direction."""
    builder = Builder(directed, keep=keep)
    builder.add(sources, targets, weights)
    return builder.finish(ids)


def keys_of(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    keys = sources.astype(np.uint64)
    keys <<= 32
    keys |= targets.astype(np.uint32, copy=False)
    return keys


def firsts(keys: np.ndarray) -> np.ndarray:
    """Whether each key differs from the one before."""
    new = np.empty_like(keys, dtype=bool)
    new[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=new[1:])
    return new


def order_ties(keys: np.ndarray, weights: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Order the arcs of equal keys by weight, in place. Returns which are no exact repeats."""
    new = firsts(keys)
    if any_of(~new[1:] & (weights[1:] != weights[:-1])):
        tied = ~new
        tied[:-1] |= ~new[1:]
        order = tied = np.flatnonzero(tied)
        for column in (weights, keys):
            order = order[np.argsort(column[order], kind="stable")]
        for column in (weights, *others):
            column[tied] = column[order]
    return new | firsts(weights)


def paired_up(keys: np.ndarray, weights: np.ndarray, turned: np.ndarray) -> _Keyed:
    """Each arc as often as its edge was given in the direction in which it was given more."""
    if not any_of(~(new := order_ties(keys, weights, turned))):
        return keys, weights
    starts, stops = runs_of(new)
    back = sums_between(turned, starts, stops)
    ends_of_kept = starts + np.maximum(back, stops - starts - back)
    kept = np.arange(len(keys), like=keys) < ends_of_kept[new.cumsum() - 1]
    return keys[kept], weights[kept]


def runs_of(new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal items starts and stops, given which items start one."""
    starts = np.flatnonzero(new)
    stops = np.empty_like(starts)
    stops[:-1], stops[-1:] = starts[1:], len(new)
    return starts, stops


def sums_between(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The sum of each range of `values`, which are integers with 32 bits at most."""
    until = values.astype(np.int64).cumsum()
    return until[stops - 1] - until[starts] + values[starts]


def any_of(mask: np.ndarray) -> bool:
    """CuPy has the maximum ready, but takes seconds to compile `any`."""
    return len(mask) > 0 and bool(mask.view(np.uint8).max())
