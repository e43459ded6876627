"""Graphs made from other graphs. The input is never changed, and may be a read-only map."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eegraph_tune.graph import build, parallel, scratch
from eegraph_tune.graph.arcs import Arcs, arcs_in, assemble
from eegraph_tune.graph.build import Builder, Built, any_of
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.on_device import DeviceGraph, remade
from eegraph_tune.graph.weights import exact_types

_MIX_SPAN = 1 << 16  # arcs hashed at once, so that the hash's many passes stay in cache


def symmetrised(graph: Graph, keep: bool = False) -> Built:
    """The graph with every arc as an undirected edge. Opposite arcs of one weight are repeats."""
    if not graph.directed:
        return Built(graph, 0)
    return _reversed_into(Builder(directed=False, keep=keep), graph, "Symmetrising")


def transposed(graph: Graph) -> Graph:
    """The graph with every arc reversed, so that a row lists a vertex's in-arcs."""
    if not graph.directed:
        return graph
    builder = Builder(directed=True, memory=scratch.PRIVATE_BYTES, keep=graph.multigraph)
    turned = _reversed_into(builder, graph, "Transposing").graph
    return replace(turned, multigraph=graph.multigraph)


def count_loops(graph: Graph) -> int:
    """The number of arcs from a vertex to itself."""
    if isinstance(graph, DeviceGraph) and graph.loops is not None:
        return graph.loops

    def count(span: slice) -> int:
        return int(np.count_nonzero(np.equal(*arcs_in(graph, span)[:2])))

    return sum(parallel.each(count, parallel.spans(graph.edges), "Counting loops"))


def without_loops(graph: Graph) -> Graph:
    """The graph less its self-loops, with all of its vertices."""
    if not count_loops(graph):
        return graph
    return remade(graph, proper, narrow=True) or with_narrow_weights(
        filtered(graph, lambda span: proper(arcs_in(graph, span)), "Dropping loops")
    )


def proper(arcs: Arcs) -> Arcs:
    """The arcs that are not loops."""
    apart = arcs.sources != arcs.targets
    return arcs.pick(apart) if any_of(~apart) else arcs


def with_random_weights(graph: Graph, seed: int) -> Graph:
    """The graph with weights 1..255, each a hash of the seed and the two vertex numbers.

    So an edge has one weight in both directions, and parallel arcs become repeats. They merge,
    except in a multigraph.
    """
    bare = replace(graph, weights=None)
    if graph.weights is not None and not graph.multigraph:
        bare = filtered(bare, lambda span: firsts(bare, span), "Merging parallel arcs")
    weights = scratch.empty(bare.edges, np.uint8)
    key = _mixed(np.array([(seed + 0x9E3779B97F4A7C15) % 2**64], np.uint64))

    def draw(span: slice) -> None:
        arcs = arcs_in(bare, span)
        for part in parallel.spans(len(arcs.targets), _MIX_SPAN):
            sources, targets, _ = arcs.pick(part)
            pairs = np.minimum(sources, targets).astype(np.uint64) << 32
            pairs |= np.maximum(sources, targets)
            weights[span][part] = ((_mixed(pairs ^ key) >> 32) * 255 >> 32) + 1

    parallel.each(draw, parallel.spans(bare.edges), "Drawing weights")
    return replace(bare, weights=weights, path=None)


def _mixed(words: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, in place."""
    words ^= words >> 30
    words *= 0xBF58476D1CE4E5B9
    words ^= words >> 27
    words *= 0x94D049BB133111EB
    words ^= words >> 31
    return words


def _reversed_into(builder: Builder, graph: Graph, description: str) -> Built:
    def add(span: slice) -> None:
        arcs = arcs_in(graph, span)
        builder.add(arcs.targets, arcs.sources, arcs.weights)

    parallel.each(add, parallel.spans(graph.edges), description)
    weight_type = None if graph.weights is None else graph.weights.dtype.type
    return builder.finish(graph.ids, weight_type=weight_type)


def firsts(graph: Graph, span: slice, by_weight: bool = False) -> Arcs:
    """The span's arcs, less those with the ends, and if need be the weight, of the one before."""
    before = min(span.start, 1)  # the arc before the span may be parallel to its first
    return distinct(arcs_in(graph, slice(span.start - before, span.stop)), by_weight, before)


def distinct(arcs: Arcs, by_weight: bool = False, skipped: int = 0) -> Arcs:
    """The same for any sorted arcs, of which the first few may be `skipped`."""
    new = starts_pair(arcs)
    if by_weight and arcs.weights is not None:
        new[1:] |= arcs.weights[1:] != arcs.weights[:-1]
    new[:skipped] = False
    return arcs.pick(new) if any_of(~new) else arcs


def starts_pair(arcs: Arcs) -> np.ndarray:
    """Whether each arc has other ends than the one before."""
    return build.firsts(arcs.sources) | build.firsts(arcs.targets)


def filtered(graph: Graph, block: Callable[[slice], Arcs], description: str) -> Graph:
    """The graph of the arcs that `block` keeps from each span."""
    return assemble(
        block,
        parallel.spans(graph.edges),
        most_arcs=graph.edges,
        weight_type=None if graph.weights is None else graph.weights.dtype,
        ids=graph.ids,
        directed=graph.directed,
        description=description,
    )


def with_narrow_weights(graph: Graph) -> Graph:
    """Narrow the weights again, in case only the dropped arcs needed the wider type."""
    wide, spans = graph.weights, parallel.spans(graph.edges)
    if wide is None or not spans:
        return graph
    exact = parallel.each(lambda span: exact_types(wide[span]), spans)
    dtype = next(dtype for dtype in exact[0] if all(dtype in types for types in exact))
    if dtype == wide.dtype:
        return graph
    narrow = scratch.empty(graph.edges, dtype)
    parallel.each(lambda span: np.copyto(narrow[span], wide[span], casting="unsafe"), spans)
    return replace(graph, weights=narrow)
