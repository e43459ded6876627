"""A graph's degrees and depth, as a profile records them."""

from dataclasses import dataclass

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.traits import Traits

_BUCKETS = 65


@dataclass(frozen=True)
class Structure:
    degrees: list[int]
    """The vertices of out-degree 0, 1, 2 to 3, 4 to 7, and so on."""
    depth: int
    """Of the deepest breadth-first search from a source."""
    depth_is_bound: bool
    traits: Traits


def structure(graph: Graph, traits: Traits) -> Structure:
    """One pass over the offsets. The depth comes from the searches in `traits`."""

    def histogram(span: slice) -> np.ndarray:
        degrees = np.diff(graph.offsets[span.start : span.stop + 1])
        return np.bincount(np.frexp(degrees)[1], minlength=_BUCKETS)

    counts = np.sum(parallel.each(histogram, parallel.spans(graph.vertices)), axis=0)
    levels = [sum(stretch.levels for stretch in walk.stretches) for walk in traits.walks]
    return Structure(
        np.trim_zeros(counts, "b").tolist(),
        max(levels, default=1) - 1,
        not all(walk.complete for walk in traits.walks),
        traits,
    )


@dataclass(frozen=True)
class GraphEntry:
    """A graph as profiles and characterisations describe it. The fields are their keys."""

    name: str
    vertices: int
    edges: int
    directed: bool
    weighted: bool
    fingerprint: str
    structure: Structure | None = None


def graph_entry(graph: Graph, name: str, fingerprint: str, traits: Traits) -> GraphEntry:
    size, weighted = (graph.vertices, graph.edges), graph.weights is not None
    return GraphEntry(name, *size, graph.directed, weighted, fingerprint, structure(graph, traits))
